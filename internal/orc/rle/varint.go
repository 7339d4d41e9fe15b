package rle

import (
	"encoding/binary"
	"math/bits"

	"orcfan/internal/base/grow"
)

// AppendVarints appends zigzag varints, each of which must fit in eight bytes.
func AppendVarints(dst []byte, values []int64) []byte {
	dst = grow.Room(dst, 8*len(values))
	return dst[:len(dst)+putVarints(dst[len(dst):cap(dst)], values)]
}

// putVarintsGo returns the bytes that the values took. It has no branch on their lengths.
func putVarintsGo(out []byte, values []int64) (at int) {
	for _, v := range values {
		u := Zigzag(v)
		u = u&0x000000000fffffff | u&0x00fffffff0000000<<4
		u = u&0x00003fff00003fff | u&0x0fffc0000fffc000<<2
		u = u&0x007f007f007f007f | u&0x3f803f803f803f80<<1
		last := uint(bits.Len64(u|1)-1) & 56 // where the last byte starts
		binary.LittleEndian.PutUint64(out[at:at+8], u|0x8080808080808080&(1<<last-1))
		at += int(last/8) + 1
	}
	return at
}
