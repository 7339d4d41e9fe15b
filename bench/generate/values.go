package main

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"
)

// A value appends a new value at each call.
type value = func(dst []byte) []byte

// A draw is a source of numbers.
type draw func() int64

func between(low, high int64) draw {
	return func() int64 { return low + random.Int64N(high-low+1) }
}

// skewed draws from count numbers, starting at low, by Zipf's law.
func skewed(low int64, count uint64, exponent, offset float64) draw {
	zipf := rand.NewZipf(random, exponent, offset, count-1)
	return func() int64 { return low + int64(zipf.Uint64()) }
}

func exponential(mean float64) draw {
	return func() int64 { return int64(random.ExpFloat64() * mean) }
}

// walk adds up its steps.
func walk(at int64, step draw) draw {
	return func() int64 {
		at += step()
		return at
	}
}

// kept also stores each number, for columns that depend on it.
func (d draw) kept(in *int64) draw {
	return func() int64 {
		*in = d()
		return *in
	}
}

func (d draw) integer(dst []byte) []byte { return strconv.AppendInt(dst, d(), 10) }

// decimal spells numbers with a point before their last digits.
func (d draw) decimal(scale int) value {
	unit := int64(math.Pow10(scale))
	return func(dst []byte) []byte {
		n := d()
		if n < 0 {
			dst, n = append(dst, '-'), -n
		}
		dst = strconv.AppendInt(dst, n/unit, 10)
		point := len(dst)
		dst = strconv.AppendInt(dst, unit+n%unit, 10)
		dst[point] = '.'
		return dst
	}
}

var epoch = time.Date(2018, 11, 22, 0, 0, 0, 0, time.UTC)

// moment spells numbers as that many units after the epoch.
func (d draw) moment(unit time.Duration, layout string) value {
	return func(dst []byte) []byte { return epoch.Add(time.Duration(d())*unit).AppendFormat(dst, layout) }
}

func (d draw) pick(choices ...string) value {
	return func(dst []byte) []byte { return append(dst, choices[d()%int64(len(choices))]...) }
}

func oneOf(choices ...string) value { return between(0, int64(len(choices)-1)).pick(choices...) }

// normal spells floats of the given size with all their digits.
func normal(mean, deviation float64, bits int) value {
	return func(dst []byte) []byte {
		return strconv.AppendFloat(dst, mean+deviation*random.NormFloat64(), 'g', -1, bits)
	}
}

func chance(share float64) value {
	return func(dst []byte) []byte { return strconv.AppendBool(dst, random.Float64() < share) }
}

// joined strings together fixed texts and values.
func joined(parts ...any) value {
	return func(dst []byte) []byte {
		for _, part := range parts {
			if text, ok := part.(string); ok {
				dst = append(dst, text...)
			} else {
				dst = part.(value)(dst)
			}
		}
		return dst
	}
}

func repeated(count draw, item value, separator string) value {
	return func(dst []byte) []byte {
		for i := range count() {
			if i > 0 {
				dst = append(dst, separator...)
			}
			dst = item(dst)
		}
		return dst
	}
}

// word draws from a made-up language, whose common words are short.
func word() value {
	const letters = "eeeeeetttttaaaaooooiiiinnnnssshhhrrrddllccuummwfgypbvk"
	words := make([]string, 50_000)
	for i := range words {
		spelling := make([]byte, 1+int(math.Log(float64(i+3))/2)+random.IntN(4))
		for j := range spelling {
			spelling[j] = letters[random.IntN(len(letters))]
		}
		words[i] = string(spelling)
	}
	return skewed(0, uint64(len(words)), 1.1, 2).pick(words...)
}
