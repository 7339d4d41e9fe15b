package deflate

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The types of block.
const (
	storedBlock = iota
	fixedBlock
	dynamicBlock
)

// A blockWriter writes each block in the shortest of the three types.
type blockWriter struct {
	bitWriter
	huffman huffman
	counts  codeCounts
	lengths codeLengths
	header  header
	codes   [symbolSlots]code // by a token's symbol
	end     code
}

// codeLengths are those of the literal codes, then those of the distance codes.
type codeLengths [literalCodes + 2 + distanceCodes]uint8

func (l *codeLengths) literals() []uint8  { return l[:literalCodes+2] } // the fixed code has two that never occur
func (l *codeLengths) distances() []uint8 { return l[literalCodes+2:] }

var fixedLengths = codeLengths(slices.Concat(bytes.Repeat([]byte{8}, 144), bytes.Repeat([]byte{9}, 112),
	bytes.Repeat([]byte{7}, 24), bytes.Repeat([]byte{8}, 8), bytes.Repeat([]byte{5}, distanceCodes)))

func (w *blockWriter) writeType(kind uint32, last bool) {
	if kind <<= 1; last {
		kind |= 1
	}
	w.write(kind, 3)
}

func (w *blockWriter) writeStored(src []byte, last bool) {
	for {
		n := min(len(src), maxStored)
		w.reserve(0)
		w.writeType(storedBlock, last && n == len(src))
		w.start(append(binary.LittleEndian.AppendUint32(w.finish(), uint32(n)|^uint32(n)<<16), src[:n]...))
		if src = src[n:]; len(src) == 0 {
			return
		}
	}
}

// writeBytes writes a block without matches.
func (w *blockWriter) writeBytes(src []byte, counts *byteCounts, last bool) {
	w.counts = codeCounts{}
	copy(w.counts.literals[:], counts[:])
	if w.begin(src, last) {
		encodeBytes(&w.bitWriter, src, &w.codes)
		w.write(w.end.bits, w.end.length)
	}
}

// writeTokens writes a block of the tokens that src has become.
func (w *blockWriter) writeTokens(src []byte, tokens []token, counts *tokenCounts, last bool) {
	w.counts.fromTokens(counts)
	if !w.begin(src, last) {
		return
	}
	literals := [literalCodes]code(w.codes[:])
	for n, l := range &lengthCodes {
		c := literals[l.code]
		length := c.length + uint8(l.extraBits)
		w.codes[firstLength+n] = code{bits: c.bits | uint32(n&(1<<(l.extraBits&7)-1))<<(c.length&15), length: length, total: length}
	}
	distances := w.codes[firstDistance:][:distanceCodes]
	assignCodes(distances, w.lengths.distances())
	for i := range distances {
		distances[i].total += uint8(distanceExtraBits(i))
	}
	encodeTokens(&w.bitWriter, tokens, &w.codes)
	w.write(w.end.bits, w.end.length)
}

// begin writes the head of a block and sets the literal codes. If codes would not
// make src shorter, it stores all of src instead and reports false.
func (w *blockWriter) begin(src []byte, last bool) bool {
	c := &w.counts
	c.literals[endOfBlock] = 1
	size, kind := c.extraBits, uint32(fixedBlock)
	for i, n := range &c.literals {
		size += int(n) * int(fixedLengths[i])
	}
	for _, n := range &c.distances {
		size += int(n) * 5
	}
	// Finding the codes takes longer than all else in a small block, so it must promise a gain.
	stored := 8 * len(src)
	if guess := c.cost() + c.headerGuess(); guess < min(size, stored-stored/64) {
		dynamic := c.extraBits + w.huffman.findLengths(w.lengths.literals(), c.literals[:], maxCodeBits) +
			w.huffman.findLengths(w.lengths.distances(), c.distances[:], maxCodeBits) + w.header.plan(&w.lengths, &w.huffman)
		if dynamic < size {
			size, kind = dynamic, dynamicBlock
		}
	}
	if size >= stored {
		w.writeStored(src, last)
		return false
	}
	w.reserve(size)
	w.writeType(kind, last)
	if kind == dynamicBlock {
		w.header.writeTo(&w.bitWriter, &w.codes)
	} else {
		w.lengths = fixedLengths
	}
	assignCodes(w.codes[:], w.lengths.literals())
	w.end = w.codes[endOfBlock]
	return true
}

// headerGuess returns about the least bits that the description of the codes takes.
func (c *codeCounts) headerGuess() int {
	used := 0
	for _, n := range &c.literals {
		used += int(-n >> 31)
	}
	return 80 + min(4*used, 200+used/2)
}

func (c *codeCounts) cost() int {
	return entropy(c.literals[:]) + entropy(c.distances[:]) + c.extraBits
}
