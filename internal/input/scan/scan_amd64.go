//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

func match(m Mask, text []byte, set Set) {
	if useAVX2 {
		matchAVX2(m, text[:len(m)*64], &set)
	} else {
		matchGo(m, text, set)
	}
}

func positions(dst []int32, m Mask, base int32) int {
	if useAVX2 {
		return positionsBMI(dst[:len(m)*64+8], m, base)
	}
	return positionsGo(dst, m, base)
}

//go:noescape
func matchAVX2(m Mask, text []byte, set *Set)

// positionsBMI writes eight positions at a time, so up to eight past those that it counts.
//
//go:noescape
func positionsBMI(dst []int32, m Mask, base int32) int
