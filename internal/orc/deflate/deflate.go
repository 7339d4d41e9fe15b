// Package deflate is a raw DEFLATE (RFC 1951) encoder for ORC's chunks.
//
// A general encoder spends the same effort on every byte. The streams of an ORC
// file differ too much for that: text is full of repeats, packed numbers have
// none but may be skewed, and hashes are neither. So this one probes each
// stretch of its input, and then searches it for matches, only gives it Huffman
// codes, or stores it. It has the whole input at hand, so it needs no window of
// its own, and what it sets up is in proportion to the input.
package deflate

import "math/bits"

const (
	// tinySize is the input below which no code of its own can pay for its description.
	tinySize = 96
	// probeSize is how many bytes are searched to learn whether a search pays.
	probeSize = 4 << 10
	// plainSize is how many bytes go without a search before the next probe.
	plainSize = maxStored
	// blockTokens is about how many tokens share one set of codes.
	blockTokens = 24 << 10
	// worthwhile is the inverse of the share of bits that a search must save.
	worthwhile = 32
)

// Content says what kind of bytes an input holds. It steers the search, and is never needed for a right result.
type Content uint8

// The kinds of content. The value of each is the bits that some bytes must take
// as literals before a match is tried for them.
const (
	// Text is anything in which a short match tends to stand in the way of a longer one.
	Text Content = 27
	// Integers repeat as a whole, and their neighbours seldom do.
	Integers Content = 21
)

// Encoder compresses one buffer at a time. The zero value is ready. The output
// depends on the input alone, and is the same on every processor.
type Encoder struct {
	matcher matcher
	block   blockWriter
	tokens  []token
}

// Append appends src as one complete DEFLATE stream.
func (e *Encoder) Append(dst, src []byte, content Content) []byte {
	e.block.start(dst)
	e.matcher.reset(len(src))
	if len(src) < tinySize {
		e.matcher.setShortest(minMatch)
		e.tokens, _ = e.matcher.search(e.tokens[:0], src, 0, len(src))
		e.block.writeTiny(src, e.tokens)
		return e.block.finish()
	}
	// In a short input the distances are short, and so matches cost less.
	matchBits := int(content) - max(0, bits.Len(window/4)-bits.Len(uint(len(src))))
	for at := 0; at < len(src); {
		at = e.appendBlock(src, at, matchBits)
	}
	return e.block.finish()
}

// appendBlock compresses some of src from start on, and returns where it stopped.
func (e *Encoder) appendBlock(src []byte, start, matchBits int) int {
	var bytes byteCounts
	var symbols tokenCounts
	probe := src[start:min(len(src), start+probeSize)]
	bytes.add(probe)
	plain := entropy(bytes[:])
	e.matcher.setShortest((matchBits*len(probe) + plain/2) / max(plain, 1))

	at, counts := start, &e.block.counts
	search := func(size int) {
		from := len(e.tokens)
		e.tokens, at = e.matcher.search(e.tokens, src, at, min(len(src), at+size))
		symbols.add(e.tokens[from:])
	}
	e.tokens = e.tokens[:0]
	search(probeSize)
	counts.fromTokens(&symbols)

	// Chance repeats grow more common until the window is full, and the probe has seen few of them.
	reach := min(len(src)-start, window)
	if gain := plain - counts.cost; gain*reach*worthwhile <= plain*len(probe) && (gain <= 0 || at < len(src)) {
		end := min(len(src), start+plainSize)
		if plain > 8*(len(probe)-len(probe)/64) {
			e.block.writeStored(src[start:end], end == len(src))
			return end
		}
		bytes.add(src[start+len(probe) : end])
		e.block.writeBytes(src[start:end], &bytes, end == len(src))
		return end
	}
	if at < len(src) {
		for at < len(src) && len(e.tokens) < blockTokens {
			search(window)
		}
		counts.fromTokens(&symbols)
	}
	e.block.writeTokens(src[start:at], e.tokens, at == len(src))
	return at
}
