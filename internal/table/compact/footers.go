package compact

import (
	"context"
	"errors"
	"io"
	"path"
	"sync"

	"orcfan/internal/orc/meta"
	"orcfan/internal/plan"
	"orcfan/orcreader"
	"orcfan/schema"
)

// A file is rewritten if its stripes average less than this part of a full one.
// By default that is 8 MiB, up to which Trino reads all columns of a stripe.
const smallStripeShare = 8

// file is a file of a batch, and what its footer says.
type file struct {
	plan.OldFile
	folder    *folder
	committed committedFile
	// bucket is its number, in a table that has buckets.
	bucket int

	format
	smallStripes bool
}

// format is how a file stores its rows.
type format struct {
	// columns is nil for a file that stays as it is.
	columns     *schema.Type
	conventions meta.Conventions
	compression string
	bloom       []int // the columns that have bloom filters
}

func (f *file) isSmall() bool { return f.Size < int64(f.folder.output.layout.FileSize)/2 }

// readFooter fills in a file that is small, or has small stripes.
func (p *Planner) readFooter(ctx context.Context, f *file, pool *pool) error {
	if f.Size == 0 {
		f.columns = schema.StructOf()
		return nil
	}
	stored, err := p.to.FS.Open(ctx, path.Join(p.to.Dir, f.Path))
	if err != nil {
		return plan.GoneMeansConflict(err)
	}
	defer stored.Close()
	return plan.GoneMeansConflict(p.parseFooter(f, stored, stored.Size(), pool))
}

func (p *Planner) parseFooter(f *file, stored io.ReaderAt, size int64, pool *pool) error {
	orc, err := orcreader.Open(stored, size, orcreader.Options{Name: p.url(f.Path), Verbatim: true})
	if err == nil {
		err = f.describe(orc, pool)
	}
	if errors.Is(err, orcreader.ErrUnsupported) {
		p.note("left alone: " + err.Error())
		return nil
	}
	return err
}

func (f *file) describe(orc *orcreader.File, pool *pool) (err error) {
	f.Rows = orc.Rows()
	if stripes := int64(len(orc.Stripes())); stripes > 1 && !f.committed.fullStripes {
		layout := f.folder.output.layout
		f.smallStripes = f.Size/stripes < int64(min(layout.StripeSize, layout.FileSize/4))/smallStripeShare
	}
	if !f.smallStripes && (!f.isSmall() || len(f.folder.files) == 1) {
		return nil
	}
	if f.conventions, err = orc.Conventions(); err != nil {
		return err
	}
	if f.bloom, err = bloomColumns(orc); err != nil {
		return err
	}
	f.columns, f.compression = pool.columns(orc.Schema()), orc.Info().Compression
	for i, item := range f.conventions.UserMetadata {
		f.conventions.UserMetadata[i].Value = pool.bytes(item.Value)
	}
	return nil
}

func bloomColumns(orc *orcreader.File) (columns []int, err error) {
	if len(orc.Stripes()) == 0 {
		return nil, nil
	}
	layout, err := orc.Layout(0)
	if err != nil {
		return nil, err
	}
	at := 0
	for i, field := range orc.Schema().Fields {
		if !field.Type.Kind.IsNested() && layout.Columns[at].BloomFilter {
			columns = append(columns, i)
		}
		at += meta.CountColumns(field.Type)
	}
	return columns, nil
}

// pool keeps one copy of each schema and metadata value, which most files repeat.
type pool struct {
	mutex   sync.Mutex
	schemas map[string]*schema.Type
	values  map[string][]byte
}

func newPool() *pool { return &pool{schemas: map[string]*schema.Type{}, values: map[string][]byte{}} }

func (p *pool) columns(t *schema.Type) *schema.Type {
	text, _ := t.MarshalText()
	return firstOf(p, p.schemas, text, t)
}

func (p *pool) bytes(value []byte) []byte { return firstOf(p, p.values, value, value) }

func firstOf[T any](p *pool, known map[string]T, key []byte, value T) T {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if first, ok := known[string(key)]; ok {
		return first
	}
	known[string(key)] = value
	return value
}
