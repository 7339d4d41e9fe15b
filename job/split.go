package job

import (
	"context"
	"slices"

	"orcfan/internal/exchange"
	"orcfan/internal/input"
	"orcfan/storage"
	"orcfan/vector"
)

// splitter is the split task. It reads a split, piles its rows up by folder,
// and hands each folder's rows on as pieces.
type splitter struct {
	*worker
	reader  *input.Reader
	routers []*router // of the plan's tables
	pile    pile
	rejects [2]folderHeap
	taken   []bool

	// Of the attempt in hand:
	ctx     context.Context
	sink    exchange.Sink
	advance advance
	tally   tally
}

// split runs an attempt of a split task.
func (w *worker) split(ctx context.Context, split *input.Split, sink exchange.Sink, advance advance) (tally, error) {
	if w.splitter == nil {
		s, err := newSplitter(w)
		if err != nil {
			return tally{}, err
		}
		w.splitter = s
	}
	s := w.splitter
	s.ctx, s.sink, s.advance, s.tally = ctx, sink, advance, tally{Routed: make([]int64, len(w.tables))}
	s.pile.reset()
	w.resetEncoders()
	for _, r := range s.routers {
		r.reset()
	}
	if err := s.reader.Read(ctx, split, s.take); err != nil {
		return tally{}, err
	}
	return s.tally, s.emptyPile()
}

func newSplitter(w *worker) (*splitter, error) {
	s := &splitter{worker: w, reader: w.source.NewReader(), pile: pile{limit: w.budget.Pile}}
	s.reader.BatchBytes = w.budget.Batch
	for _, o := range w.tables {
		r, err := newRouter(o)
		if err != nil {
			return nil, err
		}
		s.routers = append(s.routers, r)
	}
	for i, o := range w.outputs[len(w.tables):] {
		s.rejects[i].key = pieceKey(o.number, len(w.outputs), "")
	}
	return s, nil
}

// take sends each of some rows to its outputs, or rejects it.
func (s *splitter) take(rows *input.Rows) error {
	count := int64(rows.Batch.Len + len(rows.Bad))
	s.tally.RowsIn += count
	s.tally.ValuesNulled += rows.Nulled
	if err := s.reject(rows.Bad); err != nil {
		return err
	}
	fan := s.fanOut
	if s.Mapper != nil {
		fan = s.callMapper
	}
	if err := fan(rows); err != nil {
		return err
	}
	s.advance(count, rows.Bytes)
	return s.badLimit.check(&s.tally, false)
}

func (s *splitter) fanOut(rows *input.Rows) error {
	// A row whose key is bad in one output goes to none, so that it can be mended and loaded again.
	var bad []input.BadRow
	isBad := map[int32]bool{}
	for _, r := range s.routers {
		r.route(rows.Batch)
		for row := range r.unroutable() {
			if !isBad[row] {
				column, reason := r.keyer.Why(rows.Batch, int(row))
				bad, isBad[row] = append(bad, rows.Reject(int(row), column, reason.Error())), true
			}
		}
	}
	if err := s.reject(bad); err != nil {
		return err
	}
	for _, r := range s.routers {
		if len(bad) > 0 {
			r.drop(isBad)
		}
		if err := s.pileUp(r, rows.Batch, rows.Lines); err != nil {
			return err
		}
	}
	written := s.countTaken(rows.Batch.Len)
	s.tally.RowsWritten += int64(written)
	s.tally.RowsFiltered += int64(rows.Batch.Len - len(bad) - written)
	return nil
}

// countTaken returns how many of a batch's rows at least one output took.
func (s *splitter) countTaken(rows int) (n int) {
	for _, r := range s.routers {
		if len(r.rows) == rows || len(s.routers) == 1 {
			return len(r.rows)
		}
	}
	s.taken = append(s.taken[:0], make([]bool, rows)...)
	for _, r := range s.routers {
		for _, row := range r.rows {
			if !s.taken[row] {
				s.taken[row], n = true, n+1
			}
		}
	}
	return n
}

func (s *splitter) reject(bad []input.BadRow) error {
	if len(bad) == 0 {
		return nil
	}
	if s.BadRows != rejectBadRows && s.BadRows != skipBadRows {
		return storage.Permanent(bad[0])
	}
	if s.tally.RowsRejected += int64(len(bad)); s.tally.FirstBad == "" {
		s.tally.FirstBad = bad[0].Error()
	}
	if s.BadRows == skipBadRows {
		return nil
	}
	for i, lines := range rejectLines(bad) {
		if err := s.addToPile(&s.rejects[i], []*vector.Column{lines}, countTo(nil, len(bad)), len(bad)); err != nil {
			return err
		}
	}
	return nil
}

// pileUp adds the rows that a router has routed to the pile.
func (s *splitter) pileUp(r *router, b *vector.Batch, lines *vector.Column) error {
	s.tally.Routed[r.number] += int64(len(r.rows))
	columns, size := make([]*vector.Column, len(r.columns)), 1
	for i, column := range r.columns {
		if columns[i] = lines; column != lineColumn {
			columns[i] = b.Columns[column]
		}
		size += columns[i].Size()
	}
	rowsPerLink := r.linkSize()*b.Len/size + 1
	r.heaps = append(r.heaps, make([]*folderHeap, r.keyer.Len()-len(r.heaps))...)
	for id, rows := range r.groups() {
		if r.heaps[id] == nil {
			r.heaps[id] = &folderHeap{key: pieceKey(r.number, len(s.outputs), r.keyer.Folder(id))}
			if s.keys.add(r.heaps[id].key) > s.MaxKeys {
				return r.blame(tooManyKeys(s.MaxKeys, r.keyer.MostVaried()))
			}
		}
		if err := s.addToPile(r.heaps[id], columns, rows, rowsPerLink); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) addToPile(h *folderHeap, columns []*vector.Column, rows []int32, rowsPerLink int) error {
	for link := range slices.Chunk(rows, rowsPerLink) {
		if s.pile.full() {
			if err := s.emptyPile(); err != nil {
				return err
			}
		}
		s.pile.add(h, columns, link)
	}
	return nil
}

// emptyPile hands on all that the pile holds. A key with many rows is encoded
// here, so that even one hot key uses every core, and travels compressed.
func (s *splitter) emptyPile() error {
	defer s.pile.reset()
	for _, h := range s.pile.sorted() {
		number, _ := parsePieceKey(h.key)
		put := s.putRows
		if o := s.outputs[number]; h.size >= s.budget.HotKey && len(o.SortBy) == 0 {
			put = s.putStripes
		}
		if err := put(s.outputs[number], h); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) putRows(_ *output, h *folderHeap) error {
	parts, size := append(s.pile.parts[:0], []byte{pieceOfRows}), 0
	for link := range s.pile.links(h) {
		if size >= linkSize {
			if err := s.sink.Put(h.key, parts...); err != nil {
				return err
			}
			parts, size = parts[:1], 0
		}
		parts, size = append(parts, link), size+len(link)
	}
	s.pile.parts = parts
	return s.sink.Put(h.key, parts...)
}

func (s *splitter) putStripes(o *output, h *folderHeap) error {
	e, err := s.encoderOf(o)
	if err != nil {
		return err
	}
	put := func(stripe []byte) error { return s.sink.Put(h.key, []byte{pieceOfStripe}, stripe) }
	encode := func(b *vector.Batch) error {
		if s.ctx.Err() != nil {
			return context.Cause(s.ctx)
		}
		s.advance(0, 0)
		return e.Append(b, put)
	}
	for link := range s.pile.links(h) {
		if err := e.unpack(link, o.linkSize(), encode); err != nil {
			return err
		}
	}
	if err := e.drain(encode); err != nil {
		return err
	}
	return e.Flush(put)
}
