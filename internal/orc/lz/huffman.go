package lz

import (
	"math/bits"

	"orcfan/internal/grow"
)

// maxCodeBits is one less than DEFLATE allows, so that four codes fit in a word.
const maxCodeBits = 14

// A code is the bits of a symbol, ready to be written.
type code struct {
	bits   uint32
	total  uint8 // length, and the extra bits that a token adds
	length uint8
}

// A codeTable holds the code for each symbol of a token.
type codeTable [symbolSlots]code

// A huffman is a prefix code for up to literalCodes symbols.
type huffman struct {
	used      []uint16 // the symbols that have a code, in order
	lengths   [1 << symbolBits]uint8
	perLength [16]int

	// Scratch space.
	leaves  [1 << symbolBits]uint32 // a count, and below it the symbol
	weights [1 << symbolBits]uint32 // of the inner nodes, in the order they are made
	parents [1 << symbolBits]uint16 // of the inner nodes
}

const symbolBits = 9

func huffmanOf(lengths []uint8) *huffman {
	h := new(huffman)
	for symbol, length := range lengths {
		h.used, h.lengths[symbol] = append(h.used, uint16(symbol)), length
		h.perLength[length]++
	}
	return h
}

// listed returns the lengths up to the last symbol that has a code.
func (h *huffman) listed() []uint8 { return h.lengths[:h.used[len(h.used)-1]+1] }

// build finds the length of each symbol's code, and returns the bits that all the counted symbols take.
func (h *huffman) build(counts []uint32, limit int) int {
	used, n := grow.Resize(h.used[:0], len(counts)), uint32(0)
	for symbol, count := range counts {
		used[n], n = uint16(symbol), n+-count>>31
	}
	// Some readers refuse a code that leaves bit patterns unused, as one of a single symbol does.
	if h.used = used[:n]; n < 2 {
		h.used = append(used[:0], 0, max(used[0]*uint16(n), 1))
	}
	leaves := h.sortLeaves(counts)
	h.countLengths(len(leaves), limit)
	clear(h.lengths[:len(counts)])
	size := 0
	for length := limit; length > 0; length-- {
		for _, leaf := range leaves[:h.perLength[length]] {
			h.lengths[leaf%(1<<symbolBits)] = uint8(length)
			size += length * int(leaf>>symbolBits)
		}
		leaves = leaves[h.perLength[length]:]
	}
	return size
}

// sortLeaves lists the used symbols, the rarest first.
func (h *huffman) sortLeaves(counts []uint32) []uint32 {
	n, union := len(h.used), uint32(0)
	for i, symbol := range h.used {
		h.leaves[i] = counts[symbol]<<symbolBits | uint32(symbol)
		union |= counts[symbol]
	}
	if n <= 20 {
		// A leaf's place is the count of lesser ones, which takes no branch to find.
		for _, leaf := range h.leaves[:n] {
			place := uint32(0)
			for _, other := range h.leaves[:n] {
				place += (other - leaf) >> 31
			}
			h.weights[place] = leaf
		}
		return h.leaves[:copy(h.leaves[:], h.weights[:n])]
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

// countLengths builds the tree of n sorted leaves, and counts the codes of each length.
func (h *huffman) countLengths(n, limit int) {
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
	depths, perLength := &h.weights, &h.perLength
	depths[n-2], *perLength = 0, [16]int{1: 2}
	for node := n - 3; node >= 0; node-- {
		depths[node] = depths[h.parents[node]] + 1
		length := min(int(depths[node]), limit-1)
		for perLength[length] == 0 {
			length--
		}
		perLength[length]--
		perLength[length+1] += 2
	}
}

// assignCodes gives the used symbols their canonical codes, with the bits in the order they are written.
func (h *huffman) assignCodes(codes []code) {
	var next [16]uint16 // aligned to the left
	for length := 1; length < 15; length++ {
		next[length+1] = next[length] + uint16(h.perLength[length])<<(16-length)
	}
	for _, symbol := range h.used {
		length := h.lengths[symbol] % 16
		codes[symbol] = code{bits: uint32(bits.Reverse16(next[length])), length: length, total: length}
		next[length] += uint16(uint32(1<<16) >> length)
	}
}
