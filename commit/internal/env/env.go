// Package env holds all that the commit protocol takes from outside: a file
// system whose calls are repeated when a reply may have been lost, a clock,
// random numbers and parallelism.
package env

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"orcfan/storage"
)

const (
	// Tries is how often a call is made whose error may be temporary.
	Tries = 3
	// ParallelCalls bounds the calls that a commit has under way.
	ParallelCalls = 32
	cleanupTime   = time.Minute
)

// Env is the outside world. A simulation supplies its own functions, so that
// one seed gives one history.
type Env struct {
	FS     storage.FS
	Now    func() time.Time
	Random func() uint64
	Sleep  func(context.Context, time.Duration)
	// Each calls do for 0 to n-1, in any order, and stops at an error.
	Each func(n int, do func(i int) error) error
}

// New returns the real world, on one file system.
func New(fsys storage.FS) *Env {
	return &Env{FS: fsys, Now: time.Now, Random: rand.Uint64, Sleep: sleep, Each: inParallel(ParallelCalls)}
}

// All runs some functions as Each does.
func (e *Env) All(calls ...func() error) error {
	return e.Each(len(calls), func(i int) error { return calls[i]() })
}

// EachRename is Each for calls that do little but rename.
func (e *Env) EachRename(n int, do func(i int) error) (err error) {
	if _, serial := e.FS.(storage.SerialRenamer); !serial {
		return e.Each(n, do)
	}
	for i := 0; i < n && err == nil; i++ {
		err = do(i)
	}
	return err
}

// CleanupContext returns a context for a clean-up, which goes on for a while after ctx has ended.
func CleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// inParallel returns an Each. The caller works too, and takes only the
// helpers that are idle, so calls can nest and still share one limit.
func inParallel(limit int) func(int, func(int) error) error {
	helpers := make(chan struct{}, limit-1)
	return func(n int, do func(int) error) error {
		var next atomic.Int64
		var failure atomic.Pointer[error]
		work := func() {
			for i := int(next.Add(1) - 1); i < n && failure.Load() == nil; i = int(next.Add(1) - 1) {
				if err := do(i); err != nil {
					failure.CompareAndSwap(nil, &err)
				}
			}
		}
		var group sync.WaitGroup
		for range min(n, limit) - 1 {
			select {
			case helpers <- struct{}{}:
				group.Go(func() { work(); <-helpers })
			default:
			}
		}
		work()
		group.Wait()
		if err := failure.Load(); err != nil {
			return *err
		}
		return nil
	}
}
