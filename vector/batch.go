package vector

import "orcfan/schema"

// Batch is Len rows of a struct type, one Column for each field.
type Batch struct {
	Schema  *schema.Type
	Len     int
	Columns []*Column
}

// NewBatch returns an empty batch.
func NewBatch(s *schema.Type) *Batch {
	return &Batch{Schema: s, Columns: NewColumn(s).Children}
}

// Truncate keeps the first n rows, and the buffers for reuse.
func (b *Batch) Truncate(n int) {
	b.Len = n
	for _, c := range b.Columns {
		c.Truncate(n)
	}
}

// Size returns the bytes that the rows take.
func (b *Batch) Size() int {
	size := 0
	for _, c := range b.Columns {
		size += c.Size()
	}
	return size
}
