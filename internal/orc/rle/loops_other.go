//go:build !amd64 || purego

package rle

func summarize(values []int64) (low, high, sum int64) { return summarizeGo(values) }

func putVarints(out []byte, values []int64) int { return putVarintsGo(out, values) }
