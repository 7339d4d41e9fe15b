package orcwriter

import (
	"unsafe"

	"orcfan/internal/base/dictionary"
	"orcfan/vector"
)

// stepRows is the most rows that a column takes at a time. Scratch space for
// so many stays in the fastest cache.
const stepRows = dictionary.MaxStep

// A selection is up to stepRows rows of a vector, in order. ORC stores nothing
// for a null or for what lies below one, so those rows are left out.
type selection struct {
	from, to int     // bounds all the rows
	rows     []int32 // nil means all of them
}

func (s selection) len() int {
	if s.rows == nil {
		return s.to - s.from
	}
	return len(s.rows)
}

func (s selection) row(i int) int {
	if s.rows == nil {
		return s.from + i
	}
	return int(s.rows[i])
}

// without returns the rows that are not marked. It lists them in room, unless that is all of them.
func (s selection) without(marks []bool, room *[stepRows]int32) selection {
	first := 0
	if s.rows == nil {
		first = s.from
	}
	rows := vector.ListUnset(room[:], marks, first)
	if s.rows != nil {
		for i, place := range rows {
			rows[i] = s.rows[place]
		}
	}
	return selection{s.from, s.to, rows}
}

// gather returns the selected values, in place if they lie together and else in room.
func gather[T any](values []T, s selection, room []T) []T {
	if s.rows == nil {
		return values[s.from:s.to]
	}
	room = room[:len(s.rows)]
	for i, row := range s.rows {
		room[i] = values[row]
	}
	return room
}

// widen is gather for integers of less than 64 bits.
func widen[T int8 | int16 | int32](values []T, s selection, room []int64) []int64 {
	room = room[:s.len()]
	if s.rows == nil {
		for i, v := range values[s.from:][:len(room)] {
			room[i] = int64(v)
		}
	}
	for i, row := range s.rows {
		room[i] = int64(values[row])
	}
	return room
}

// bytesOf returns the memory of values. Every supported processor is little-endian, as ORC's floats are.
func bytesOf[T bool | float32 | float64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}
