package input_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"orcfan/internal/input"
	"orcfan/schema"
)

// A shape is a table to time: its columns, and how to draw each one's text. "" is null.
type shape struct {
	name    string
	columns []shapeColumn
}

type shapeColumn struct {
	typ  string
	draw func(*rand.Rand) string
}

func shapes() []shape {
	integer := func(typ string, base, spread int64) shapeColumn {
		return shapeColumn{typ, func(r *rand.Rand) string { return strconv.FormatInt(base+r.Int64N(spread), 10) }}
	}
	words := func(least, most int) shapeColumn {
		return shapeColumn{"string", func(r *rand.Rand) string {
			return strings.Repeat("lorem ipsum dolor ", most/18+1)[:least+r.IntN(most-least+1)]
		}}
	}
	sparse := func(c shapeColumn, percent int) shapeColumn {
		return shapeColumn{c.typ, func(r *rand.Rand) string {
			if r.IntN(100) >= percent {
				return ""
			}
			return c.draw(r)
		}}
	}
	moment := func(typ, layout string, spread int64) shapeColumn {
		return shapeColumn{typ, func(r *rand.Rand) string {
			return time.UnixMilli(1542844800000 + r.Int64N(spread)).UTC().Format(layout)
		}}
	}
	money := shapeColumn{"decimal(12,2)", func(r *rand.Rand) string { return fmt.Sprintf("%.2f", r.ExpFloat64()*100) }}
	double := shapeColumn{"double", func(r *rand.Rand) string { return strconv.FormatFloat(r.NormFloat64()*100, 'f', -1, 64) }}
	score := shapeColumn{"double", func(r *rand.Rand) string { return fmt.Sprintf("%.4f", r.Float64()) }}
	flag := shapeColumn{"boolean", func(r *rand.Rand) string { return strconv.FormatBool(r.IntN(4) == 0) }}
	date := moment("date", time.DateOnly, 1e12)
	var wide []shapeColumn
	for i := range 300 {
		wide = append(wide, sparse([]shapeColumn{integer("int", 0, 1e5), words(4, 12), score}[i%3], 5))
	}
	return []shape{
		{"events", []shapeColumn{
			integer("bigint", 7e9, 1e7), moment("timestamp", "2006-01-02 15:04:05.000", 8e7), integer("bigint", 1e7, 1e6), words(16, 16),
			integer("int", 3e5, 2000), words(11, 15), words(38, 42), sparse(words(25, 27), 40), words(56, 58), words(4, 9),
			integer("smallint", 200, 300), integer("int", 0, 500), words(5, 5), sparse(money, 30), score, flag}},
		{"numbers", []shapeColumn{integer("bigint", 0, 1e18), integer("int", -1e9, 2e9), integer("int", 0, 1000), money, money, integer("tinyint", 0, 100)}},
		{"doubles", []shapeColumn{double, double, double, date, date}},
		{"prose", []shapeColumn{integer("bigint", 0, 1e9), words(100, 2000)}},
		{"wide", wide},
	}
}

// spell returns about 16 MB of a shape in a format, and its schema.
func (s shape) spell(format string) ([]byte, string) {
	var out bytes.Buffer
	var names, declared []string
	for i, c := range s.columns {
		names = append(names, fmt.Sprint("column", i))
		declared = append(declared, names[i]+" "+c.typ)
	}
	if strings.HasSuffix(format, "csv") {
		out.WriteString(strings.Join(names, ",") + "\n")
	}
	for r := rand.New(rand.NewPCG(1, 2)); out.Len() < 16<<20; out.WriteByte('\n') {
		var fields []string
		for i, c := range s.columns {
			text := c.draw(r)
			switch textual := c.typ == "string" || c.typ == "date" || c.typ == "timestamp"; {
			case format == "txt" && text == "":
				text = `\N`
			case format == "jsonl" && text == "":
				continue
			case (format == "jsonl" || format == "quoted.csv") && textual && text != "":
				text = `"` + text + `"`
			}
			if format == "jsonl" {
				text = `"` + names[i] + `":` + text
			}
			fields = append(fields, text)
		}
		switch format {
		case "txt":
			out.WriteString(strings.Join(fields, "\x01"))
		case "jsonl":
			out.WriteString("{" + strings.Join(fields, ",") + "}")
		default:
			out.WriteString(strings.Join(fields, ","))
		}
	}
	return out.Bytes(), strings.Join(declared, ",")
}

func BenchmarkRead(b *testing.B) {
	for _, s := range shapes() {
		for _, format := range []string{"txt", "csv", "quoted.csv", "jsonl"} {
			b.Run(s.name+"/"+format, func(b *testing.B) {
				text, declared := s.spell(format)
				benchmark(b, "in."+format, text, declared)
			})
		}
	}
	const nested = "id bigint, tags array<string>, attrs map<string,int>, at struct<x:double,y:double>"
	for name, line := range map[string]string{
		"txt":   "%d\x01red\x02green\x02blue\x01width\x0312\x02height\x03340\x0112.5\x02-3.25\n",
		"jsonl": `{"id":%d,"tags":["red","green","blue"],"attrs":{"width":12,"height":340},"at":{"x":12.5,"y":-3.25}}` + "\n",
	} {
		b.Run("nested/"+name, func(b *testing.B) {
			var text []byte
			for i := 0; len(text) < 16<<20; i++ {
				text = fmt.Appendf(text, line, i)
			}
			benchmark(b, "in."+name, text, nested)
		})
	}
}

func benchmark(b *testing.B, name string, text []byte, declared string) {
	source := open(b, files{name: string(text)}, input.Options{Schema: mustParse(b, declared)})
	splits := splitsOf(b, source, input.SplitOptions{Size: 1 << 30})
	reader := source.NewReader()
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		err := reader.Read(b.Context(), splits[0], func(rows *input.Rows) error {
			if len(rows.Bad) > 0 {
				return rows.Bad[0]
			}
			return nil
		})
		if err != nil {
			b.Fatal(err)
		}
	}
}

func mustParse(t testing.TB, text string) *schema.Type {
	t.Helper()
	if text == "" {
		return nil
	}
	s, err := schema.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
