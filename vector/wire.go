package vector

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"orcfan/internal/base/grow"
)

// The wire form carries rows between the tasks of one job. It has no schema
// and no checks, and is never stored. It is a row count, then each column:
//
//	nulls    a marker, and after keptNull or omittedNull a byte for each row
//	values   fixed-width values, with integers made narrow, or a width and lengths of that width
//	rest     the bytes of text, or the children
const (
	noNull = iota
	// keptNull says that null rows have slots among the values, which is the quicker way.
	keptNull
	// omittedNull says that they have none, as in text, or in a flat column with many nulls.
	omittedNull
	allNull
	// codedText comes before the column of a text's codes.
	codedText
	// narrow is added to a marker if integers follow as in narrow.go.
	narrow
)

// Packer turns chosen rows into their wire form. The zero value is ready.
type Packer struct {
	// Wide saves the time of making integers narrow, where their size does not matter.
	Wide bool

	scratch [][]int32 // row numbers, for each depth of nesting
	lanes   []int64
}

// Append appends the given rows of columns to dst, for Batch.Unpack to read.
func (p *Packer) Append(dst []byte, columns []*Column, rows []int32) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(rows)))
	for _, c := range columns {
		if c.Dictionary != nil {
			dst = append(dst, codedText)
		}
		dst = p.appendColumn(dst, c, rows, 0)
	}
	return dst
}

func (p *Packer) appendColumn(dst []byte, c *Column, rows []int32, depth int) []byte {
	if depth == len(p.scratch) {
		p.scratch = append(p.scratch, nil)
	}
	kind := c.Type.Kind
	marker := len(dst)
	dst = append(dst, noNull)
	if len(c.Nulls) > 0 {
		dst = grow.Extend(dst, len(rows))
		p.scratch[depth] = grow.Extend(p.scratch[depth][:0], len(rows))
		marks := dst[marker+1:]
		switch nulls := gatherNulls(marks, c.Nulls, rows); {
		case nulls == 0:
			dst = dst[:marker+1]
		case nulls == len(rows):
			return append(dst[:marker], allNull)
		case kind.IsNested():
			dst[marker] = keptNull
		case HasBytes(kind) || nulls > len(rows)/4:
			dst[marker], rows = omittedNull, omitNulls(p.scratch[depth], rows, marks)
		default:
			dst[marker], rows = keptNull, replaceNulls(p.scratch[depth], rows, marks)
		}
	}
	if HasOffsets(kind) {
		var total int
		var longest int32
		dst, total, longest = appendLengths(dst, c.Offsets, rows)
		if HasBytes(kind) {
			return AppendRanges(dst, c, rows, total, longest)
		}
		rows = c.appendElements(p.scratch[depth][:0], rows)
		p.scratch[depth] = rows
	}
	if !p.Wide && narrows(kind, len(rows)) {
		dst[marker] += narrow
		return p.appendNarrow(dst, c.Data, Width(kind), rows)
	}
	dst = appendFixed(dst, c.Data, Width(kind), rows)
	for _, child := range c.Children {
		dst = p.appendColumn(dst, child, rows, depth+1)
	}
	return dst
}

// gatherNulls fills marks with those of the rows, and counts the nulls.
//
//go:noinline
func gatherNulls(marks []byte, nulls []bool, rows []int32) (count int) {
	isNull := unsafe.Slice((*byte)(unsafe.Pointer(&nulls[0])), len(nulls))
	marks = marks[:len(rows)]
	for i, row := range rows {
		null := isNull[row]
		marks[i] = null
		count += int(null)
	}
	return count
}

// omitNulls lists in room the rows that are not marked.
//
//go:noinline
func omitNulls(room, rows []int32, marks []byte) []int32 {
	marks, n := marks[:len(rows)], 0
	for i, row := range rows {
		room[n] = row
		n += int(marks[i] ^ 1)
	}
	return room[:n]
}

// replaceNulls lists the rows in room, with one that has a value in place of each that is
// marked. A null's own slot may hold anything, which would keep integers from being narrow.
func replaceNulls(room, rows []int32, marks []byte) []int32 {
	copy(room, rows)
	valued := rows[bytes.IndexByte(marks, 0)]
	for at := 0; at < len(marks); at += 64 {
		for nulls := ^Unset(cast[bool](marks[at:])) & (1<<min(len(marks)-at, 64) - 1); nulls != 0; nulls &= nulls - 1 {
			room[at+bits.TrailingZeros64(nulls)] = valued
		}
	}
	return room
}

// appendLengths appends the rows' lengths, as bytes if they all fit.
func appendLengths(dst []byte, offsets, rows []int32) (_ []byte, total int, longest int32) {
	from := len(dst) + 1
	dst = grow.Extend(append(dst, 1), len(rows))
	total, longest = lengths(dst[from:], offsets, rows)
	if longest > math.MaxUint8 {
		dst = grow.Extend(append(dst[:from-1], 4), 4*len(rows))
		lengths(cast[int32](dst[from:]), offsets, rows)
	}
	return dst, total, longest
}

func lengths[T uint8 | int32](out []T, offsets, rows []int32) (total int, longest int32) {
	out = out[:len(rows)]
	for i, row := range rows {
		n := offsets[row+1] - offsets[row]
		out[i] = T(n)
		total, longest = total+int(n), max(longest, n)
	}
	return total, longest
}

// Unpack appends the rows of one Packer.Append, made from columns of b's
// schema, and returns the bytes that follow them.
func (b *Batch) Unpack(src []byte) (rest []byte) {
	count, width := binary.Uvarint(src)
	n := int(count)
	src = src[width:]
	for _, c := range b.Columns {
		if src[0] == codedText {
			src = c.codes.unpack(src[1:], n)
			continue
		}
		c.decode()
		src = c.unpack(src, n)
	}
	b.Len += n
	return src
}

func (c *Column) unpack(src []byte, n int) []byte {
	marker, isNarrow, src := src[0]%narrow, src[0] >= narrow, src[1:]
	if marker == allNull {
		c.AppendNulls(n)
		return src
	}
	kind, first := c.Type.Kind, c.Len
	c.AddRows(n)
	var omitted []byte // marks the rows that were left out
	if marker != noNull {
		copy(c.NullMask()[first:], cast[bool](src[:n]))
		if marker == omittedNull {
			omitted = src[:n]
		}
		src = src[n:]
	}
	if HasOffsets(kind) {
		c.Offsets = grow.Extend(c.Offsets, n)
		if src[0] == 1 {
			src = unpackOffsets[uint8](c.Offsets[first:], src[1:], omitted)
		} else {
			src = unpackOffsets[int32](c.Offsets[first:], src[1:], omitted)
		}
		n = int(c.Offsets[c.Len] - c.Offsets[first])
		if HasBytes(kind) {
			c.Data = grow.Append(c.Data, src[:n])
			return src[n:]
		}
	}
	src = c.unpackFixed(src, isNarrow, n, omitted)
	for _, child := range c.Children {
		src = child.unpack(src, n)
	}
	return src
}

// unpackOffsets continues offsets from its first entry.
func unpackOffsets[T uint8 | int32](offsets []int32, src, omitted []byte) []byte {
	end, offsets := offsets[0], offsets[1:]
	sizes, used := cast[T](src), len(offsets)
	if omitted == nil {
		for i, n := range sizes[:len(offsets)] {
			end += int32(n)
			offsets[i] = end
		}
	} else {
		used = 0
		for i, null := range trimOmitted(omitted) {
			end += int32(sizes[used]) & (int32(null) - 1)
			used += int(null ^ 1)
			offsets[i] = end
		}
		fill(offsets[len(trimOmitted(omitted)):], end)
	}
	return src[used*int(unsafe.Sizeof(*new(T))):]
}

func (c *Column) unpackFixed(src []byte, isNarrow bool, n int, omitted []byte) []byte {
	width, from := Width(c.Type.Kind), len(c.Data)
	c.Data = grow.Extend(c.Data, n*width)
	out, present := c.Data[from:], n
	if omitted != nil {
		present -= bytes.Count(omitted, []byte{1})
	}
	values := out[(n-present)*width:] // at the end, so that spreading overwrites none before its use
	if isNarrow {
		src = unpackNarrow(values, src, width)
	} else {
		src = src[copy(values, src):]
	}
	if omitted == nil {
		return src
	}
	switch omitted = trimOmitted(omitted); width {
	case 1:
		spread(out, values, omitted)
	case 2:
		spread(cast[uint16](out), cast[uint16](values), omitted)
	case 4:
		spread(cast[uint32](out), cast[uint32](values), omitted)
	case 8:
		spread(cast[uint64](out), cast[uint64](values), omitted)
	case 16:
		spread(cast[[16]byte](out), cast[[16]byte](values), omitted)
	}
	clear(out[len(omitted)*width:])
	return src
}

// spread fills the rows that were not omitted from src. An omitted row gets the next value,
// which spares a branch.
func spread[T any](dst, src []T, omitted []byte) {
	dst, used := dst[:len(omitted)], 0
	for i, null := range omitted {
		dst[i] = src[used]
		used += int(null ^ 1)
	}
}

// trimOmitted cuts off the omitted rows that no value follows.
func trimOmitted(omitted []byte) []byte {
	n := len(omitted)
	for omitted[n-1] != 0 {
		n--
	}
	return omitted[:n]
}
