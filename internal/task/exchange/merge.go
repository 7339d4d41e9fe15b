package exchange

import (
	"cmp"
	"container/heap"
	"encoding/binary"

	"orcfan/internal/base/grow"
	"orcfan/internal/task/piece"
	"orcfan/internal/task/spill"
)

const (
	// Each run is read through a window, so that small pieces share a read. A
	// piece over largestWindow is left where it is, for its columns to be read one by one.
	smallestWindow = 256
	largestWindow  = 64 << 10
	// allWindows is what the windows of one write task take together.
	allWindows = 1 << 20
)

// buffers is the memory of a Source.
type buffers struct {
	windows []byte
	// wide holds what is longer than its run's window.
	wide []byte
}

// Source returns the partition's pieces.
func (s *Partition) Source() Source {
	return func(yield func(key string, p piece.Piece) error) error {
		buffers := new(buffers)
		for _, shard := range s.shards {
			if err := s.merge(shard, buffers, yield); err != nil {
				return err
			}
		}
		return nil
	}
}

func (s *Partition) merge(shard int, buffers *buffers, yield func(string, piece.Piece) error) error {
	open, err := s.openCursors(shard, buffers)
	if err != nil {
		return err
	}
	heap.Init(&open)
	for len(open) > 0 {
		c := open[0]
		p, err := c.piece()
		if err != nil {
			return err
		}
		if err := yield(c.key, p); err != nil {
			return err
		}
		if c.at += int64(c.size); c.at == c.end {
			heap.Pop(&open)
			continue
		}
		if err := c.readKey(); err != nil {
			return err
		}
		heap.Fix(&open, 0)
	}
	return nil
}

func (s *Partition) openCursors(shard int, buffers *buffers) (open cursors, err error) {
	for order, r := range s.runs {
		if start, end := r.segment(shard); start < end {
			open = append(open, &cursor{log: r.log, order: order, at: start, end: end, wide: &buffers.wide})
		}
	}
	window := min(max(allWindows/max(len(open), 1), smallestWindow), largestWindow)
	buffers.windows = grow.Resize(buffers.windows[:0], window*len(open))
	for i, c := range open {
		c.window = buffers.windows[i*window:][:0:window]
		if err := c.readKey(); err != nil {
			return nil, err
		}
	}
	return open, nil
}

// cursor stands before the data of a record whose key it has read.
type cursor struct {
	log     *spill.Log
	order   int
	at, end int64
	key     string
	size    int

	window      []byte
	windowStart int64
	wide        *[]byte
}

func (c *cursor) readKey() error {
	header, err := c.peek(headerSize)
	if err != nil {
		return err
	}
	keySize, size := int(binary.LittleEndian.Uint32(header)), int(binary.LittleEndian.Uint32(header[4:]))
	record, err := c.peek(headerSize + keySize)
	if err != nil {
		return err
	}
	if key := record[headerSize:]; string(key) != c.key {
		c.key = string(key)
	}
	c.at, c.size = c.at+int64(len(record)), size
	return nil
}

func (c *cursor) piece() (p piece.Piece, err error) {
	p = piece.Piece{Size: c.size, Store: c.log, Offset: c.at}
	if p.Head = c.log.View(c.at, c.size); p.Head != nil {
		p.Lasting = true
		return p, nil
	}
	if c.size <= largestWindow {
		p.Head, err = c.peek(c.size)
		return p, err
	}
	c.log.WillRead(c.at, c.size)
	p.Head, err = c.peek(piece.MaxHeader)
	return p, err
}

// peek returns the next n bytes, which are valid until any cursor's next call.
func (c *cursor) peek(n int) ([]byte, error) {
	if from := int(c.at - c.windowStart); from+n <= len(c.window) {
		return c.window[from : from+n], nil
	}
	if view := c.log.View(c.at, n); view != nil {
		return view, nil
	}
	if n > cap(c.window) {
		*c.wide = grow.Resize((*c.wide)[:0], n)
		_, err := c.log.ReadAt(*c.wide, c.at)
		return *c.wide, err
	}
	ahead := cap(c.window)
	if c.size > largestWindow { // the next piece is likely as large
		ahead = min(ahead, max(n, 2*piece.MaxHeader))
	}
	c.window, c.windowStart = c.window[:min(int64(ahead), c.end-c.at)], c.at
	_, err := c.log.ReadAt(c.window, c.at)
	return c.window[:n], err
}

// cursors is a heap by key, then by input order.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h cursors) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].key, h[j].key), h[i].order-h[j].order) < 0
}

func (h *cursors) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
