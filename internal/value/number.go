package value

import (
	"math/bits"
	"unsafe"

	"orcfan/internal/grow"
)

// A number has at most so many digits before its point and after it, and all
// together they stay below mostNumber.
const (
	mostWhole  = 16
	mostScale  = 22
	mostNumber = 10_000_000_000_000_000_000
	// longestNumber is the most bytes in one, and what the assembly loads at once.
	longestNumber = 32
)

// number is digits / 10^scale: what the decimal and float kernels start from.
type number struct {
	digits uint64
	scale  uint8
	minus  uint8
	ok     bool
}

// readNumbers reads the cells that are spelled -123.45. The result is valid until the next call.
func (c *Converter) readNumbers(text unsafe.Pointer, cells []Cell) []number {
	c.numbers = grow.Room(c.numbers[:0], len(cells))
	numbers := c.numbers[:len(cells)]
	fillNumbers(numbers, text, cells)
	if c.Guessed {
		for i, cell := range cells {
			n := &numbers[i]
			// A zero may lead only in 0.5 and in a bare 0.
			first := int(cell.Start) + int(n.minus)
			padded := oneIf(byteAt(text, first+1) != '.') & oneIf(cell.End-cell.Start > 1)
			if oneIf(byteAt(text, first) == '0')&(padded|oneIf(n.scale == 0)&int(n.minus)) != 0 {
				n.ok = false
			}
		}
	}
	return numbers
}

func fillNumbersGo(numbers []number, text unsafe.Pointer, cells []Cell) {
	numbers = numbers[:len(cells)]
	for i, cell := range cells {
		at, end := int(cell.Start), int(cell.End)
		minus := oneIf(byteAt(text, at) == '-')
		at += minus
		first := wordAt(text, at) ^ zeros
		whole := min(bits.TrailingZeros64(notDigits(first))>>3, end-at)
		v := join(first << (uint(-8*whole) & 63))
		if whole == 8 {
			second := wordAt(text, at+8) ^ zeros
			more := min(bits.TrailingZeros64(notDigits(second))>>3, end-at-8)
			v = v*powersOfTen[more] + join(second<<uint(64-8*more))
			whole += more
		}
		bad := uint64(oneIf(whole <= 0))
		scale := end - at - whole - 1
		if scale < 0 {
			scale = 0
		} else if byteAt(text, at+whole) != '.' || scale == 0 || scale > mostScale || cell.End-cell.Start > longestNumber {
			bad = 1
		} else {
			n := (scale-1)&7 + 1
			digits := digitsAt(text, end-scale, n)
			bad |= notDigits(digits) | uint64(oneIf(v >= powersOfTen[19-n]))
			v = v*powersOfTen[n] + join(digits)
			for at = end - scale + n; at < end; at += 8 {
				digits = wordAt(text, at) ^ zeros
				bad |= notDigits(digits) | uint64(oneIf(v >= mostNumber/1e8))
				v = v*1e8 + join(digits)
			}
		}
		out := &numbers[i]
		out.digits, out.scale, out.minus, out.ok = v, uint8(scale), uint8(minus), bad == 0
	}
}
