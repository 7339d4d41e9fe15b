package job

import (
	"orcfan/internal/input"
	"orcfan/speculative"
)

const (
	// DefaultMemory is a job's memory unless its Spec says otherwise.
	DefaultMemory Size = 1 << 30
	// MinMemory is the least that a job can be given.
	MinMemory Size = 128 << 20

	leastPerSlot = 20 << 20
	// usualPerSlot is as fast as any more, while the spill stays in the system's cache.
	// A job that is given over 1G gets up to mostPerSlot, for longer stripes and fewer seeks.
	usualPerSlot = 72 << 20
	mostPerSlot  = 256 << 20
	// smallExchange keeps small jobs off the disk. Beyond it, a file that stays
	// in the system's cache is no slower than fresh memory.
	smallExchange = 16 << 20
)

// budget divides a job's memory. All but Workers and Exchange are for each
// running attempt.
type budget struct {
	Workers int
	// Exchange is the pieces that stay in memory; the rest spill.
	Exchange int
	// Batch is the input that is parsed before its rows are grouped.
	Batch int
	// Stream is a split that must be held in memory, as one of standard input is.
	Stream int
	// Pile is the rows that a split task groups at once, or that a write task sorts.
	Pile int
	// Stripe is the most that an open stripe holds.
	Stripe int
	// HotKey is the least of a pile that earns a key a stripe of its own.
	HotKey int
	// Spare is its part of the memory that is left over.
	Spare int
}

// newBudget runs fewer workers than it is asked to if memory is too short for them.
func newBudget(memory Size, workers int, mode speculative.Mode) budget {
	// The rest is for the program itself, for lists of keys and files, and for garbage.
	usable := int(memory - memory/8 - 24<<20)
	slots := func() int { return speculative.Options{Workers: workers, Mode: mode}.Slots() }
	for workers > 1 && usable/slots() < leastPerSlot {
		workers--
	}
	extra := max(int(memory-DefaultMemory), 0)
	perSlot := min(usable/slots(), usualPerSlot+extra/8, mostPerSlot)
	exchange := min(usable-slots()*perSlot, smallExchange+extra)
	return budget{
		Workers:  workers,
		Exchange: exchange,
		Spare:    (usable-exchange)/slots() - perSlot,
		Batch:    perSlot / 24,
		Stream:   perSlot / 6,
		Pile:     perSlot * 2 / 5,
		Stripe:   perSlot / 6,
		HotKey:   min(perSlot/16, 4<<20),
	}
}

// batchFor keeps batches near the processor's cache, unless a visit to each of many columns
// needs more rows to be worth it. A small job's are smaller still: fresh memory is much of its time.
func (b budget) batchFor(split *input.Split, columns int) int {
	return int(min(int64(b.Batch), max(1<<20, int64(columns)<<15), max(split.Bytes()/8, 512<<10)))
}

// splitSize cuts an input into splits that about fill a pile, in a number that
// keeps every worker busy to the end.
func (b budget) splitSize(text int64) int64 {
	const least = 1 << 20
	round := int64(b.Workers)
	rounds := max(text/(round*int64(b.Pile))+1, 2) // a small job then touches half the pile
	return max(text/(round*rounds)+1, least)
}
