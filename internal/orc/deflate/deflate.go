// Package deflate is a raw DEFLATE (RFC 1951) encoder for ORC's chunks.
//
// A general encoder spends the same effort on every byte. The streams of an ORC
// file differ too much for that: text is full of repeats, packed numbers have
// none but may be skewed, and hashes are neither. So this one probes each
// stretch of its input, and then searches it for matches, only gives it Huffman
// codes, or stores it. It has the whole input at hand, so it needs no window of
// its own, and what it sets up is in proportion to the input.
package deflate

const (
	// After probeSize bytes, the search goes on only if it has found something.
	// Matches grow more common until the window is full, so this bar is low.
	probeSize = 4 << 10
	// searchSize is how many bytes are searched between two looks at the gain.
	searchSize = 32 << 10
	// plainSize is how many bytes go without a search before the next probe.
	plainSize = maxStored
	// blockTokens is about how many tokens share one set of codes.
	blockTokens = 24 << 10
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
	for at := 0; ; {
		if at = e.appendBlock(src, at, content); at == len(src) {
			return e.block.finish()
		}
	}
}

// appendBlock compresses some of src from start on, and returns where it stopped.
func (e *Encoder) appendBlock(src []byte, start int, content Content) int {
	var bytes byteCounts
	var symbols tokenCounts
	probed := min(len(src), start+probeSize)
	bytes.add(src[start:probed])
	plain := entropy(bytes[:])
	e.matcher.setShortest((int(content)*(probed-start) + plain/2) / max(plain, 1))

	at := start
	search := func(end int) {
		from := len(e.tokens)
		e.tokens, at = e.matcher.search(e.tokens, src, at, end)
		symbols.add(e.tokens[from:])
	}
	e.tokens = e.tokens[:0]
	search(probed)
	if matched := symbols.cost(); matched >= plain-plain/256 {
		end := min(len(src), start+plainSize)
		if plain > (probed-start)*8*63/64 {
			e.block.writeStored(src[start:end], end == len(src))
			return end
		}
		bytes.add(src[probed:end])
		e.block.writeBytes(src[start:end], &bytes, end == len(src))
		return end
	}
	for at < len(src) && len(e.tokens) < blockTokens {
		search(min(len(src), at+searchSize))
	}
	e.block.writeTokens(src[start:at], e.tokens, &symbols, at == len(src))
	return at
}
