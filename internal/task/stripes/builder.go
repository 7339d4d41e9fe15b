// Package stripes turns the pieces of a folder into stripes of full size, on every core.
//
// A write task gives its pieces to a Builder, which only notes where they lie.
// Once there are enough for a stripe (estimate.go), it divides the stripe into
// parts by column (stripe.go). The task encodes those parts (encoder.go), and so
// do any workers that have no task (pool.go). So a stripe's size follows from
// the data, and not from the number of workers or the size of their buffers.
package stripes

import (
	"context"
	"errors"
	"math"
	"slices"

	"orcfan/internal/plan"
	"orcfan/internal/task/piece"
)

// smallFolder is the most pieces, in bytes, that are encoded at once and
// within the worker's own memory. Sharing them out would cost more than it saves.
const smallFolder = 2 << 20

// Builder makes the stripes of one attempt, folder by folder. It is for one goroutine.
type Builder struct {
	pool   *Pool
	worker *worker
	ctx    context.Context
	// advance is called from several goroutines.
	advance func(bytes int)

	folder
	// started are the stripes that have been cut and not yet emitted, in order.
	started []*stripe
	// seen is the pool's changed, as of the last workOrWait.
	seen chan struct{}
}

// folder is what a Builder knows of the folder in hand.
type folder struct {
	output *plan.Output
	layout piece.Layout
	emit   func(parts ...[]byte) error

	// pending are the pieces that are in no stripe yet.
	pending []piece.Piece
	total   amount
	// nextCut is the bytes of pending at which to see whether they fill a stripe.
	nextCut int
	// margin multiplies the memory that a stripe is expected to take.
	margin float64
}

// NewBuilder returns a Builder for an attempt, which must close it. Advance hears
// of the bytes of pieces that have been encoded, and of 0 while the Builder waits.
func (p *Pool) NewBuilder(ctx context.Context, advance func(bytes int)) *Builder {
	return &Builder{pool: p, worker: p.enter(), ctx: ctx, advance: advance}
}

// Close drops any unfinished stripes.
func (b *Builder) Close() {
	b.abandon()
	b.worker.store.Clear()
	b.pool.leave(b.worker)
}

// Begin starts a folder. Emit gets each of its stripes in order, as parts that are valid during the call.
func (b *Builder) Begin(o *plan.Output, emit func(parts ...[]byte) error) {
	b.folder = folder{
		output: o, layout: piece.LayoutOf(len(o.Stored.Fields)), emit: emit,
		pending: b.pending[:0], margin: 1,
	}
	b.nextCut = 2 * b.fullBytes(b.unsampled())
}

// Add adds a piece. Its Head need be valid only during the call.
func (b *Builder) Add(p piece.Piece) error {
	if err := b.Alive(); err != nil {
		return err
	}
	p, err := b.worker.store.Keep(p, b.layout)
	if err != nil {
		return err
	}
	b.pending = append(b.pending, p)
	b.total.add(&p)
	for b.total.bytes >= b.nextCut || b.total.isMost(b.layout) {
		if err := b.cutFull(); err != nil {
			return err
		}
	}
	return b.emitFinished() // other attempts may be waiting for their memory
}

// cutFull starts a full stripe if enough would be left for another, so that a folder's last is not tiny.
func (b *Builder) cutFull() error {
	e, err := b.sample()
	if err != nil {
		return err
	}
	full := b.fullBytes(e)
	b.nextCut = 2 * full
	if b.total.bytes < full*7/4 && !b.total.isMost(b.layout) {
		return nil
	}
	return b.start(full, e)
}

// End emits the rest of the folder's stripes.
func (b *Builder) End() (err error) {
	if len(b.started) == 0 && b.total.bytes <= min(smallFolder, b.fullBytes(b.unsampled())) {
		err = b.encodeSmall()
	}
	for err == nil && len(b.pending)+len(b.started) > 0 {
		if len(b.pending) > 0 {
			err = b.cutRest()
		} else if err = b.work(); err == nil {
			err = b.emitFinished()
		}
	}
	if err == nil {
		b.worker.store.Clear()
	}
	return err
}

// cutRest starts the first of as few equal stripes as can hold the pending pieces.
func (b *Builder) cutRest() (err error) {
	e := b.unsampled()
	count := func() int { return int(math.Ceil(float64(b.total.bytes) / (oversize * float64(b.fullBytes(e))))) }
	if count() > 1 {
		if e, err = b.sample(); err != nil {
			return err
		}
	}
	return b.start(b.total.bytes/count(), e)
}

func (b *Builder) encodeSmall() error {
	if len(b.pending) == 0 {
		return nil
	}
	s := b.newStripe(b.pending)
	if _, err := b.worker.encodeWhole(s, b.advance); err != nil {
		return err
	}
	b.pending, b.total = b.pending[:0], amount{}
	return b.emit(b.worker.parts...)
}

// start cuts about so many bytes off the pending pieces, and sets the workers to encode them.
func (b *Builder) start(bytes int, e estimate) error {
	var cut amount
	for cut.pieces < len(b.pending) && (cut.pieces == 0 || cut.bytes+b.pending[cut.pieces].Size/2 <= bytes && !cut.isMost(b.layout)) {
		cut.add(&b.pending[cut.pieces])
	}
	s, margin := b.newStripe(slices.Clone(b.pending[:cut.pieces])), b.margin
	s.divide()
	for !b.pool.admit(s, b.memoryFor(cut, e), b.started) {
		if err := b.work(); err != nil {
			return err
		}
		if err := b.emitFinished(); err != nil || b.margin != margin {
			return err // with a new margin, the pending pieces are to be cut again
		}
	}
	b.started = append(b.started, s)
	b.pending = slices.Delete(b.pending, 0, cut.pieces)
	b.total = amountOf(b.pending)
	// The new stripe stays queued, so that idle workers have it while this one finishes and writes those before.
	for b.pool.encodeOwn(b.started[:len(b.started)-1]...) {
	}
	return b.emitFinished()
}

// work encodes one queued part, its own before another attempt's, or else waits for something to change.
func (b *Builder) work() error {
	if !b.pool.encodeOwn(b.started...) {
		b.pool.workOrWait(b)
	}
	return context.Cause(b.ctx)
}

func (b *Builder) beat() { b.advance(0) }

// emitFinished emits the stripes at the front that are whole.
func (b *Builder) emitFinished() error {
	for len(b.started) > 0 && b.pool.isFinished(b.started[0]) {
		s := b.started[0]
		if errors.Is(s.err, errOutgrewMemory) {
			b.takeBack()
			return nil
		} else if s.err != nil {
			return s.err
		}
		if err := b.emit(s.encoded()...); err != nil {
			return err
		}
		b.started = slices.Delete(b.started, 0, 1)
		b.pool.release(s)
		b.worker.store.Free(s.pieces)
	}
	return nil
}

// takeBack makes the pieces of all started stripes pending again, since the estimate of their memory was too low.
func (b *Builder) takeBack() {
	var pieces []piece.Piece
	for _, s := range b.started {
		pieces = append(pieces, s.pieces...)
	}
	b.abandon()
	b.pending = append(pieces, b.pending...)
	b.total = amountOf(b.pending)
	b.margin *= 2
}

func (b *Builder) abandon() {
	for _, s := range b.started {
		b.pool.release(s)
	}
	b.started = nil
}
