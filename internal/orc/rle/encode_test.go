package rle

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEncodeSpecificationExamples(t *testing.T) {
	var e IntEncoder
	for want, values := range map[string][]int64{
		"0a2710":               slices.Repeat([]int64{10000}, 5),
		"5e035ca1ab1edeadbeef": {23713, 43806, 57005, 48879},
	} {
		if got := hex.EncodeToString(e.Append(nil, values, Style{})); got != want {
			t.Errorf("%v: got %s, want %s", values, got, want)
		}
	}
	if got := hex.EncodeToString(AppendBytes(nil, append(make([]byte, 100), 0x44, 0x45))); got != "6100fe4445" {
		t.Errorf("bytes: got %s", got)
	}
}

// randomInts returns stretches of repeats, steps, slopes and clusters with outliers, at every magnitude.
func randomInts(r *rand.Rand) []int64 {
	upTo := func(bits int) int64 { return int64(r.Uint64() >> (64 - bits)) }
	var values []int64
	for range 1 + r.IntN(4) {
		v, sign := upTo(r.IntN(65))*int64(1-2*r.IntN(2)), int64(1-2*r.IntN(2))
		if r.IntN(8) == 0 {
			v = math.MaxInt64 + int64(r.IntN(2))
		}
		kind, width, wider, rarity := r.IntN(4), r.IntN(1<<r.IntN(7)), r.IntN(65), 2<<r.IntN(9)
		step := upTo(width)
		for range r.IntN(2 << r.IntN(11)) {
			switch {
			case kind == 0:
				v += sign * step
			case kind == 1:
				v += sign * upTo(width)
			case kind == 2 && r.IntN(rarity) == 0:
				values = append(values, v+upTo(wider))
				continue
			default:
				values = append(values, v+upTo(width))
				continue
			}
			values = append(values, v)
		}
	}
	return values
}

func TestIntegersComeBack(t *testing.T) {
	var e IntEncoder
	var d IntDecoder
	forms := map[byte]int{}
	for seed := range uint64(8000) {
		values := randomInts(rand.New(rand.NewPCG(seed, 0)))
		if len(values) == 0 {
			continue
		}
		style := Style{Signed: seed%2 == 0, Aligned: seed%4 < 2}
		encoded := stingySource(e.Append(nil, values, style))
		forms[encoded[0]&0xc0]++
		d.Reset(&encoded, true, style.Signed)
		if got, err := d.Next(len(values)); err != nil || !slices.Equal(got, values) || len(encoded) > 0 {
			t.Fatalf("seed %d: %v, with %d bytes left", seed, err, len(encoded))
		}
		low, high, sum := Summarize(values)
		if goLow, goHigh, goSum := summarizeGo(values); low != goLow || high != goHigh || sum != goSum {
			t.Fatalf("seed %d: the assembly and its twin summarize differently", seed)
		}
	}
	if len(forms) != 4 {
		t.Errorf("not every form of run was written: %v", forms)
	}
}

func TestIntegersTakeFewBits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, test := range []struct {
		name  string
		bits  float64
		value func(i int64) int64
	}{
		{"a counter that wraps", 0.3, func(i int64) int64 { return i % 1000 }},
		{"sorted, with repeats", 2.4, func(i int64) int64 { return 1e12 + i/3 }},
		{"a cluster far from zero", 10.3, func(int64) int64 { return -1e15 + r.Int64N(1000) }},
		{"rare outliers", 5, func(i int64) int64 { return r.Int64N(16) + max(i%100-98, 0)<<40 }},
	} {
		values := make([]int64, 20*MaxRun)
		for i := range values {
			values[i] = test.value(int64(i))
		}
		size := len(new(IntEncoder).Append(nil, values, Style{Signed: true}))
		if bits := 8 * float64(size) / float64(len(values)); bits > test.bits {
			t.Errorf("%s: %.2f bits a value", test.name, bits)
		}
	}
}

func TestBitsComeBack(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var want []bool
		var bits Bits
		for range 1 + r.IntN(6) {
			values, rarity := make([]bool, 1+r.IntN(2<<r.IntN(12))), 2<<r.IntN(12)
			negate, ones := r.IntN(2) == 0, r.IntN(2<<r.IntN(11))
			for i := range values {
				values[i] = r.IntN(rarity) == 0
				want = append(want, values[i] != negate)
			}
			bits.Append(values, negate)
			bits.AppendOnes(ones)
			want = append(want, slices.Repeat([]bool{true}, ones)...)
		}
		var d BitDecoder
		d.Reset(new(stingySource(AppendBytes(nil, bits.Bytes))), false)
		if got, err := d.Next(bits.Len); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
