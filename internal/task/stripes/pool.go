package stripes

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"orcfan/internal/plan"
	"orcfan/internal/task/piece"
	"orcfan/internal/task/spill"
)

// heartbeat is how often a Builder that waits says that it is alive.
const heartbeat = 500 * time.Millisecond

// Pool is what the attempts of one process share: the memory for open stripes,
// and the workers that have no task.
type Pool struct {
	budget       plan.WriteBudget
	place        spill.Place
	dictionaries *piece.Dictionaries

	mu sync.Mutex
	// busy counts the open Builders, and the goroutines that help them.
	busy int
	idle []*worker // a stack, so that few are ever made
	// queue has the stripes with parts that no worker has taken.
	queue    []*stripe
	reserved int
	// changed is closed, and replaced, when a part is queued or done, or memory is freed.
	changed chan struct{}
}

// NewPool returns a Pool that has no buffers yet.
func NewPool(budget plan.WriteBudget, place spill.Place, dictionaries *piece.Dictionaries) *Pool {
	return &Pool{budget: budget, place: place, dictionaries: dictionaries, changed: make(chan struct{})}
}

func (p *Pool) enter() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.takeWorker()
}

func (p *Pool) leave(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy, p.idle = p.busy-1, append(p.idle, w)
	p.startHelpers()
}

func (p *Pool) takeWorker() *worker {
	p.busy++
	if len(p.idle) == 0 {
		return &worker{dictionaries: p.dictionaries, keep: p.budget.Buffers, store: piece.Store{Place: p.place, Memory: p.budget.Pieces}}
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

func (p *Pool) notify() {
	close(p.changed)
	p.changed = make(chan struct{})
}

// admit sets memory aside for a stripe and queues its parts, if there is room.
// Earlier are the attempt's other stripes.
func (p *Pool) admit(s *stripe, memory int, earlier []*stripe) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := p.budget.Shared - p.budget.Shared/8 // the rest is for stripes that outgrow their estimates
	own := 0
	for _, e := range earlier {
		own += e.reserved
	}
	// An attempt that stalls keeps its memory, so it must leave enough for its twin.
	crowdsOutTwin := own > 0 && own+2*memory > limit
	if crowdsOutTwin || p.reserved > 0 && p.reserved+memory > limit {
		return false
	}
	s.reserved, p.reserved = memory, p.reserved+memory
	p.enqueue(s)
	return true
}

// add queues parts that need none of the pool's memory.
func (p *Pool) add(s *stripe) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enqueue(s)
}

func (p *Pool) enqueue(s *stripe) {
	p.queue = append(p.queue, s)
	p.startHelpers()
	p.notify()
}

// charge records the memory that a part now takes. A stripe of one piece cannot be made smaller, so it never fails.
func (p *Pool) charge(pt *part, bytes int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := pt.stripe
	s.used, pt.used = s.used+bytes-pt.used, bytes
	more := s.used - s.reserved
	if more <= 0 {
		return nil
	}
	if p.reserved+more > p.budget.Shared && len(s.pieces) > 1 {
		return errOutgrewMemory
	}
	s.reserved, p.reserved = s.used, p.reserved+more
	return nil
}

func (p *Pool) startHelpers() {
	for p.busy < p.budget.Workers && len(p.queue) > 0 {
		go p.help(p.takeWorker(), p.take(p.queue[0]))
	}
}

// help encodes queued parts until there are none, or until a task needs the worker's place.
func (p *Pool) help(w *worker, pt *part) {
	for pt != nil {
		p.encode(w, pt, func() {})
		pt = nil
		p.mu.Lock()
		if len(p.queue) > 0 && p.busy <= p.budget.Workers {
			pt = p.take(p.queue[0])
		} else {
			p.busy, p.idle = p.busy-1, append(p.idle, w)
		}
		p.mu.Unlock()
	}
}

// take removes the largest of a stripe's queued parts.
func (p *Pool) take(s *stripe) *part {
	pt := s.queued[0]
	s.running++
	if s.queued = s.queued[1:]; len(s.queued) == 0 {
		p.dequeue(s)
	}
	return pt
}

func (p *Pool) dequeue(s *stripe) {
	s.queued = nil
	p.queue = slices.DeleteFunc(p.queue, func(other *stripe) bool { return other == s })
}

// encode encodes a part that has been taken, and calls beat as it goes. The lock must not be held.
func (p *Pool) encode(w *worker, pt *part, beat func()) {
	err := w.encodeShared(p, pt, beat)
	p.mu.Lock()
	defer p.mu.Unlock()
	s := pt.stripe
	s.used, pt.used = s.used+cap(pt.encoded)-pt.used, cap(pt.encoded)
	if err != nil {
		p.fail(s, err)
	}
	if s.running--; s.isFinished() {
		p.reserved, s.reserved = p.reserved-s.reserved+s.used, s.used
	}
	p.notify()
}

func (p *Pool) fail(s *stripe, err error) {
	s.err = cmp.Or(s.err, err)
	s.failed.Store(true)
	p.dequeue(s)
}

// encodeOwn encodes the next queued part of some stripes of one Builder, and reports whether there was one.
func (p *Pool) encodeOwn(own ...*stripe) bool {
	p.mu.Lock()
	at := slices.IndexFunc(own, func(s *stripe) bool { return len(s.queued) > 0 })
	if at < 0 {
		p.mu.Unlock()
		return false
	}
	pt := p.take(own[at])
	p.mu.Unlock()
	p.encode(own[at].builder.worker, pt, func() {})
	return true
}

// workOrWait encodes one queued part on a Builder's goroutine. If there is
// none, it waits, unless something has changed since the Builder last called.
func (p *Pool) workOrWait(b *Builder) {
	p.mu.Lock()
	var pt *part
	if len(p.queue) > 0 {
		pt = p.take(p.queue[0])
	}
	unchanged := b.seen == p.changed
	b.seen = p.changed
	p.mu.Unlock()
	if pt != nil {
		p.encode(b.worker, pt, b.beat)
	} else if unchanged {
		b.beat()
		select {
		case <-b.seen:
		case <-b.ctx.Done():
		case <-time.After(heartbeat):
		}
	}
}

func (p *Pool) isFinished(s *stripe) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return s.isFinished()
}

// release frees a stripe's memory. It first stops any parts that are not finished, and waits for them.
func (p *Pool) release(s *stripe) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fail(s, errAbandoned)
	for !s.isFinished() {
		changed := p.changed
		p.mu.Unlock()
		<-changed
		p.mu.Lock()
	}
	p.reserved -= s.reserved
	p.notify()
}
