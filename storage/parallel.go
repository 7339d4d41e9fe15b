package storage

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// parallelCalls hides a NameNode's latency without flooding it.
const parallelCalls = 16

// InParallel runs call for each item and its index, a few at a time, and stops at an error.
func InParallel[T any](ctx context.Context, items []T, call func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	for i, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return call(ctx, i, item)
		})
	}
	return group.Wait()
}
