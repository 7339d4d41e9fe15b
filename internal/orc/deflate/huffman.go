package deflate

import (
	"math/bits"
	"slices"
)

// maxCodeBits is one less than the format allows, so that four codes fit in a word.
const maxCodeBits = 14

// A code is the bits of a symbol, ready to be written.
type code struct {
	bits   uint32
	total  uint8 // length, and the extra bits that a token adds
	length uint8
}

// A huffman finds the lengths of codes. It holds only scratch space.
type huffman struct {
	leaves  [512]uint32 // a count, and below it the symbol
	weights [512]uint32 // of the inner nodes, in the order they are made
	parents [512]uint16 // of the inner nodes
}

const symbolBits = 9

// findLengths sets the length of each symbol's code, and returns the bits that all of them take.
func (h *huffman) findLengths(lengths []uint8, counts []uint32, limit int) int {
	clear(lengths)
	leaves := h.sortLeaves(counts)
	if len(leaves) < 2 {
		// Some readers refuse a code that has unused bit patterns.
		symbol := uint32(0)
		if len(leaves) == 1 {
			symbol = leaves[0] % (1 << symbolBits)
		}
		lengths[symbol], lengths[max(symbol, 1)-min(symbol, 1)] = 1, 1
		return int(counts[symbol])
	}
	size, perLength := 0, h.countLengths(len(leaves), limit)
	for length := limit; length > 0; length-- {
		for _, leaf := range leaves[:perLength[length]] {
			lengths[leaf%(1<<symbolBits)] = uint8(length)
			size += length * int(leaf>>symbolBits)
		}
		leaves = leaves[perLength[length]:]
	}
	return size
}

// sortLeaves lists the symbols that occur, the rarest first.
func (h *huffman) sortLeaves(counts []uint32) []uint32 {
	n, union := uint(0), uint32(0)
	for symbol, count := range counts {
		h.leaves[n%512] = count<<symbolBits | uint32(symbol)
		n, union = n+uint(-count>>31), union|count
	}
	if n <= 24 {
		slices.Sort(h.leaves[:n])
		return h.leaves[:n]
	}
	const digitBits = 6
	from, to := h.leaves[:n], h.weights[:n]
	for shift := uint(symbolBits); union != 0; shift, union = shift+digitBits, union>>digitBits {
		var places [1 << digitBits]uint16
		for _, leaf := range from {
			places[leaf>>(shift&31)%(1<<digitBits)]++
		}
		sum := uint16(0)
		for digit, count := range &places {
			places[digit], sum = sum, sum+count
		}
		for _, leaf := range from {
			place := &places[leaf>>(shift&31)%(1<<digitBits)]
			to[*place] = leaf
			*place++
		}
		from, to = to, from
	}
	return h.leaves[:copy(h.leaves[:], from)]
}

// countLengths builds the tree of n sorted leaves, and returns how many codes have each length.
func (h *huffman) countLengths(n, limit int) (perLength [16]int) {
	// Leaves and inner nodes both come in order of weight, so the lightest heads one of the two.
	const never = 1<<(32-symbolBits) - 1
	h.leaves[n] = never << symbolBits
	var leaf, inner uint
	for node := range uint(n - 1) {
		h.weights[node%512] = never
		var weight uint32
		for range 2 {
			a, b := h.leaves[leaf%512]>>symbolBits, h.weights[inner%512]
			h.parents[inner%512] = uint16(node) // set again unless it is taken now
			takeInner := uint((b - a) >> 31)
			weight, inner, leaf = weight+min(a, b), inner+takeInner, leaf+1-takeInner
		}
		h.weights[node%512] = weight
	}

	// Going down from the root, each inner node turns one code into two longer ones.
	// One that lies too deep splits the longest code that still has room instead.
	depths := &h.weights
	depths[n-2], perLength[1] = 0, 2
	for node := n - 3; node >= 0; node-- {
		depths[node] = depths[h.parents[node]] + 1
		length := min(int(depths[node]), limit-1)
		for perLength[length] == 0 {
			length--
		}
		perLength[length]--
		perLength[length+1] += 2
	}
	return perLength
}

// assignCodes gives symbols their canonical codes, with the bits in the order they are written.
func assignCodes(codes []code, lengths []uint8) {
	var perLength, next [16]uint16
	for _, length := range lengths {
		perLength[length%16]++
	}
	for length := 1; length < 15; length++ {
		next[length+1] = next[length] + perLength[length]<<(16-length)
	}
	for symbol, length := range lengths {
		codes[symbol] = code{bits: uint32(bits.Reverse16(next[length%16])), length: length, total: length}
		next[length%16] += uint16(uint32(1<<16) >> (length % 16))
	}
}
