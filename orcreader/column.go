package orcreader

import (
	"fmt"

	"orcfan/internal/orc/chunk"
	"orcfan/internal/orc/meta"
	"orcfan/internal/orc/rle"
	"orcfan/schema"
	"orcfan/vector"
)

// noID belongs to the struct that is put around a file's rows if they are not structs.
const noID = -1

// values decodes the streams of one kind of column. They hold nothing for a null.
type values interface {
	// start opens the streams of another stripe.
	start(s *stripe, id int) error
	// weigh returns the bytes, beyond the fixed width of their slots, that the next
	// count values and slots-count nulls will take. It may stop once past budget.
	weigh(slots, count, budget int) (int, error)
	// read fills c, whose Len and Nulls are set and which has count rows that are not null.
	read(c *vector.Column, count int) error
}

// column decodes what all kinds share: the nulls.
type column struct {
	name     string // for errors; only a struct's fields have one
	id       int
	slot     int // the bytes that a row takes, null or not
	values   values
	children []*column

	hasNulls      bool
	presentStream chunk.Reader
	nulls         rle.BitDecoder
}

func newColumn(t *schema.Type, name string) *column {
	c := &column{name: name, slot: 1 + vector.Width(t.Kind)}
	if vector.HasOffsets(t.Kind) {
		c.slot += 4
	}
	for _, f := range t.Fields {
		c.children = append(c.children, newColumn(f.Type, f.Name))
	}
	switch t.Kind {
	case schema.Boolean:
		c.values = new(booleans)
	case schema.TinyInt:
		c.values = new(tinyInts)
	case schema.SmallInt:
		c.values = new(integers[int16])
	case schema.Int:
		c.values = new(integers[int32])
	case schema.BigInt:
		c.values = new(integers[int64])
	case schema.Float, schema.Double:
		c.values = new(floats)
	case schema.Date:
		c.values = new(dates)
	case schema.Timestamp, schema.Instant:
		c.values = &timestamps{instant: t.Kind == schema.Instant}
	case schema.Decimal:
		c.values = new(decimals)
	case schema.List, schema.Map:
		c.values = &lists{children: c.children}
	case schema.Struct:
		c.values = structs(c.children)
	case schema.Union:
		c.values = &unions{children: c.children}
	default:
		c.values = new(texts)
	}
	return c
}

// number gives ids to c and all below it, and returns the next.
func (c *column) number(id int) int {
	c.id, id = id, id+1
	for _, child := range c.children {
		id = child.number(id)
	}
	return id
}

func (c *column) mark(wanted []bool) {
	if c.id != noID {
		wanted[c.id] = true
	}
	for _, child := range c.children {
		child.mark(wanted)
	}
}

func (c *column) start(s *stripe) error {
	if c.hasNulls = c.id != noID && s.streams[c.id][meta.Present].length > 0; c.hasNulls {
		c.nulls.Reset(s.stream(&c.presentStream, c.id, meta.Present), true)
	}
	err := c.checkEncoding(s)
	if err == nil {
		err = c.values.start(s, c.id)
	}
	for i := 0; err == nil && i < len(c.children); i++ {
		err = c.children[i].start(s)
	}
	return c.blame(err)
}

func (c *column) checkEncoding(s *stripe) error {
	if c.id == noID {
		return nil
	}
	kind := s.footer.Columns[c.id].Kind
	if _, text := c.values.(*texts); kind > meta.DictionaryV2 || kind.IsDictionary() && !text {
		return fmt.Errorf("the encoding %s does not suit its type", kind)
	}
	return nil
}

// weigh returns the bytes that the next slots rows will take, of which the
// parent leaves count to this column. It may stop once past budget.
func (c *column) weigh(slots, count, budget int) (int, error) {
	weight := slots * c.slot
	if weight > budget {
		return weight, nil
	}
	if c.hasNulls {
		nulls, err := c.nulls.Peek(count)
		if err != nil {
			return 0, c.blame(err)
		}
		count -= countTrue(nulls)
	}
	more, err := c.values.weigh(slots, count, budget-weight)
	return weight + more, c.blame(err)
}

// read replaces out by the next rows, which have been weighed. Where the parent
// is null, the streams have no entry, not even a null.
func (c *column) read(out *vector.Column, rows int, parentNulls []bool) error {
	out.Len, out.Data, out.Nulls = rows, out.Data[:0], out.Nulls[:0]
	count := rows - countTrue(parentNulls)
	if count < rows {
		out.Nulls = append(out.Nulls, parentNulls...)
	}
	if c.hasNulls {
		nulls, err := c.nulls.Next(count)
		if err != nil {
			return c.blame(err)
		}
		if count -= countTrue(nulls); len(out.Nulls) > 0 {
			copy(out.Nulls, nulls)
			spread(out.Nulls, parentNulls, len(nulls))
			for row, null := range parentNulls {
				out.Nulls[row] = one(out.Nulls[row])|one(null) == 1
			}
		} else if count < rows {
			out.Nulls = append(out.Nulls, nulls...)
		}
	}
	return c.blame(c.values.read(out, count))
}
