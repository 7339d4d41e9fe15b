package lz

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
)

var zstdReader, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))

// formats pairs each format with a decoder that others wrote.
var formats = []struct {
	name     string
	compress func(*Encoder, []byte, []byte, Content) []byte
	expand   func([]byte) ([]byte, error)
}{
	{"deflate", (*Encoder).AppendDeflate, func(b []byte) ([]byte, error) {
		rest := bytes.NewReader(b)
		out, err := io.ReadAll(flate.NewReader(rest))
		if err == nil && rest.Len() > 0 {
			err = fmt.Errorf("%d bytes follow the stream", rest.Len())
		}
		return out, err
	}},
	{"zstd", (*Encoder).AppendZstd, func(b []byte) ([]byte, error) { return zstdReader.DecodeAll(b, nil) }},
}

// A shape appends some bytes of one kind.
type shape func(r *rand.Rand, dst []byte, n int) []byte

func byByte(next func(r *rand.Rand, parameter int) int) shape {
	return func(r *rand.Rand, dst []byte, n int) []byte {
		parameter := 1 + r.IntN(256)
		for range n {
			dst = append(dst, byte(next(r, parameter)))
		}
		return dst
	}
}

var shapes = map[string]shape{
	"noise":    byByte(func(r *rand.Rand, _ int) int { return r.Int() }),
	"constant": byByte(func(_ *rand.Rand, b int) int { return b }),
	"hex":      byByte(func(r *rand.Rand, _ int) int { return int("0123456789abcdef"[r.IntN(16)]) }),
	"alphabet": byByte(func(r *rand.Rand, size int) int { return r.IntN(size) }),
	// Halving odds make the deepest trees.
	"skewed": byByte(func(r *rand.Rand, first int) int { return first + int(r.ExpFloat64()*1.5) }),
	"words": func(r *rand.Rand, dst []byte, n int) []byte {
		pick, end := rand.NewZipf(r, 1.1, 2, 5000), len(dst)+n
		for len(dst) < end {
			word := pick.Uint64() * 0x9e3779b97f4a7c15
			for range 2 + word>>61 {
				dst, word = append(dst, 'a'+byte(word%26)), word/26
			}
			dst = append(dst, ' ')
		}
		return dst[:end]
	},
	"doubles": func(r *rand.Rand, dst []byte, n int) []byte {
		end, spread, value := len(dst)+n, float64(int(1)<<r.IntN(20)), 0.0
		for repeats := r.IntN(4); len(dst) < end; {
			if r.IntN(1<<repeats) == 0 {
				value = value*float64(n%2) + math.Round(r.NormFloat64()*spread)/100
			}
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
		}
		return dst[:end]
	},
	"copies": func(r *rand.Rand, dst []byte, n int) []byte {
		end := len(dst) + n
		for dst = append(dst, 1); len(dst) < end; {
			for range r.IntN(3) * r.IntN(12) {
				dst = append(dst, byte(r.Int()))
			}
			distance := 1 + r.IntN(min(len(dst), 1<<r.IntN(18)))
			for range r.IntN(1 << r.IntN(10)) {
				dst = append(dst, dst[len(dst)-distance])
			}
		}
		return dst[:end]
	},
}

var shapeNames = []string{"noise", "constant", "hex", "alphabet", "skewed", "words", "doubles", "copies"}

func contentOf(shape string) Content {
	if shape == "doubles" {
		return Doubles
	}
	return Text
}

// mixture returns stretches of random shapes, with sizes of every magnitude.
func mixture(seed uint64) []byte {
	r := rand.New(rand.NewPCG(seed, 1))
	var src []byte
	for range 1 + r.IntN(3) {
		src = shapes[shapeNames[r.IntN(len(shapeNames))]](r, src, r.IntN(2<<r.IntN(18)))
	}
	return src
}

func checkRoundTrip(t *testing.T, e *Encoder, src []byte, content Content) {
	t.Helper()
	const prefix = "kept"
	for _, f := range formats {
		packed := f.compress(e, []byte(prefix), src, content)
		got, err := f.expand(packed[len(prefix):])
		if err != nil || !bytes.Equal(got, src) || string(packed[:len(prefix)]) != prefix {
			t.Fatalf("%s: %d bytes came back as %d others, error %v", f.name, len(src), len(got), err)
		}
		if most := len(prefix) + len(src) + len(src)/500 + 16; len(packed) > most {
			t.Fatalf("%s: %d bytes grew to %d", f.name, len(src), len(packed))
		}
		if fresh := f.compress(new(Encoder), []byte(prefix), src, content); !bytes.Equal(fresh, packed) {
			t.Fatalf("%s: the output for %d bytes depends on what came before", f.name, len(src))
		}
	}
}

func TestMixturesComeBack(t *testing.T) {
	var e Encoder
	for seed := range uint64(250) {
		checkRoundTrip(t, &e, mixture(seed), Content(seed%3))
	}
}

func TestSizesAtTheEdgesComeBack(t *testing.T) {
	var e Encoder
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range shapeNames {
		src := shapes[name](r, nil, 2*blockSize+2)
		for _, edge := range []int{1, 32, tinySize, 256, 1 << 10, probeSize, 1 << 14, maxStored, 256 + 1<<16, blockSize, 2 * blockSize} {
			for size := edge - 1; size <= edge+1; size++ {
				checkRoundTrip(t, &e, src[:size], contentOf(name))
			}
		}
	}
}

func TestNoLargerThanAGeneralEncoder(t *testing.T) {
	var e Encoder
	for _, name := range shapeNames {
		src := shapes[name](rand.New(rand.NewPCG(3, 4)), nil, 2*blockSize)
		var general bytes.Buffer
		w, _ := flate.NewWriter(&general, flate.BestSpeed)
		w.Write(src)
		w.Close()
		for _, f := range formats {
			if got := len(f.compress(&e, nil, src, contentOf(name))); got > general.Len()*105/100+64 {
				t.Errorf("%s of %s takes %d bytes, and compress/flate %d", f.name, name, got, general.Len())
			}
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for seed := range uint64(20) {
		src := mixture(seed)
		f.Add(src[:min(len(src), 2000)], seed, uint8(seed))
	}
	var e Encoder
	f.Fuzz(func(t *testing.T, data []byte, seed uint64, mode uint8) {
		if mode%8 == 0 { // the fuzzer's own inputs stay too short for a second block
			data = append(append(mixture(seed), data...), data...)
		}
		checkRoundTrip(t, &e, data, Content(mode>>3%3))
	})
}

func BenchmarkCompress(b *testing.B) {
	for _, f := range formats {
		for _, name := range []string{"noise", "hex", "words", "doubles"} {
			for _, size := range []int{512, 256 << 10} {
				b.Run(fmt.Sprint(f.name, "/", name, "/", size), func(b *testing.B) {
					src := shapes[name](rand.New(rand.NewPCG(3, 4)), nil, size)
					var e Encoder
					dst := f.compress(&e, nil, src, contentOf(name))
					b.SetBytes(int64(size))
					b.ReportAllocs()
					for b.Loop() {
						dst = f.compress(&e, dst[:0], src, contentOf(name))
					}
					b.ReportMetric(float64(len(dst))/float64(size), "ratio")
				})
			}
		}
	}
}
