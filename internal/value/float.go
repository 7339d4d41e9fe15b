package value

import (
	"math"
	"strconv"
	"strings"
	"unsafe"
)

type float interface{ float32 | float64 }

const errDigits problem = "has more digits than the type keeps"

// doubleDigits is how many decimal digits any double gives back.
const doubleDigits = 15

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
