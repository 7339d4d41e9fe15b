//go:build !linux

package grow

// Prefault is a hint that only Linux takes.
func Prefault([]byte) {}
