//go:build !purego

package rle

import "golang.org/x/sys/cpu"

func summarize(values []int64) (low, high, sum int64) {
	if len(values) < 16 || !cpu.X86.HasAVX2 {
		return summarizeGo(values)
	}
	whole := len(values) &^ 15
	low, high, sum = summarizeAVX2(&values[0], whole)
	for _, v := range values[whole:] {
		low, high, sum = min(low, v), max(high, v), sum+v
	}
	return low, high, sum
}

//go:noescape
func summarizeAVX2(values *int64, n int) (low, high, sum int64)

func putVarints(out []byte, values []int64) (at int) {
	if whole := len(values) &^ 3; whole > 0 && cpu.X86.HasAVX2 {
		at, values = putVarintsAVX2(&out[:8*whole][0], &values[0], whole), values[whole:]
	}
	return at + putVarintsGo(out[at:], values)
}

//go:noescape
func putVarintsAVX2(out *byte, values *int64, n int) int
