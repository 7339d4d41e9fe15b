package deflate

import (
	"encoding/binary"
	"math"
	"slices"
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
	lengths   int // no length token lies past so many
	extraBits int
	cost      int // an estimate of all the bits, the description of the codes aside
}

func (c *codeCounts) fromBytes(bytes *byteCounts) {
	*c = codeCounts{cost: entropy(bytes[:])}
	copy(c.literals[:], bytes[:])
}

func (c *codeCounts) fromTokens(symbols *tokenCounts) {
	*c = codeCounts{distances: [distanceCodes]uint32(symbols[firstDistance:])}
	copy(c.literals[:], symbols[:firstLength])
	matches := uint32(0)
	for code, n := range &c.distances {
		c.extraBits += int(n) * distanceExtraBits(code)
		matches += n
	}
	for ; matches > 0; c.lengths++ {
		n, l := symbols[firstLength+c.lengths], lengthCodes[c.lengths]
		c.literals[l.code] += n
		c.extraBits += int(n) * int(l.extraBits)
		matches -= n
	}
	c.cost = entropy(c.literals[:]) + entropy(c.distances[:]) + c.extraBits
}

// Entropy estimates the bits that src takes with Huffman codes alone, their description aside.
func Entropy(src []byte) int {
	var counts byteCounts
	counts.add(src)
	return entropy(counts[:])
}

// entropy estimates the bits that symbols take, of which none can have less than one.
func entropy(counts []uint32) int {
	var total, union uint32
	for _, n := range counts {
		total, union = total+n, union|n
	}
	sum := 0
	if union < uint32(len(smallWeights)) {
		for _, n := range counts {
			sum += int(smallWeights[n%uint32(len(smallWeights))])
		}
	} else {
		for _, n := range counts {
			sum += weight(n)
		}
	}
	if 2*union > total {
		if most := slices.Max(counts); 2*most > total {
			return int(total) + (weight(total-most)+weight(most)-sum)>>logFraction
		}
	}
	return (weight(total) - sum) >> logFraction
}

// logFraction is the count of bits after the point in a weight.
const logFraction = 10

// weight returns n times its logarithm, whose whole part is a float's exponent.
func weight(n uint32) int {
	f := math.Float32bits(float32(n))
	return int(n) * ((int(f>>23)-127)<<logFraction + int(logFractions[byte(f>>15)]))
}

var logFractions = func() (fractions [256]uint16) {
	for i := range fractions {
		fractions[i] = uint16(math.Round(math.Log2(1+float64(i)/256) * (1 << logFraction)))
	}
	return fractions
}()

var smallWeights = func() (weights [2048]uint32) {
	for n := range weights {
		weights[n] = uint32(weight(uint32(n)))
	}
	return weights
}()
