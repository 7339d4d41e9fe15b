// Package deflate compresses ORC chunks.
package deflate

import (
	"bytes"
	"math"

	"github.com/klauspost/compress/flate"
)

// Encoder compresses one buffer at a time.
type Encoder struct {
	w   *flate.Writer
	out bytes.Buffer
}

// Append appends src, compressed.
func (e *Encoder) Append(dst, src []byte) []byte {
	if e.w == nil {
		e.w, _ = flate.NewWriter(nil, 3)
	}
	e.out.Reset()
	e.w.Reset(&e.out)
	e.w.Write(src)
	e.w.Close()
	return append(dst, e.out.Bytes()...)
}

// Entropy returns the bits that Huffman codes alone need for src.
func Entropy(src []byte) int {
	var counts [256]int
	for _, b := range src {
		counts[b]++
	}
	bits := 0.0
	for _, n := range counts {
		if n > 0 {
			bits += float64(n) * max(1, math.Log2(float64(len(src))/float64(n)))
		}
	}
	return int(bits)
}
