package task

import (
	"encoding/binary"
	"iter"

	"orcfan/internal/base/grow"
	"orcfan/internal/task/piece"
	"orcfan/vector"
)

// rowBuffer holds packed rows, as any number of lists of blocks in one buffer.
// A block is the next block's place, a length, and a piece.
type rowBuffer struct {
	data     []byte
	limit    int
	resident int // how much of data the system has been asked to map
}

const blockHeader = 8

// blockList is some rows in a rowBuffer. The zero value has none.
type blockList struct{ size, first, last int }

// full reports whether the buffer should be emptied before more is added.
func (b *rowBuffer) full() bool { return len(b.data) >= b.limit }

// add appends one block to a list.
func (b *rowBuffer) add(list *blockList, packer *vector.Packer, layout piece.Layout, columns []*vector.Column, rows []int32) {
	if b.data == nil {
		b.data = make([]byte, 0, b.limit+4*blockSize)
	}
	at := len(b.data)
	if at+blockSize > b.resident {
		ahead := min(at+2*blockSize, cap(b.data))
		grow.Prefault(b.data[min(b.resident, ahead):ahead])
		b.resident = ahead
	}
	b.data = layout.Append(append(b.data, make([]byte, blockHeader)...), packer, columns, rows)
	size := len(b.data) - at - blockHeader
	binary.LittleEndian.PutUint32(b.data[at+4:], uint32(size))
	if list.size == 0 {
		list.first = at
	} else {
		binary.LittleEndian.PutUint32(b.data[list.last:], uint32(at))
	}
	list.last = at
	list.size += size
}

// blocks returns a list's rows in the order that they were added.
func (b *rowBuffer) blocks(list blockList) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := list.first; list.size > 0; at = int(binary.LittleEndian.Uint32(b.data[at:])) {
			size := binary.LittleEndian.Uint32(b.data[at+4:])
			if !yield(b.data[at+blockHeader:][:size]) || at == list.last {
				return
			}
		}
	}
}

// reset makes all lists void.
func (b *rowBuffer) reset() { b.data = b.data[:0] }
