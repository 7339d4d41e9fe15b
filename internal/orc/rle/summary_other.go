//go:build !amd64 || purego

package rle

func summarize(values []int64) (low, high, sum int64) { return summarizeGo(values) }
