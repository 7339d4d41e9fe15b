package lz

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

// highBit returns the place of the highest bit of n, which is not 0 and is below 1<<24.
// On some processors a float's exponent comes quicker than a scan of the bits.
func highBit(n uint32) int { return int(math.Float32bits(float32(n))>>23) - 127 }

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
