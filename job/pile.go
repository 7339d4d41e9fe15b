package job

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"orcfan/vector"
)

// pile holds a split task's rows by folder, in wire form, in one buffer. Each
// folder's rows are a chain of links: the next link's place, a length, the rows.
type pile struct {
	buffer []byte
	limit  int
	heaps  []*folderHeap // those that have rows
	packer vector.Packer
	parts  [][]byte // scratch for the links of one piece
}

const linkHeader = 8

// folderHeap is the rows of one folder in a pile.
type folderHeap struct {
	key         string // of its pieces
	size        int
	first, last int
}

// full reports whether the pile should be emptied before more is added.
func (p *pile) full() bool { return len(p.buffer) >= p.limit }

func (p *pile) add(h *folderHeap, columns []*vector.Column, rows []int32) {
	if p.buffer == nil {
		p.buffer = make([]byte, 0, p.limit+4*linkSize)
	}
	at := len(p.buffer)
	p.buffer = p.packer.Append(append(p.buffer, make([]byte, linkHeader)...), columns, rows)
	size := len(p.buffer) - at - linkHeader
	binary.LittleEndian.PutUint32(p.buffer[at+4:], uint32(size))
	if h.size == 0 {
		h.first = at
		p.heaps = append(p.heaps, h)
	} else {
		binary.LittleEndian.PutUint32(p.buffer[h.last:], uint32(at))
	}
	h.last = at
	h.size += size
}

// sorted returns the heaps in the order of their keys.
func (p *pile) sorted() []*folderHeap {
	slices.SortFunc(p.heaps, func(a, b *folderHeap) int { return strings.Compare(a.key, b.key) })
	return p.heaps
}

// links returns a heap's rows in the order that they were added.
func (p *pile) links(h *folderHeap) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := h.first; ; at = int(binary.LittleEndian.Uint32(p.buffer[at:])) {
			size := binary.LittleEndian.Uint32(p.buffer[at+4:])
			if !yield(p.buffer[at+linkHeader:][:size]) || at == h.last {
				return
			}
		}
	}
}

func (p *pile) reset() {
	for _, h := range p.heaps {
		h.size = 0
	}
	clear(p.heaps)
	p.buffer, p.heaps = p.buffer[:0], p.heaps[:0]
}
