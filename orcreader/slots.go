package orcreader

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"orcfan/internal/grow"
	"orcfan/vector"
)

func countTrue(flags []bool) int {
	return bytes.Count(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags)), []byte{1})
}

func one(flag bool) int {
	if flag {
		return 1
	}
	return 0
}

// slotsOf sizes a fixed-width column for its rows, keeping what it holds, and returns the slots.
func slotsOf[T vector.Fixed](c *vector.Column) []T {
	c.Data = grow.Resize(c.Data, c.Len*vector.Width(c.Type.Kind))
	return vector.Values[T](c)
}

// makeRoom prepares for n bytes that a file promises, as far as a promise can be trusted.
func makeRoom(b []byte, n int) []byte { return slices.Grow(b, min(n, DefaultBatchBytes)) }

// spread moves the first count values of slots to the rows that are not null.
// The others get any value: nulls fall at random, so a branch on them would be guessed wrong.
func spread[T vector.Fixed](slots []T, nulls []bool, count int) {
	for row, last := len(nulls)-1, count-1; row > last && last >= 0; row-- {
		slots[row] = slots[last]
		last += one(nulls[row]) - 1
	}
}

// spreadValues is spread for a fixed-width column whose first count slots are filled.
func spreadValues(c *vector.Column, count int) {
	switch vector.Width(c.Type.Kind) {
	case 1:
		spread(slotsOf[int8](c), c.Nulls, count)
	case 2:
		spread(slotsOf[int16](c), c.Nulls, count)
	case 4:
		spread(slotsOf[int32](c), c.Nulls, count)
	case 8:
		spread(slotsOf[int64](c), c.Nulls, count)
	default:
		spread(slotsOf[decimal128.Num](c), c.Nulls, count)
	}
}
