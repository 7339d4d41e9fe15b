package rle

import (
	"encoding/binary"
	"unsafe"
)

const everyByte = 0x0101010101010101

// AppendBytes appends the run-length encoding of src, as whole runs.
func AppendBytes(dst, src []byte) []byte {
	// A repeat of three saves nothing once the header of the next literals is paid for.
	const worthwhile = minRepeat + 1
	done := 0
	for i := 0; i+worthwhile <= len(src); {
		if four := binary.LittleEndian.Uint32(src[i:]); (four^four>>8)<<8 != 0 {
			i++
			continue
		}
		end, limit := i+worthwhile, min(len(src), i+maxByteRepeat)
		for end+8 <= limit && binary.LittleEndian.Uint64(src[end:]) == uint64(src[i])*everyByte {
			end += 8
		}
		for end < limit && src[end] == src[i] {
			end++
		}
		dst = append(appendByteLiterals(dst, src[done:i]), byte(end-i-minRepeat), src[i])
		i, done = end, end
	}
	return appendByteLiterals(dst, src[done:])
}

func appendByteLiterals(dst, src []byte) []byte {
	for len(src) > 0 {
		n := min(len(src), maxByteLiteral)
		dst = append(append(dst, byte(-n)), src[:n]...)
		src = src[n:]
	}
	return dst
}

// Bits is a growing sequence of bits, packed high bit first. AppendBytes encodes its Bytes.
type Bits struct {
	Bytes []byte
	Len   int
}

// Append adds one bit for each value: the value itself, or its opposite if negate is set.
func (b *Bits) Append(values []bool, negate bool) {
	src := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
	var flip byte
	if negate {
		flip = 0xff
	}
	for ; len(src) > 0 && b.Len%8 != 0; src = src[1:] {
		b.appendBit(src[0] ^ flip&1)
	}
	out := b.Bytes
	b.Len += len(src) &^ 7
	for ; len(src) >= 8; src = src[8:] {
		// The product gathers the low bits of eight bytes in its top byte, the first one highest.
		out = append(out, byte(binary.LittleEndian.Uint64(src)*0x8040201008040201>>56)^flip)
	}
	b.Bytes = out
	for _, v := range src {
		b.appendBit(v ^ flip&1)
	}
}

// AppendOnes adds n bits that are set.
func (b *Bits) AppendOnes(n int) {
	for ; n > 0 && b.Len%8 != 0; n-- {
		b.appendBit(1)
	}
	for ; n >= 8; n -= 8 {
		b.Bytes, b.Len = append(b.Bytes, 0xff), b.Len+8
	}
	for range n {
		b.appendBit(1)
	}
}

func (b *Bits) appendBit(bit byte) {
	if b.Len%8 == 0 {
		b.Bytes = append(b.Bytes, 0)
	}
	b.Bytes[b.Len/8] |= bit << (7 - b.Len%8)
	b.Len++
}
