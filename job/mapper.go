package job

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"
)

// Mapper is a program's own logic between the input and the outputs. It is
// called from several goroutines, and again for the same rows when a task is
// retried or raced, so it should do nothing but write to out. The batch is
// valid only until it returns.
type Mapper func(ctx context.Context, batch arrow.Record, out Collector) error

// Collector takes a Mapper's batches.
type Collector interface {
	// Write copies a batch to a named output, or to the unnamed one for "".
	Write(output string, batch arrow.Record) error
}
