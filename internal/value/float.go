package value

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"orcfan/schema"
)

type float interface{ float32 | float64 }

const errDigits problem = "has more digits than the type keeps"

// doubleDigits is how many decimal digits any double gives back.
const doubleDigits = 15

var floatPowersOfTen = func() (p [len(powersOfTen)]float64) {
	for i, power := range powersOfTen {
		p[i] = float64(power)
	}
	return p
}()

// floats rounds each value once, as strconv does. Where digits and 10^scale are
// both exact in T, one division does that; else an integer division gives more
// bits than T holds, and a last bit that says whether any were left.
func floats[T float](c *Converter, _ *schema.Type, dst []T, text unsafe.Pointer, cells []Cell) {
	exactDigits, exactScale := uint64(1e15), uint8(19)
	if unsafe.Sizeof(T(0)) == 4 {
		exactDigits, exactScale = 1<<24, 10
	}
	signs := [2]T{1, -1}
	for i, n := range c.readNumbers(text, cells) {
		if !n.ok {
			c.passOver(cells[i])
			continue
		}
		var v T
		if n.digits < exactDigits && n.scale <= exactScale || n.digits == 0 {
			v = T(int64(n.digits)) / T(floatPowersOfTen[n.scale])
		} else {
			divisor := powersOfTen[n.scale]
			up, down := bits.LeadingZeros64(n.digits), bits.LeadingZeros64(divisor)
			dividend := n.digits << (up & 63)
			quotient, remainder := bits.Div64(dividend>>2, dividend<<62, divisor<<(down&63))
			rounded := T(int64(quotient | uint64(oneIf(remainder != 0))))
			v = T(float64(rounded) * math.Float64frombits(uint64(1023-62-up+down)<<52))
			if c.Guessed && !printsAs(float64(v), n) {
				c.passOver(cells[i])
				continue
			}
		}
		dst[cells[i].Row] = v * signs[n.minus&1]
	}
}

// printsAs reports whether v, printed to n's scale, surely has n's digits.
func printsAs(v float64, n number) bool {
	const low = 1<<11 - 1 // without these bits, digits is exact as a float64
	off := math.FMA(v, floatPowersOfTen[n.scale], -float64(n.digits&^low)) - float64(n.digits&low)
	return math.Abs(off) < 0.499
}

func parseFloat[T float](c *Converter) func(string) (T, error) {
	return func(s string) (T, error) {
		v, err := c.parseFloat(s, 8*int(unsafe.Sizeof(T(0))))
		return T(v), err
	}
}

func (r *Rules) parseFloat(s string, size int) (float64, error) {
	if r.Hive {
		s = strings.TrimFunc(s, func(r rune) bool { return r <= ' ' })
	}
	if v, ok := r.notFinite(s); ok {
		return v, nil
	}
	if r.Hive && s != "" && strings.IndexByte("fFdD", s[len(s)-1]) >= 0 {
		s = s[:len(s)-1]
	}
	n, err := r.numeral(s, false)
	if err != nil {
		return 0, err
	}
	v, err := strconv.ParseFloat(n.text, size)
	switch {
	case r.Hive:
	case err != nil, v == 0 && n.significant() != "":
		return 0, errRange
	case r.Guessed && !n.survives(v):
		return 0, errDigits
	}
	return v, nil
}

// notFinite reads NaN and the infinities. Hive knows only Java's spellings.
func (r *Rules) notFinite(s string) (float64, bool) {
	_, word := cutSign(s)
	if word == "" || word[0] <= '9' || r.Hive && word != "NaN" && word != "Infinity" {
		return 0, false
	}
	if strings.EqualFold(word, "nan") {
		return math.NaN(), true
	}
	v, err := strconv.ParseFloat(s, 64)
	return v, err == nil
}

func (n numeral) significant() string { return strings.Trim(n.whole+n.fraction, "0") }

// survives reports whether the double v prints with n's digits.
func (n numeral) survives(v float64) bool {
	if len(n.whole)+len(n.fraction) <= doubleDigits && math.Abs(v) > 1e-300 {
		return true
	}
	digits := n.significant()
	if len(digits) > 20 {
		return false
	}
	for _, precision := range []int{-1, len(digits) - 1} {
		if printed, _ := splitNumeral(strconv.FormatFloat(v, 'e', precision, 64)); printed.significant() == digits {
			return true
		}
	}
	return false
}
