package job

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"orcfan/commit"
	"orcfan/storage"
)

// tally is where the rows of some splits went. RowsWritten counts a row once,
// however many outputs took it.
type tally struct {
	commit.Counts
	// Routed counts the rows that each of the plan's tables took.
	Routed   []int64 `json:"routed"`
	FirstBad string  `json:"first_bad,omitempty"`
}

// add takes in the tally of a later split.
func (t *tally) add(other tally) {
	t.RowsIn += other.RowsIn
	t.RowsWritten += other.RowsWritten
	t.RowsRejected += other.RowsRejected
	t.RowsFiltered += other.RowsFiltered
	t.ValuesNulled += other.ValuesNulled
	t.Routed = append(t.Routed, make([]int64, max(len(other.Routed)-len(t.Routed), 0))...)
	for i, rows := range other.Routed {
		t.Routed[i] += rows
	}
	t.FirstBad = cmp.Or(t.FirstBad, other.FirstBad)
}

// of returns the balance of one of the plan's tables.
func (t *tally) of(table int) commit.Counts {
	counts := t.Counts
	if counts.RowsWritten = 0; table < len(t.Routed) {
		counts.RowsWritten = t.Routed[table]
	}
	counts.RowsFiltered = max(counts.RowsIn-counts.RowsRejected-counts.RowsWritten, 0)
	return counts
}

// keyCounter holds a process's tasks to --max-keys together.
type keyCounter struct {
	mu   sync.Mutex
	seen map[uint64]struct{}
}

// add counts a piece's key, and returns how many there are.
func (k *keyCounter) add(key string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.seen == nil {
		k.seen = map[uint64]struct{}{}
	}
	k.seen[xxh3.HashString(key)] = struct{}{}
	return len(k.seen)
}

func tooManyKeys(limit int, column string) error {
	return storage.Permanent(fmt.Errorf(
		"there are more than %d keys, most of them from column %s; key by a column with fewer values, or raise --max-keys", limit, column))
}
