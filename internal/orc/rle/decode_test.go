package rle

import (
	"encoding/hex"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

// stingySource returns no more than it is asked for.
type stingySource []byte

func (s *stingySource) Peek(n int) ([]byte, error) { return slices.Clip((*s)[:min(n, len(*s))]), nil }
func (s *stingySource) Skip(n int)                 { *s = (*s)[n:] }

// TestDecodeSpecificationExamples uses the runs that ORC's specification spells out.
func TestDecodeSpecificationExamples(t *testing.T) {
	patched := []int64{2030, 2000, 2020, 1000000}
	for v := int64(2040); v <= 2190; v += 10 {
		patched = append(patched, v)
	}
	for _, test := range []struct {
		version2 bool
		run      string
		want     []int64
	}{
		{false, "610007", slices.Repeat([]int64{7}, 100)},
		{false, "fb020306070b", []int64{2, 3, 6, 7, 11}},
		{true, "0a2710", slices.Repeat([]int64{10000}, 5)},
		{true, "5e035ca1ab1edeadbeef", []int64{23713, 43806, 57005, 48879}},
		{true, "8e132b2107d01e00147028323c46505a646e78828c96a0aab4befce8", patched},
		{true, "c609020222424246", []int64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}},
	} {
		run, _ := hex.DecodeString(test.run)
		for size := range len(run) + 1 {
			var d IntDecoder
			d.Reset(new(stingySource(run[:size])), test.version2, false)
			got, err := d.Next(len(test.want))
			if size < len(run) && err != io.ErrUnexpectedEOF || size == len(run) && !slices.Equal(got, test.want) {
				t.Errorf("%d bytes of %s: %v, %v", size, test.run, got, err)
			}
		}
	}

	var d BitDecoder
	d.Reset(&stingySource{0xff, 0x80}, false)
	if got, _ := d.Next(8); !slices.Equal(got, []bool{true, 7: false}) {
		t.Errorf("bits: %v", got)
	}
}

func TestUnpackEveryWidthAndCount(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, width := range codeWidths {
		for count := range 100 {
			want, got := make([]uint64, count), make([]int64, count)
			for i := range want {
				want[i] = r.Uint64() >> (64 - width)
			}
			unpack(got, slices.Clip(appendPacked(nil, want, int(width))), int(width))
			if !slices.EqualFunc(got, want, func(g int64, w uint64) bool { return uint64(g) == w }) {
				t.Fatalf("%d values of %d bits: got %x, want %x", count, width, got, want)
			}
		}
	}
}

// FuzzDecodeInts wants the same values however many are asked for at a time.
func FuzzDecodeInts(f *testing.F) {
	f.Add([]byte("\x8e\x03\x2b\x21\x07\xd0\x1e\x00\x14\x70\xfc\xe8\xc6\x09\x02\x02\x22\x42\x42\x46"), true)
	f.Add([]byte("\x61\x00\x07\xfe\x02\x03"), false)
	f.Fuzz(func(t *testing.T, data []byte, version2 bool) {
		var d IntDecoder
		var singly []int64
		for d.Reset(new(stingySource(data)), version2, true); ; {
			next, err := d.Next(1)
			if singly = append(singly, next...); err != nil {
				break
			}
		}
		d.Reset(new(stingySource(data)), version2, true)
		if all, err := d.Next(len(singly)); !slices.Equal(all, singly) {
			t.Errorf("%v and %v, but one by one %v", all, err, singly)
		}
	})
}
