package commit

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// world is all that the protocol takes from outside, apart from files. A
// simulation supplies its own, so that one seed gives one history.
type world struct {
	now    func() time.Time
	random func() uint64
	sleep  func(context.Context, time.Duration)
	// each calls do for 0 to n-1, in any order, and stops at an error.
	each func(n int, do func(i int) error) error
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// inParallel returns a world's each. The caller works too, and takes only the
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
