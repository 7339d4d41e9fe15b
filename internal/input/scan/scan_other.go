//go:build !amd64 || purego

package scan

func match(m Mask, text []byte, set Set) { matchGo(m, text, set) }

func positions(dst []int32, m Mask, base int32) int { return positionsGo(dst, m, base) }
