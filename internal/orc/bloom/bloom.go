// Package bloom builds the bloom filters of ORC's index, with the hashes that its readers expect.
package bloom

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Filter is a set of hashes that may claim members it lacks, but never misses one.
type Filter struct {
	// Hashes is how many bits a member sets.
	Hashes int
	Bits   []uint64
}

// Reset empties the filter and sizes it to be wrong at the given rate once it has so many members.
func (f *Filter) Reset(members int, falsePositives float64) {
	perMember := -math.Log(falsePositives) / (math.Ln2 * math.Ln2)
	f.Hashes = max(1, int(math.Round(perMember*math.Ln2)))
	f.Bits = append(f.Bits[:0], make([]uint64, int(perMember*float64(members))/64+1)...)
}

// Add adds the value that has the given hash.
func (f *Filter) Add(hash uint64) {
	size, probe := uint32(64*len(f.Bits)), int32(hash)
	for range f.Hashes {
		probe += int32(hash >> 32)
		bit := uint32(probe^probe>>31) % size
		f.Bits[bit/64] |= 1 << (bit % 64)
	}
}

// HashInt is Thomas Wang's hash, with the signed shifts that Java gives it.
func HashInt(v int64) uint64 {
	v = ^v + v<<21
	v = (v ^ v>>24) * 265
	v = (v ^ v>>14) * 21
	v ^= v >> 28
	return uint64(v + v<<31)
}

// HashFloat hashes a float or a double. Java knows only one NaN.
func HashFloat(v float64) uint64 {
	if math.IsNaN(v) {
		return HashInt(0x7ff8 << 48)
	}
	return HashInt(int64(math.Float64bits(v)))
}

// HashBytes is Hive's own 64-bit Murmur3, which has one lane where the standard one has two.
func HashBytes(b []byte) uint64 {
	const seed = 104729
	scramble := func(word uint64) uint64 { return bits.RotateLeft64(word*0x87c37b91114253d5, 31) * 0x4cf5ad432745937f }
	hash, length := uint64(seed), uint64(len(b))
	for ; len(b) >= 8; b = b[8:] {
		hash = bits.RotateLeft64(hash^scramble(binary.LittleEndian.Uint64(b)), 27)*5 + 0x52dce729
	}
	var tail [8]byte
	copy(tail[:], b)
	hash ^= scramble(binary.LittleEndian.Uint64(tail[:])) ^ length
	hash = (hash ^ hash>>33) * 0xff51afd7ed558ccd
	hash = (hash ^ hash>>33) * 0xc4ceb9fe1a85ec53
	return hash ^ hash>>33
}
