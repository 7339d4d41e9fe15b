package scan

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

// check compares the assembly, where there is any, with its twin and both with a plain loop.
func check(t *testing.T, text []byte, set Set) {
	want := []int32{}
	for i, b := range text {
		if bytes.IndexByte(set[:], b) >= 0 {
			want = append(want, int32(i))
		}
	}
	m := Match(nil, text, set)
	if got := m.AppendPositions([]int32{}); !slices.Equal(got, want) {
		t.Fatalf("%q in %q: got %v, want %v", set, text, got, want)
	}
	twin := make(Mask, len(text)/64)
	if matchGo(twin, text, set); !slices.Equal(twin, m[:len(twin)]) {
		t.Fatalf("%q in %q: the Go twin gives %x, not %x", set, text, twin, m)
	}
	got := make([]int32, len(text))
	if got = got[:positionsGo(got, m, 0)]; !slices.Equal(got, want) {
		t.Fatalf("%q in %q: the Go twin gives %v, not %v", set, text, got, want)
	}
	at, last := 0, -1
	for _, position := range append(want, int32(len(text))) {
		if next := m.Next(at, len(text)); next != int(position) {
			t.Fatalf("Next(%d) = %d, want %d", at, next, position)
		}
		at, last = int(position)+1, at-1
	}
	if m.Last() != last {
		t.Fatalf("Last() = %d, want %d", m.Last(), last)
	}
	if got, want := CountLines(text), len(lineEnd.FindAllIndex(text, -1)); got != int64(want) {
		t.Fatalf("%q has %d lines, not %d", text, want, got)
	}
}

var lineEnd = regexp.MustCompile("\r\n|\r|\n")

func TestRandomText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		alphabet := []byte("\x00\n\r\x80\xff\x01\x7fab,")[:1+r.IntN(10)]
		text := make([]byte, r.IntN(1<<r.IntN(14)))
		for i := range text {
			text[i] = alphabet[r.IntN(len(alphabet))]
		}
		check(t, text, Set{alphabet[r.IntN(len(alphabet))], '\n', 0x80, 0x80})
	}
}

func FuzzMatch(f *testing.F) {
	f.Add(bytes.Repeat([]byte("a,b\r\n"), 30), byte(','), byte(0))
	f.Fuzz(func(t *testing.T, text []byte, a, b byte) { check(t, text, Set{a, b, '\n', a}) })
}
