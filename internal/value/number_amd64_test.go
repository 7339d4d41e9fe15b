//go:build !purego

package value

import (
	"math/rand/v2"
	"testing"
	"unsafe"
)

func TestAssemblyReadsNumbersAsGoDoes(t *testing.T) {
	if !useAssembly {
		t.Skip("this processor lacks AVX2 or BMI2")
	}
	r := rand.New(rand.NewPCG(3, 3))
	var text []byte
	var cells []Cell
	for range 200_000 {
		start := len(text)
		text = append(text, "-"[:r.IntN(2)]...)
		for part := range 1 + r.IntN(2) {
			text = append(text, "."[:part]...)
			for i, zeros := r.IntN(1+r.IntN(36)), r.IntN(24); i > 0; i, zeros = i-1, zeros-1 {
				text = append(text, "00123456789"[r.IntN(11)*oneIf(zeros < 8)])
			}
		}
		if len(text) > start && r.IntN(4) == 0 {
			text[start+r.IntN(len(text)-start)] = ".-+e/: \xb0"[r.IntN(8)]
		}
		cells = append(cells, Cell{Start: int32(start), End: int32(len(text))})
	}
	base := unsafe.Pointer(&append(text, make([]byte, Padding)...)[0])
	fast, plain, read := make([]number, len(cells)), make([]number, len(cells)), 0
	fillNumbers(fast, base, cells)
	fillNumbersGo(plain, base, cells)
	for i, cell := range cells {
		if fast[i] != plain[i] && (fast[i].ok || plain[i].ok) {
			t.Fatalf("%q is %+v by assembly and %+v by Go", text[cell.Start:cell.End], fast[i], plain[i])
		}
		read += oneIf(fast[i].ok)
	}
	if read < len(cells)/3 {
		t.Fatalf("only %d of %d were read as numbers", read, len(cells))
	}
}
