package stripes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"orcfan/internal/plan"
	"orcfan/internal/task/piece"
	"orcfan/internal/task/spill"
	"orcfan/orcreader"
	"orcfan/orcwriter"
	"orcfan/schema"
	"orcfan/vector"
)

var testSchema, _ = schema.Parse("n bigint, a varchar(100), b string")

// fixture is a pool, and rows whose column a has the given text.
type fixture struct {
	*testing.T
	pool   *Pool
	output *plan.Output
	rows   int
	margin float64
	text   func(r *rand.Rand, row int) []byte
}

func noise(r *rand.Rand, _ int) []byte { return fmt.Appendf(nil, "%016x%016x", r.Uint64(), r.Uint64()) }

func newFixture(t *testing.T, workers, shared int) *fixture {
	budget := plan.WriteBudget{Phase: plan.Phase{Workers: workers}, Buffers: 4 << 20, Pieces: 1 << 20, Shared: shared, Stripe: shared / 2}
	return &fixture{
		T: t, pool: NewPool(budget, spill.Place{Dir: t.TempDir()}, nil), rows: 400_000, margin: 1, text: noise,
		output: &plan.Output{Carried: testSchema, Stored: testSchema, ORC: &orcwriter.Options{Compression: orcwriter.LZ4}, StripeSize: 2 << 20},
	}
}

// write makes a file of the rows. Before is called before each stripe goes into it.
func (f *fixture) write(ctx context.Context, before func() error) ([]byte, error) {
	var data bytes.Buffer
	file, err := orcwriter.NewFile(&data, testSchema, *f.output.ORC)
	if err != nil {
		return nil, err
	}
	b := f.pool.NewBuilder(ctx, func(int) {})
	defer b.Close()
	b.Begin(f.output, func(parts ...[]byte) error { return errors.Join(before(), file.AddStripe(parts...)) })
	b.margin = f.margin
	var all vector.RowNumbers
	r, batch := rand.New(rand.NewPCG(1, 2)), vector.NewBatch(testSchema)
	for row := range f.rows {
		vector.Extend[int64](batch.Columns[0], 1)[0] = int64(row)
		batch.Columns[1].AppendBytes(f.text(r, row))
		batch.Columns[2].AppendBytes([]byte{'a' + byte(row%7)})
		if batch.Len++; batch.Len == 1000 {
			if err := b.Add(piece.InMemory(piece.LayoutOf(3).Append(nil, new(vector.Packer), batch.Columns, all.First(batch.Len)))); err != nil {
				return nil, err
			}
			batch.Truncate(0)
		}
	}
	if err := b.End(); err != nil {
		return nil, err
	}
	err = file.Close()
	return data.Bytes(), err
}

func nothing() error { return nil }

// check writes the rows and reads them back. It returns the sizes of the stripes.
func (f *fixture) check() (sizes []int64) {
	data, err := f.write(f.Context(), nothing)
	if err != nil {
		f.Error(err)
		return nil
	}
	file, err := orcreader.Open(bytes.NewReader(data), int64(len(data)), orcreader.Options{})
	if err != nil {
		f.Error(err)
		return nil
	}
	var d orcreader.Decoder
	d.Reset(file, 0, len(file.Stripes()))
	r, row := rand.New(rand.NewPCG(1, 2)), 0
	for b, err := d.Next(); err != io.EOF; b, err = d.Next() {
		if err != nil {
			f.Error(err)
			return nil
		}
		for i := range b.Len {
			if vector.Values[int64](b.Columns[0])[i] != int64(row) || !bytes.Equal(b.Columns[1].Bytes(i), f.text(r, row)) {
				f.Errorf("row %d differs", row)
				return nil
			}
			row++
		}
	}
	if row != f.rows {
		f.Errorf("got %d rows, want %d", row, f.rows)
	}
	for _, stripe := range file.Stripes() {
		sizes = append(sizes, stripe.Length)
	}
	return sizes
}

func (f *fixture) wantNothingHeld() {
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	if f.pool.reserved != 0 || len(f.pool.queue) > 0 {
		f.Errorf("%d bytes are still reserved, and %d stripes queued", f.pool.reserved, len(f.pool.queue))
	}
}

func TestStripesAreFullAndTheSameForAnyWorkers(t *testing.T) {
	want := newFixture(t, 1, 64<<20).check()
	if len(want) < 5 || slices.Min(want) < 1<<20 || slices.Max(want) > 2<<20*5/4 {
		t.Errorf("stripes of %v are not near 2 MiB", want)
	}
	f := newFixture(t, 16, 64<<20)
	var attempts sync.WaitGroup
	for range 3 {
		attempts.Go(func() {
			if got := f.check(); !slices.Equal(got, want) {
				t.Errorf("with 16 workers the stripes are %v, and with one %v", got, want)
			}
		})
	}
	attempts.Wait()
	f.wantNothingHeld()
	if len(f.pool.idle) <= 3 {
		t.Error("no idle worker helped")
	}
}

func TestTheNextStripeIsQueuedWhileOneIsWritten(t *testing.T) {
	f := newFixture(t, 1, 64<<20)
	var queued []int
	_, err := f.write(t.Context(), func() error {
		queued = append(queued, len(f.pool.queue))
		return nil
	})
	if err != nil || len(queued) < 5 || slices.Contains(queued[:len(queued)-1], 0) {
		t.Errorf("stripes queued at each write: %v, %v", queued, err)
	}
}

func TestAStripeThatOutgrowsItsMemoryIsCutAgain(t *testing.T) {
	f := newFixture(t, 4, 4<<20)
	f.output.StripeSize, f.margin = 64<<20, 0.1 // as if each sample had missed most of the data
	if sizes := f.check(); len(sizes) < 2 || slices.Max(sizes) > 4<<20 {
		t.Errorf("stripes of %v cannot have been made in 4 MiB", sizes)
	}
	f.wantNothingHeld()
}

func TestAStalledAttemptLeavesMemoryForItsTwin(t *testing.T) {
	f := newFixture(t, 8, 12<<20)
	stalled, twinDone := make(chan struct{}), make(chan struct{})
	var attempt sync.WaitGroup
	attempt.Go(func() {
		f.write(t.Context(), func() error {
			close(stalled)
			<-twinDone
			return context.Canceled
		})
	})
	<-stalled
	f.check()
	close(twinDone)
	attempt.Wait()
	f.wantNothingHeld()
}

func TestAFailedPartFailsItsAttemptAlone(t *testing.T) {
	f := newFixture(t, 4, 64<<20)
	f.text = func(r *rand.Rand, row int) []byte {
		if row == 250_000 {
			return make([]byte, 101)
		}
		return noise(r, row)
	}
	if _, err := f.write(t.Context(), nothing); !errors.Is(err, orcwriter.ErrValue) {
		t.Errorf("got %v, want the error of a value that is too long", err)
	}
	f.wantNothingHeld()
	f.text = noise
	f.check()
}
