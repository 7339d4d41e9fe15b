package deflate

import (
	"encoding/binary"
	"math"
)

// byteCounts is how often each byte occurs.
type byteCounts [256]uint32

func (c *byteCounts) add(src []byte) {
	if len(src) >= 1024 {
		// With one table, each count of a common byte would wait for the one before.
		var more [3]byteCounts
		for ; len(src) >= 8; src = src[8:] {
			low, high := binary.LittleEndian.Uint32(src), binary.LittleEndian.Uint32(src[4:])
			c[byte(low)]++
			more[0][byte(low>>8)]++
			more[1][byte(low>>16)]++
			more[2][low>>24]++
			c[byte(high)]++
			more[0][byte(high>>8)]++
			more[1][byte(high>>16)]++
			more[2][high>>24]++
		}
		for b := range c {
			c[b] += more[0][b] + more[1][b] + more[2][b]
		}
	}
	for _, b := range src {
		c[b]++
	}
}

// tokenCounts is how often each symbol occurs.
type tokenCounts [symbolSlots]uint32

func (c *tokenCounts) add(tokens []token) {
	for ; len(tokens) >= 4; tokens = tokens[4:] {
		c[tokens[0]%symbolSlots]++
		c[tokens[1]%symbolSlots]++
		c[tokens[2]%symbolSlots]++
		c[tokens[3]%symbolSlots]++
	}
	for _, t := range tokens {
		c[t%symbolSlots]++
	}
}

// codeCounts is how often each code of a block's two alphabets occurs.
type codeCounts struct {
	literals  [literalCodes]uint32
	distances [distanceCodes]uint32
	extraBits int
}

func (c *codeCounts) fromTokens(symbols *tokenCounts) {
	*c = codeCounts{distances: [distanceCodes]uint32(symbols[firstDistance:])}
	copy(c.literals[:], symbols[:firstLength])
	left := uint32(0)
	for code, n := range c.distances {
		c.extraBits += int(n) * distanceExtraBits(code)
		left += n
	}
	for length := 0; left > 0; length++ {
		n := symbols[firstLength+length]
		c.literals[lengthCodes[length].code] += n
		c.extraBits += int(n) * int(lengthCodes[length].extraBits)
		left -= n
	}
}

func (c *tokenCounts) cost() int {
	var codes codeCounts
	codes.fromTokens(c)
	return codes.cost()
}

// Entropy estimates the bits that src takes with Huffman codes alone, their description aside.
func Entropy(src []byte) int {
	var counts byteCounts
	counts.add(src)
	return entropy(counts[:])
}

// entropy estimates the bits that symbols take, of which none can have less than one.
func entropy(counts []uint32) int {
	var total, most uint32
	var sum int
	for _, n := range counts {
		total, most, sum = total+n, max(most, n), sum+int(n)*log2(n)
	}
	if 2*most > total {
		return int(total) + (int(total-most)*log2(total-most)+int(most)*log2(most)-sum)>>logFraction
	}
	return (int(total)*log2(total) - sum) >> logFraction
}

// logFraction is the count of bits after the point in a logarithm.
const logFraction = 12

// log2 takes the whole part from a float's exponent, and looks up the fraction.
func log2(n uint32) int {
	f := math.Float32bits(float32(n))
	return (int(f>>23)-127)<<logFraction + int(logFractions[byte(f>>15)])
}

var logFractions = func() (fractions [256]uint16) {
	for i := range fractions {
		fractions[i] = uint16(math.Round(math.Log2(1+float64(i)/256) * (1 << logFraction)))
	}
	return fractions
}()
