package value

import (
	"time"

	"orcfan/schema"
)

// kinds is a set of the types that a Guess chooses from.
type kinds uint32

const numeric kinds = 1<<schema.BigInt | 1<<schema.Double | 1<<schema.Decimal

// Guess infers a column's type from its values. It picks only a type that
// gives every value back unchanged, and string when there is none.
type Guess struct {
	ruledOut        kinds
	seen, finite    bool
	whole, fraction int // the most digits on each side of the point
}

// Add takes a value into account. Empty text says nothing.
func (g *Guess) Add(text []byte) {
	if len(text) == 0 {
		return
	}
	g.seen = true
	if g.ruledOut == ^kinds(0) {
		return
	}
	s, r := view(text), Rules{Guessed: true}
	var fits kinds
	if n, ok := splitNumeral(s); ok && n.plain() {
		g.finite = true
		g.whole, g.fraction = max(g.whole, len(n.whole)), max(g.fraction, len(n.fraction))
		if n.exponent == "" {
			fits |= 1 << schema.Decimal
		}
		if _, err := r.parseInt64(s); err == nil && !n.point {
			fits |= 1 << schema.BigInt
		}
		if _, err := r.parseFloat(s, 64); err == nil {
			fits |= 1 << schema.Double
		}
	} else if _, ok := r.notFinite(s); ok {
		fits = 1 << schema.Double
	} else if _, err := r.parseBoolean(s); err == nil {
		fits = 1 << schema.Boolean
	} else if _, err := r.parseMoment(s); err == nil {
		fits = 1<<schema.Timestamp | kinds(oneIf(len(s) == len(time.DateOnly)))<<schema.Date
	}
	g.ruledOut |= ^fits
}

// AddString takes into account a value that is known to be a string, as a JSON
// string is. It may still be a date or a time.
func (g *Guess) AddString(text []byte) {
	g.ruledOut |= numeric | 1<<schema.Boolean
	g.Add(text)
}

// Type returns the narrowest type that holds all the values added.
func (g *Guess) Type() *schema.Type {
	fits := func(k schema.Kind) bool { return g.seen && g.ruledOut&(1<<k) == 0 }
	for _, k := range []schema.Kind{schema.Boolean, schema.BigInt, schema.Date, schema.Timestamp} {
		if fits(k) {
			return schema.Of(k)
		}
	}
	longIntegers := fits(schema.Decimal) && g.fraction == 0
	switch {
	case fits(schema.Double) && g.finite && !longIntegers:
		return schema.Of(schema.Double)
	case fits(schema.Decimal) && g.whole+g.fraction <= schema.MaxPrecision:
		return &schema.Type{Kind: schema.Decimal, Precision: schema.MaxPrecision, Scale: g.fraction}
	}
	return schema.Of(schema.String)
}

// Widen returns a type to suggest for a column of the flat type t, in which text did not fit.
func Widen(t *schema.Type, text []byte) *schema.Type {
	var g Guess
	g.Add(text)
	other := g.Type()
	if t.Kind == schema.BigInt && (other.Kind == schema.Double || other.Kind == schema.Decimal) ||
		t.Kind == schema.Date && other.Kind == schema.Timestamp {
		return other
	}
	return schema.Of(schema.String)
}
