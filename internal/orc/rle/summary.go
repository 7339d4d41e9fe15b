package rle

// Summarize returns the least and the greatest of one or more values, and their sum, which may wrap.
func Summarize(values []int64) (low, high, sum int64) { return summarize(values) }

func summarizeGo(values []int64) (low, high, sum int64) {
	low, high = values[0], values[0]
	for _, v := range values {
		low, high, sum = min(low, v), max(high, v), sum+v
	}
	return low, high, sum
}
