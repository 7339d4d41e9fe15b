package value

import (
	"math/bits"
	"strings"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"orcfan/schema"
)

const errScale problem = "has too many decimal places, and would be rounded"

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
