package job

import (
	"iter"
	"slices"

	"orcfan/hdfsout"
	"orcfan/vector"
)

// router decides which folder of one output each row of a batch goes to.
type router struct {
	*output
	keyer *hdfsout.Keyer
	heaps []*folderHeap // by the keyer's id

	// The rows of the batch in hand that the output takes, and their folders.
	rows, ids []int32

	everyRow []int32
	selected []int32
	grouped  []int32
	seen     []int32 // ids, in order of first sight
	ends     []int32 // by id; all zero between batches
}

func newRouter(o *output) (*router, error) {
	keyer, err := hdfsout.NewKeyer(o.input, o.keys)
	return &router{output: o, keyer: keyer}, err
}

func (r *router) reset() {
	r.keyer.Reset()
	r.heaps = nil
}

// route sets rows and ids for a batch.
func (r *router) route(b *vector.Batch) {
	if r.filter != nil {
		r.selected = r.filter.Select(b, r.selected[:0])
		r.rows, r.ids = r.selected, r.keyer.Assign(b, r.selected, r.ids[:0])
		return
	}
	r.everyRow = countTo(r.everyRow, b.Len)
	r.rows, r.ids = r.everyRow[:b.Len], r.keyer.Assign(b, nil, r.ids[:0])
}

// countTo lengthens 0, 1, 2... to n numbers at least.
func countTo(numbers []int32, n int) []int32 {
	for len(numbers) < n {
		numbers = append(numbers, int32(len(numbers)))
	}
	return numbers
}

// unroutable returns the rows whose key cannot be a folder's name.
func (r *router) unroutable() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, id := range r.ids {
			if id == hdfsout.NoFolder && !yield(r.rows[i]) {
				return
			}
		}
	}
}

// drop takes the given rows out of the batch in hand.
func (r *router) drop(bad map[int32]bool) {
	rows, ids := r.selected[:0], r.ids[:0]
	for i, row := range r.rows {
		if !bad[row] {
			rows, ids = append(rows, row), append(ids, r.ids[i])
		}
	}
	r.selected, r.rows, r.ids = rows, rows, ids
}

// groups returns each folder's id and rows, which keep their order.
func (r *router) groups() iter.Seq2[int32, []int32] {
	return func(yield func(int32, []int32) bool) {
		r.sortByFolder()
		start, wanted := int32(0), true
		for _, id := range r.seen {
			end := r.ends[id]
			r.ends[id] = 0
			wanted = wanted && yield(id, r.grouped[start:end])
			start = end
		}
	}
}

// sortByFolder is a counting sort whose cost does not grow with folders that the batch lacks.
func (r *router) sortByFolder() {
	if missing := r.keyer.Len() - len(r.ends); missing > 0 {
		r.ends = append(r.ends, make([]int32, missing)...)
	}
	ends, seen := r.ends, r.seen[:0]
	for _, id := range r.ids {
		if ends[id] == 0 {
			seen = append(seen, id)
		}
		ends[id]++
	}
	start := int32(0)
	for _, id := range seen {
		start, ends[id] = start+ends[id], start
	}
	grouped := slices.Grow(r.grouped[:0], len(r.rows))[:len(r.rows)]
	for i, id := range r.ids {
		grouped[ends[id]] = r.rows[i]
		ends[id]++
	}
	r.seen, r.grouped = seen, grouped
}
