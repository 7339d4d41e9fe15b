package job

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"orcfan/orcreader"
	"orcfan/speculative"
)

// A reader of ORC holds the dictionaries of one stripe, and only reading shows
// how large they are. So a job begins with what it can spare. If a stripe needs
// more, the job divides its memory anew and starts again.

// leastPile is the smallest pile that is worth running a worker for.
const leastPile = 8 << 20

// dictionaryBytes returns what each attempt may spend on dictionaries. At first
// that is the memory of a stream, which ORC never comes as, and half of what is spare.
func (c *config) dictionaryBytes() int { return max(c.dictionaries, c.budget.Stream+c.budget.Spare/2) }

// withRoom tries some work until its dictionaries fit, or never will.
func withRoom[T any](ctx context.Context, c *config, try func(context.Context) (T, error)) (T, error) {
	for {
		result, err := try(ctx)
		need, ok := errors.AsType[*orcreader.DictionaryError](err)
		if !ok {
			return result, err
		}
		if err := c.makeRoom(need.Bytes, err); err != nil {
			return result, err
		}
	}
}

// makeRoom divides the memory anew after err, or says how much there would have to be.
func (c *config) makeRoom(bytes int, err error) error {
	if !c.setAside(bytes) {
		least := *c
		for least.Memory -= least.Memory % memoryStep; !least.setAside(bytes + bytes/8); {
			least.Memory += memoryStep
		}
		return fmt.Errorf("%w, which --memory %v has no room for; pass --memory %v, or leave columns out with --columns", err, c.Memory, least.Memory)
	}
	c.Progress.note(fmt.Sprintf("%v; starting again with room for them, on %d of %d workers", err, c.budget.Workers, c.Workers))
	debug.FreeOSMemory() // the workers' buffers will be of other sizes
	return nil
}

// memoryStep rounds the --memory that a message asks for.
const memoryStep = 32 << 20

// setAside gives each attempt room for dictionaries of some bytes, and more if
// that costs no worker. It gives up workers, and last the twins of stragglers,
// and reports whether that was enough.
func (c *config) setAside(bytes int) bool {
	fits := func(workers int, mode speculative.Mode) bool {
		slots := speculative.Options{Workers: workers, Mode: mode}.Slots()
		for _, room := range []int{2 * bytes, bytes + bytes/8, bytes} {
			rest := c.Memory - Size(slots*(room+room/8)) // with their buffers' slack
			if b := newBudget(rest, workers, mode); b.Workers == workers && b.Pile >= leastPile {
				c.budget, c.speculate, c.dictionaries = b, mode, room
				return true
			}
		}
		return false
	}
	for workers := c.budget.Workers; workers > 0; workers-- {
		if fits(workers, c.speculate) {
			return true
		}
	}
	return c.speculate == speculative.Auto && fits(1, speculative.Off)
}
