package job

import (
	"sync/atomic"

	"orcfan/speculative"
)

// Phase is a stage of a job.
type Phase int32

// The phases, in order.
const (
	Planning Phase = iota
	Splitting
	Writing
	Committing
)

func (p Phase) String() string {
	return [...]string{"planning", "splitting", "writing", "committing"}[p]
}

// Progress counts a running job's work. Any goroutine may read it.
type Progress struct {
	// Note, if set, is told of events worth a line in a log.
	Note func(message string)

	phase             atomic.Int32
	rows, done, total atomic.Int64
}

// Phase returns the job's present stage.
func (p *Progress) Phase() Phase { return Phase(p.phase.Load()) }

// Rows returns the rows read so far.
func (p *Progress) Rows() int64 { return p.rows.Load() }

// Bytes returns how far the present phase has come. The total is 0 if unknown.
func (p *Progress) Bytes() (done, total int64) { return p.done.Load(), p.total.Load() }

func (p *Progress) note(message string) {
	if p.Note != nil {
		p.Note(message)
	}
}

func (p *Progress) begin(phase Phase, total int64) {
	if phase == Splitting {
		p.rows.Store(0)
	}
	p.done.Store(0)
	p.total.Store(total)
	p.phase.Store(int32(phase))
}

// taskProgress counts a task's work once, however many attempts do it.
type taskProgress struct {
	job         *Progress
	rows, bytes atomic.Int64 // of the attempt that has come furthest
}

// advance tells of more rows and bytes that an attempt has done.
type advance func(rows, bytes int64)

func (t *taskProgress) watch(attempt *speculative.Attempt) advance {
	var allRows, allBytes int64
	return func(rows, bytes int64) {
		attempt.Advance(bytes)
		allRows, allBytes = allRows+rows, allBytes+bytes
		t.job.rows.Add(raise(&t.rows, allRows))
		t.job.done.Add(raise(&t.bytes, allBytes))
	}
}

// raise lifts a mark to n, and returns by how much.
func raise(mark *atomic.Int64, n int64) int64 {
	for {
		if old := mark.Load(); n <= old || mark.CompareAndSwap(old, n) {
			return max(n-old, 0)
		}
	}
}
