package value

import (
	"encoding/binary"
	"unsafe"
)

// Kernels treat eight bytes of text as one word, with the first in its low byte.
const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
)

var powersOfTen = func() (p [20]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1] * 10
	}
	return p
}()

func byteAt(text unsafe.Pointer, at int) byte { return *(*byte)(unsafe.Add(text, at)) }

func wordAt(text unsafe.Pointer, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, at))[:])
}

// digitsAt returns the values of 1 to 8 digits, with zeros before them.
func digitsAt(text unsafe.Pointer, at, n int) uint64 {
	return (wordAt(text, at) ^ zeros) << (uint(-8*n) & 63)
}

// notDigits sets the high bit of the first byte that is over 9, and maybe of later ones.
func notDigits(digits uint64) uint64 { return (digits + 0x76*eachByte | digits) & (0x80 * eachByte) }

// pairs leaves in each byte the two-digit number that starts there.
func pairs(digits uint64) uint64 { return digits*10 + digits>>8 }

// join returns the number that eight digits spell.
func join(digits uint64) uint64 {
	fours := (pairs(digits) & 0x00ff00ff00ff00ff * (100<<16 + 1)) >> 16
	return (fours & 0x0000ffff0000ffff * (10000<<32 + 1)) >> 32
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
