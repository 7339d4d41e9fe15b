package value

import (
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"orcfan/schema"
)

const errScale problem = "has too many decimal places, and would be rounded"

// number is digits / 10^scale: what the decimal and float kernels start from.
type number struct {
	digits uint64
	scale  uint8
	minus  uint8
	ok     bool
}

// readNumbers reads the cells that are spelled -123.45, in at most 19 digits.
func (c *Converter) readNumbers(text unsafe.Pointer, cells []Cell) []number {
	c.numbers = slices.Grow(c.numbers[:0], len(cells))
	numbers, guessed := c.numbers[:len(cells)], c.Guessed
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
		leadingZero := oneIf(byte(first) == 0)
		scale := end - at - whole - 1
		if guessed {
			bad |= uint64(leadingZero & (oneIf(whole > 1) | minus&oneIf(scale < 0)))
		}
		if scale < 0 {
			scale = 0
		} else if byteAt(text, at+whole) != '.' || scale == 0 || whole-leadingZero+scale > 19 {
			bad = 1
		} else {
			n := (scale-1)&7 + 1
			digits := digitsAt(text, end-scale, n)
			v, bad = v*powersOfTen[n]+join(digits), bad|notDigits(digits)
			for at = end - scale + n; at < end; at += 8 {
				digits = wordAt(text, at) ^ zeros
				v, bad = v*1e8+join(digits), bad|notDigits(digits)
			}
		}
		out := &numbers[i]
		out.digits, out.scale, out.minus, out.ok = v, uint8(scale), uint8(minus), bad == 0
	}
	return numbers
}

func decimals(c *Converter, t *schema.Type, dst []decimal128.Num, text unsafe.Pointer, cells []Cell) {
	limit := decimal128.GetScaleMultiplier(t.Precision)
	limitHi, limitLo := uint64(limit.HighBits()), limit.LowBits()
	for i, n := range c.readNumbers(text, cells) {
		shift := uint(t.Scale - int(n.scale))
		if !n.ok || shift >= uint(len(powersOfTen)) {
			c.passOver(cells[i])
			continue
		}
		hi, lo := bits.Mul64(n.digits, powersOfTen[shift])
		_, borrow := bits.Sub64(lo, limitLo, 0)
		if _, below := bits.Sub64(hi, limitHi, borrow); below == 0 {
			c.passOver(cells[i])
			continue
		}
		sign := -uint64(n.minus)
		lo, carry := bits.Add64(lo^sign, uint64(n.minus), 0)
		dst[cells[i].Row] = decimal128.New(int64(hi^sign+carry), lo)
	}
}

func (r *Rules) parseDecimal(s string, t *schema.Type) (decimal128.Num, error) {
	if r.Hive {
		s = strings.Trim(s, " ")
	}
	n, err := r.numeral(s, false)
	if err != nil {
		return decimal128.Num{}, err
	}
	v, next, exact, fits := n.scaled(t.Scale)
	if fits && !exact && !r.Hive {
		return decimal128.Num{}, errScale
	}
	if next >= 5 {
		v = v.Add(decimal128.FromU64(1))
	}
	if !fits || !v.FitsInPrecision(int32(t.Precision)) {
		return decimal128.Num{}, errRange
	}
	if n.negative {
		v = v.Negate()
	}
	return v, nil
}
