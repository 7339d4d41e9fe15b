package job

import "sync/atomic"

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
