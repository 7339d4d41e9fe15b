package storage

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// parallelCalls hides a NameNode's latency without flooding it.
const parallelCalls = 16

// InParallel runs call for each item and its index, a few at a time, and stops at an error.
func InParallel[T any](ctx context.Context, items []T, call func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(len(items), parallelCalls) {
		group.Go(func() (err error) {
			for i := int(next.Add(1) - 1); i < len(items) && err == nil; i = int(next.Add(1) - 1) {
				if err = ctx.Err(); err == nil {
					err = call(ctx, i, items[i])
				}
			}
			return err
		})
	}
	return group.Wait()
}
