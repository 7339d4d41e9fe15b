package orcwriter

import (
	"encoding/binary"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"orcfan/internal/orc/bloom"
	"orcfan/internal/orc/lz"
	"orcfan/internal/orc/meta"
	"orcfan/internal/orc/rle"
	"orcfan/vector"
)

// decimals are a varint and a scale for each value.
type decimals struct {
	column *column
	digits stream
	scales intStream
	limit  decimal128.Num // the least number with too many digits
}

func newDecimals(c *column) *decimals {
	return &decimals{
		column: c, digits: stream{workspace: c.workspace, kind: meta.Data, content: lz.Integers}, scales: newIntStream(c.workspace, meta.Secondary, true),
		limit: decimal128.GetScaleMultiplier(c.typ.Precision),
	}
}

func (d *decimals) write(v *vector.Column, rows selection) error {
	c := d.column
	values := gather(vector.Values[decimal128.Num](v), rows, c.wide[:])
	small := c.numbers[:len(values)]
	s := c.stats()
	if narrowDecimals(small, values) {
		s.addIntegers(small)
		d.digits.raw = rle.AppendVarints(d.digits.raw, small)
	} else {
		for _, x := range values {
			s.addBounds(x, x)
			s.addSum(x)
			d.digits.raw = appendVarint128(d.digits.raw, x)
		}
	}
	d.digits.drain()
	for _, bound := range [...]decimal128.Num{s.low, s.high} {
		if fits := bound.Less(d.limit) && d.limit.Negate().Less(bound); !fits && !c.options.Verbatim {
			return c.errorf("%s %w: it has too many digits for %s", vector.AppendDecimal(nil, bound, c.typ.Scale), ErrValue, c.typ)
		}
	}
	scale := int64(c.typ.Scale)
	for i := range small {
		small[i] = scale
	}
	d.scales.write(small)
	if c.hasBloom {
		for _, x := range values {
			c.bytes = vector.AppendDecimal(c.bytes[:0], x, c.typ.Scale)
			c.hashes = append(c.hashes, bloom.HashBytes(c.bytes))
		}
	}
	return nil
}

// narrowDecimals copies values to small, and reports whether eight bytes of varint hold each.
//
//go:noinline
func narrowDecimals(small []int64, values []decimal128.Num) bool {
	var shifted, excess int64
	small = small[:len(values)]
	for i, x := range values {
		v := int64(x.LowBits())
		small[i], shifted, excess = v, shifted|(v+1<<55), excess|(x.HighBits()^v>>63)
	}
	return shifted>>56|excess == 0
}

func appendVarint128(dst []byte, v decimal128.Num) []byte {
	sign := uint64(v.HighBits() >> 63)
	high, low := (uint64(v.HighBits())<<1|v.LowBits()>>63)^sign, v.LowBits()<<1^sign
	for ; high != 0; high, low = high>>7, low>>7|high<<57 {
		dst = append(dst, byte(low)|0x80)
	}
	return binary.AppendUvarint(dst, low)
}

func (d *decimals) startGroup() {
	d.digits.startGroup()
	d.scales.startGroup()
}

func (d *decimals) finish() meta.Encoding {
	return d.column.finishWith(meta.DirectV2, &d.digits, d.scales.finish())
}

func (d *decimals) reset() {
	d.digits.reset()
	d.scales.reset()
}

func (d *decimals) measure(f *footprint) {
	d.digits.measure(f)
	d.scales.measure(f)
}
