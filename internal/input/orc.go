package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"orcfan/internal/input/orcin"
	"orcfan/internal/orc/dump"
	"orcfan/orcreader"
	"orcfan/schema"
	"orcfan/storage"
	"orcfan/vector"
)

// readFooter reads the footer of an open file.
func (s *Source) readFooter(f *File, file storage.File) (*orcreader.File, error) {
	footer, err := orcreader.Open(file, f.Size, orcreader.Options{Name: f.URL, DictionaryBytes: s.DictionaryBytes})
	return footer, markDamage(err)
}

func markDamage(err error) error {
	if errors.Is(err, orcreader.ErrDamaged) || errors.Is(err, orcreader.ErrUnsupported) {
		return storage.Permanent(err)
	}
	return err
}

// orcReader reads the stripes whose middles lie in a part.
type orcReader struct {
	source  *Source
	decoder orcreader.Decoder
	filler  filler

	// The file schema that was last matched: which of its fields are read,
	// which columns they become, and how.
	matched        *schema.Type
	fields, places []int
	adapters       []orcin.Adapter

	// view has the decoder's columns, and own's for the rest. Small files are
	// gathered in good, as are the rows that are left when some are bad.
	view, own, good *vector.Batch
	stretches       []stretch
	rows            Rows
}

// stretch is rows of a batch, from first on, that follow each other in a file.
type stretch struct {
	first int
	file  *File
	line  int64
}

func newORCReader(s *Source) *orcReader {
	r := &orcReader{source: s, view: vector.NewBatch(s.Schema()), own: vector.NewBatch(s.Schema()), good: vector.NewBatch(s.Schema())}
	r.rows.locate = func(row int) BadRow {
		i, _ := slices.BinarySearchFunc(r.stretches, row+1, func(s stretch, row int) int { return s.first - row })
		in := r.stretches[i-1]
		return describeORC(in.file, in.line+int64(row-in.first), r.rows.Batch, row)
	}
	return r
}

func describeORC(f *File, line int64, batch *vector.Batch, row int) BadRow {
	one := vector.NewBatch(batch.Schema)
	one.Take(batch, []int32{int32(row)})
	text := dump.AppendJSONLines(nil, one)
	return BadRow{File: f.URL, Folder: f.Folder, Line: line, Text: text[:len(text)-1]}
}

func (r *orcReader) read(ctx context.Context, split *Split, batchBytes int, emit func(*Rows) error) error {
	r.decoder.BatchBytes, r.decoder.BatchRows = batchBytes, max(1, batchBytes/rowWidth(r.source.Schema()))
	r.clear()
	flush := func() error {
		defer r.clear()
		if err := context.Cause(ctx); err != nil || r.rows.Batch.Len == 0 && len(r.rows.Bad) == 0 && r.rows.Bytes == 0 {
			return err
		}
		return emit(&r.rows)
	}
	for _, part := range split.Parts {
		if err := r.readPart(ctx, part, flush); err != nil {
			return err
		}
	}
	return flush()
}

func (r *orcReader) clear() {
	r.good.Truncate(0)
	r.stretches = r.stretches[:0]
	r.rows.Batch, r.rows.Bad, r.rows.Bytes = r.good, r.rows.Bad[:0], 0
}

func (r *orcReader) readPart(ctx context.Context, part Part, flush func() error) error {
	f := part.File
	file, err := r.source.openFile(ctx, f)
	if err != nil {
		return err
	}
	defer file.Close()
	footer, err := r.source.readFooter(f, file)
	if err != nil {
		return err
	}
	var first, end int
	var before, rows int64
	for _, stripe := range footer.Stripes() {
		if middle := stripe.Offset + stripe.Length/2; middle < part.Start {
			first, end, before = first+1, end+1, before+stripe.Rows
		} else if middle < part.End {
			end, rows = end+1, rows+stripe.Rows
		}
	}
	left := part.End - part.Start
	if rows > 0 {
		if err := cmp.Or(r.match(f, footer.FileSchema()), r.filler.begin(r.source, f)); err != nil {
			return err
		}
		r.decoder.Reset(footer.Select(r.fields), first, end)
	}
	for line := before + 1; rows > 0; {
		batch, err := r.decoder.Next()
		if err == io.EOF {
			break
		} else if err != nil {
			return markDamage(err)
		}
		share := int64(float64(left) * float64(batch.Len) / float64(rows))
		r.rows.Bytes, left, rows = r.rows.Bytes+share, left-share, rows-int64(batch.Len)
		if full := r.add(f, line, batch); full {
			if err := flush(); err != nil {
				return err
			}
		}
		line += int64(batch.Len)
	}
	r.rows.Bytes += left
	return nil
}

// add takes a decoded batch into the rows, and reports whether to emit them now.
func (r *orcReader) add(f *File, line int64, batch *vector.Batch) (full bool) {
	r.view.Len = batch.Len
	copy(r.view.Columns, r.own.Columns)
	unfit := map[int]BadRow{}
	for i, at := range r.places {
		r.view.Columns[at] = r.adapters[i](batch.Columns[i])
		orcin.Unfit(r.view.Columns[at], func(row int, reason string) {
			unfit[row] = BadRow{Column: r.view.Schema.Fields[at].Name, Reason: reason}
		})
	}
	for at, column := range r.own.Columns {
		if column == r.view.Columns[at] {
			column.Truncate(0)
			r.filler.fill(column, at, batch.Len)
		}
	}
	limit := r.decoder.BatchBytes / 2
	if len(unfit) == 0 && r.good.Len == 0 && r.view.Size() >= limit/2 {
		r.rows.Batch, r.stretches = r.view, append(r.stretches[:0], stretch{0, f, line})
		return true
	}
	for _, row := range slices.Sorted(maps.Keys(unfit)) {
		bad := describeORC(f, line+int64(row), r.view, row)
		bad.Column, bad.Reason = unfit[row].Column, unfit[row].Reason
		r.rows.Bad = append(r.rows.Bad, bad)
	}
	kept := make([]int32, 0, batch.Len)
	for row := range batch.Len {
		if _, bad := unfit[row]; bad {
			continue
		}
		if len(kept) == 0 || int(kept[len(kept)-1]) != row-1 {
			r.stretches = append(r.stretches, stretch{r.good.Len + len(kept), f, line + int64(row)})
		}
		kept = append(kept, int32(row))
	}
	r.good.Take(r.view, kept)
	return r.good.Size() >= limit || len(r.rows.Bad) > 0
}

// match fits a file's columns to the schema: by name, or by position if it has no names.
func (r *orcReader) match(f *File, have *schema.Type) error {
	if r.matched != nil && r.matched.Equal(have) {
		return nil
	}
	s, unnamed := r.source, orcin.Unnamed(have)
	r.matched, r.fields, r.places, r.adapters = nil, []int{}, nil, nil
	for i, field := range have.Fields {
		at := s.Schema().Index(field.Name)
		if unnamed && i < len(s.Order) {
			at = s.Order[i]
		}
		if at < 0 && s.isLeftOut(field.Name) {
			continue
		} else if at < 0 {
			return refuse(f, s.errStranger(field.Name, s.Schema().Names()))
		}
		if slices.Contains(r.places, at) {
			return refuse(f, fmt.Errorf("it has the column %q twice", field.Name))
		}
		if s.Columns[at].Unneeded {
			continue
		}
		want := s.Schema().Fields[at]
		adapter := orcin.Adapt(field.Type, want.Type)
		if adapter == nil {
			wantedBy := "the table"
			if s.Given {
				wantedBy = "--schema"
			}
			return refuse(f, orcin.Clash(want.Name, field.Type, want.Type, cmp.Or(s.Columns[at].Origin, wantedBy)))
		}
		r.fields, r.places, r.adapters = append(r.fields, i), append(r.places, at), append(r.adapters, adapter)
	}
	r.matched = have
	return nil
}
