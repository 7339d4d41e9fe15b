// Package piece is the form in which some rows of one folder travel from a
// split task to a write task.
//
// A piece lies column by column, so that one column of a stripe can be read and
// encoded without the others. Neighbouring columns of a wide table share a section.
//
//	header    the count of rows, then where each section ends, in 32 bits each
//	sections  each is vector's wire form of its columns, any number of times
package piece

import (
	"encoding/binary"
	"io"

	"orcfan/internal/base/grow"
	"orcfan/vector"
)

const (
	// A table has a section for each column up to usualSections, and more
	// sections than that only once they would hold over widestSection columns.
	usualSections = 16
	widestSection = 64
	maxSections   = 1023
	// MaxHeader is the longest header.
	MaxHeader = 4 * (1 + maxSections)
)

// Piece says where a piece is.
type Piece struct {
	// Head is the whole piece or, if Store is set, at least its header.
	Head []byte
	Size int
	// Store, if set, has the whole piece at Offset.
	Store  io.ReaderAt
	Offset int64
	// Lasting says that Head is the whole piece, and never changes.
	Lasting bool
}

// InMemory returns a piece that is only in data.
func InMemory(data []byte) Piece { return Piece{Head: data, Size: len(data)} }

// Rows returns the number of its rows.
func (p *Piece) Rows() int { return RowsOf(p.Head) }

// RowsOf returns the number of rows of the piece that has a header.
func RowsOf(header []byte) int { return int(binary.LittleEndian.Uint32(header)) }

// Read returns its bytes from start up to end. If they are not at hand, it reads them into *buffer.
func (p *Piece) Read(start, end int, buffer *[]byte) ([]byte, error) {
	if end <= len(p.Head) {
		return p.Head[start:end], nil
	}
	*buffer = grow.Resize((*buffer)[:0], end-start)
	_, err := p.Store.ReadAt(*buffer, p.Offset+int64(start))
	return *buffer, err
}

// MostRows ends a piece, since rows that pack into almost nothing are unpacked at their full size.
const MostRows = 16 << 10

// RowsIn returns how many rows make a piece of about the given size, if so many rows take so many bytes.
func RowsIn(size, rows, bytes int) int { return min(size*rows/(bytes+1)+1, MostRows) }

// Layout says which of a table's top-level columns each section holds.
type Layout struct{ Columns, Sections int }

// LayoutOf returns the layout of the pieces of so many columns.
func LayoutOf(columns int) Layout {
	return Layout{columns, max(min(columns, usualSections), min(columns/widestSection, maxSections))}
}

// Unsectioned returns the layout of a piece that is only ever read whole.
func Unsectioned(columns int) Layout { return Layout{columns, 1} }

// HeaderSize returns the bytes before the first section.
func (l Layout) HeaderSize() int { return 4 * (1 + l.Sections) }

// FirstColumn returns the first column of a section. For l.Sections, it returns l.Columns.
func (l Layout) FirstColumn(section int) int { return section * l.Columns / l.Sections }

// SectionOf returns the section that holds a column.
func (l Layout) SectionOf(column int) int { return ((column+1)*l.Sections - 1) / l.Columns }

// Start returns where a section starts in a piece. For l.Sections, it returns the piece's size.
func (l Layout) Start(header []byte, section int) int {
	if section == 0 {
		return l.HeaderSize()
	}
	return int(binary.LittleEndian.Uint32(header[4*section:]))
}

// Append appends a piece of the given rows of columns to dst.
func (l Layout) Append(dst []byte, packer *vector.Packer, columns []*vector.Column, rows []int32) []byte {
	start := len(dst)
	dst = grow.Extend(dst, l.HeaderSize())
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(rows)))
	for section, first := 1, 0; section <= l.Sections; section++ {
		end := l.FirstColumn(section)
		dst = packer.Append(dst, columns[first:end], rows)
		binary.LittleEndian.PutUint32(dst[start+4*section:], uint32(len(dst)-start))
		first = end
	}
	return dst
}

// Unpack appends some sections of a piece, from first up to end, to a batch of
// just their columns. Data is the bytes of those sections.
func (l Layout) Unpack(b *vector.Batch, header, data []byte, first, end int) {
	skippedBytes, skippedColumns := l.Start(header, first), l.FirstColumn(first)
	for section := first; section < end; section++ {
		part := vector.Batch{Columns: b.Columns[l.FirstColumn(section)-skippedColumns : l.FirstColumn(section+1)-skippedColumns]}
		for rest := data[l.Start(header, section)-skippedBytes : l.Start(header, section+1)-skippedBytes]; len(rest) > 0; {
			rest = part.Unpack(rest)
		}
	}
	b.Len += RowsOf(header)
}

// Joiner makes one piece of several, without a copy. The zero value is ready.
type Joiner struct {
	header []byte
	parts  [][]byte
}

// Join returns the parts of a piece that has the rows of all the given ones. They are valid until the next call.
func (j *Joiner) Join(l Layout, pieces [][]byte) [][]byte {
	if len(pieces) == 1 {
		return pieces
	}
	j.header = grow.Resize(j.header[:0], l.HeaderSize())
	j.parts = append(j.parts[:0], j.header)
	rows, size := 0, len(j.header)
	for _, p := range pieces {
		rows += RowsOf(p)
	}
	binary.LittleEndian.PutUint32(j.header, uint32(rows))
	for section := range l.Sections {
		for _, p := range pieces {
			part := p[l.Start(p, section):l.Start(p, section+1)]
			j.parts, size = append(j.parts, part), size+len(part)
		}
		binary.LittleEndian.PutUint32(j.header[4*(section+1):], uint32(size))
	}
	return j.parts
}
