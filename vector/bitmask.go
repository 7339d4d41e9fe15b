package vector

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Unset returns a bit, lowest first, for each of the first 64 flags that is false.
func Unset(flags []bool) uint64 {
	if len(flags) < 64 {
		var padded [64]bool
		n := copy(padded[:], flags)
		return Unset(padded[:]) & (1<<n - 1)
	}
	raw := (*[64]byte)(unsafe.Pointer(&flags[0]))
	eight := func(at int) uint64 { return eightBits(raw[at:]) << at }
	return ^(eight(0) | eight(8) | eight(16) | eight(24) | eight(32) | eight(40) | eight(48) | eight(56))
}

// eightBits returns a bit for each of eight flags. The product gathers them in its highest byte.
func eightBits(flags []byte) uint64 {
	return binary.LittleEndian.Uint64(flags) * 0x0102040810204080 >> 56
}

// ListUnset lists the places of the flags that are false, counted from first. Room is at least as long as flags.
func ListUnset(room []int32, flags []bool, first int) []int32 {
	const pair = 1<<32 | 1
	raw, n := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags)), 0
	for ; len(raw) >= 8; raw, first = raw[8:], first+8 {
		set := uint8(eightBits(raw))
		out, places, base := (*[4]uint64)(unsafe.Pointer((*[8]int32)(room[n:]))), &unsetPlaces[set], uint64(first)*pair
		out[0], out[1], out[2], out[3] = places[0]+base, places[1]+base, places[2]+base, places[3]+base
		n += bits.OnesCount8(^set)
	}
	for i, flag := range raw {
		room[n] = int32(first + i)
		n += int(flag ^ 1)
	}
	return room[:n]
}

// unsetPlaces has the places of each byte's zero bits, two to a word.
var unsetPlaces = func() (table [256][4]uint64) {
	for set := range table {
		for n, unset := 0, ^uint8(set); unset != 0; n, unset = n+1, unset&(unset-1) {
			table[set][n/2] |= uint64(bits.TrailingZeros8(unset)) << (n % 2 * 32)
		}
	}
	return table
}()
