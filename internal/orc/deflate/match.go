package deflate

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const maxTableBits = 14

// A matcher finds repeats greedily, with one candidate for each place.
type matcher struct {
	// table holds the low bits of the last place with each hash. One that has left the
	// window names some other place inside it, and so needs no check but the comparison.
	table      [1 << maxTableBits]uint16
	mask       uint64 // of the bytes that a match must cover, in a little-endian word
	multiplier uint64 // which hashes only those bytes
	shift      uint64

	// The state of a search.
	at      int // the next place to try
	literal int // the first byte that is not yet a token
	tokens  int // how many there are
}

func (m *matcher) reset(size int) {
	tableBits := min(bits.Len(uint(size))+1, maxTableBits)
	clear(m.table[:1<<tableBits])
	m.shift = uint64(64 - tableBits)
}

// setShortest sets the length of the shortest match to look for, within what can be hashed.
func (m *matcher) setShortest(length int) {
	drop := 64 - 8*min(max(length, minMatch), 8)
	m.mask, m.multiplier = ^uint64(0)>>drop, 0x9e3779b97f4a7c15<<drop
}

// search appends the tokens for src from start to end, or to the end of a match that crosses it.
func (m *matcher) search(tokens []token, src []byte, start, end int) ([]token, int) {
	const overhang = 32 // of the last match, and of literals that are copied many at a time
	tokens = slices.Grow(tokens, end-start+overhang)
	m.at, m.literal, m.tokens = max(start, 1), start, len(tokens)
	tokens = tokens[:cap(tokens)]
	findMatches(m, tokens, src, min(end, len(src)-7))
	end = max(end, m.literal)
	return appendLiterals(tokens[:m.tokens], src[m.literal:end]), end
}

func appendLiterals(tokens []token, src []byte) []token {
	for _, b := range src {
		tokens = append(tokens, token(b))
	}
	return tokens
}

// findMatchesGo tries the places before end, of which each has a whole word after it.
func findMatchesGo(m *matcher, tokens []token, src []byte, end int) {
	slot := func(word uint64) *uint16 { return &m.table[word*m.multiplier>>(m.shift&63)%(1<<maxTableBits)] }
	at := m.at
	for at < end {
		word := load(src, at)
		last := slot(word)
		distance := (at-int(*last)-1)&(window-1) + 1
		*last = uint16(at)
		if (load(src, at-distance)^word)&m.mask != 0 {
			at++
			continue
		}
		length := matchLength(src[at:min(len(src), at+maxMatch)], src[at-distance:])
		m.tokens = len(append(appendLiterals(tokens[:m.tokens], src[m.literal:at]), lengthToken(length), distanceToken(distance)))
		// Of the places inside a match, the second and the last are the most use later.
		if at += length; at+7 <= len(src) {
			*slot(load(src, at-length+1)) = uint16(at - length + 1)
			*slot(load(src, at-1)) = uint16(at - 1)
		}
		m.literal = at
	}
	m.at = at
}

func load(src []byte, at int) uint64 { return binary.LittleEndian.Uint64(src[at : at+8]) }

// matchLength counts the bytes that a starts with as b does. It must be the shorter.
func matchLength(a, b []byte) int {
	n := 0
	for ; n+8 <= len(a); n += 8 {
		if difference := load(a, n) ^ load(b, n); difference != 0 {
			return n + bits.TrailingZeros64(difference)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}
