package dump

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"orcfan/orcreader"
	"orcfan/schema"
	"orcfan/vector"
)

// Description is a file's schema, stripes, sizes and statistics.
type Description struct {
	Path   string `json:"path"`
	Rows   int64  `json:"rows"`
	Schema string `json:"schema"`
	orcreader.Info
	Stripes []Stripe `json:"stripes"`
	Columns []Column `json:"columns"`
}

// Stripe is one stripe's place in its file.
type Stripe struct {
	Offset   int64  `json:"offset"`
	Bytes    int64  `json:"bytes"`
	Rows     int64  `json:"rows"`
	Timezone string `json:"timezone,omitempty"`
}

// Column sums up one column over all stripes. Its sizes leave out the columns nested in it.
type Column struct {
	orcreader.Statistics
	Type        string   `json:"type"`
	Encodings   []string `json:"encodings"`
	DataBytes   uint64   `json:"data_bytes"`
	IndexBytes  uint64   `json:"index_bytes"`
	BloomFilter bool     `json:"bloom_filter"`
}

// Describe reads the footers of a file and of its stripes, but no rows.
func Describe(f *orcreader.File) (*Description, error) {
	d := &Description{
		Path: f.Name(), Rows: f.Rows(), Schema: f.FileSchema().String(), Info: f.Info(),
		Stripes: []Stripe{}, Columns: []Column{},
	}
	for _, s := range f.Statistics() {
		c := Column{Statistics: s, Type: s.Type.Kind.String(), Encodings: []string{}}
		if !s.Type.Kind.IsNested() {
			c.Type = s.Type.String()
		}
		d.Columns = append(d.Columns, c)
	}
	for i, s := range f.Stripes() {
		layout, err := f.Layout(i)
		if err != nil {
			return nil, err
		}
		d.Stripes = append(d.Stripes, Stripe{s.Offset, s.Length, s.Rows, layout.Timezone})
		for j, stored := range layout.Columns {
			c := &d.Columns[j]
			c.DataBytes, c.IndexBytes = c.DataBytes+stored.DataBytes, c.IndexBytes+stored.IndexBytes
			c.BloomFilter = c.BloomFilter || stored.BloomFilter
			if !slices.Contains(c.Encodings, stored.Encoding) {
				c.Encodings = append(c.Encodings, stored.Encoding)
			}
		}
	}
	return d, nil
}

// WriteText prints the description as tables.
func (d *Description) WriteText(w io.Writer) error {
	t := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(t, "File\t%s\nRows\t%d\nBytes\t%d\nSchema\t%s\n", printable(d.Path), d.Rows, d.Bytes, printable(d.Schema))
	fmt.Fprintf(t, "Format\tORC %s, %s calendar\nWriter\t%s\n", d.Format, d.Calendar, printable(d.Writer))
	fmt.Fprintf(t, "Compression\t%s\nRow index stride\t%d\n", d.Compression, d.RowIndexStride)
	for _, name := range slices.Sorted(maps.Keys(d.Metadata)) {
		fmt.Fprintf(t, "Metadata\t%s = %s\n", printable(name), brief(new(d.Metadata[name])))
	}

	fmt.Fprint(t, "\nStripe\tOffset\tBytes\tRows\tZone\n")
	for i, s := range d.Stripes {
		fmt.Fprintf(t, "%d\t%d\t%d\t%d\t%s\n", i, s.Offset, s.Bytes, s.Rows, printable(s.Timezone))
	}

	fmt.Fprint(t, "\nColumn\tType\tValues\tNulls\tBytes\tEncoding\tMin\tMax\tSum\n")
	for _, c := range d.Columns {
		nulls, encodings := "-", strings.Join(c.Encodings, ",")
		if c.HasNull != nil {
			nulls = map[bool]string{true: "yes", false: "no"}[*c.HasNull]
		}
		if c.BloomFilter {
			encodings += " +bloom"
		}
		sum := brief(c.Sum)
		if c.Sum != nil {
			sum += sumUnit(c.Statistics.Type.Kind)
		}
		fmt.Fprintf(t, "%s\t%s\t%d\t%s\t%d\t%s\t%s\t%s\t%s\n", printable(c.Path), c.Type, c.Values, nulls,
			c.DataBytes+c.IndexBytes, encodings, brief(c.Min), brief(c.Max), sum)
	}
	return t.Flush()
}

// sumUnit names what a sum counts, where that is not the values themselves.
func sumUnit(k schema.Kind) string {
	switch {
	case vector.HasBytes(k):
		return " bytes"
	case vector.HasOffsets(k):
		return " entries"
	case k == schema.Boolean:
		return " true"
	}
	return ""
}

// printable quotes text that would upset a terminal or a table.
func printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func brief(text *string) string {
	const most = 41 // a decimal of 38 digits, whole
	switch {
	case text == nil:
		return "-"
	case *text == "":
		return `""`
	case utf8.RuneCountInString(*text) > most:
		return printable(fmt.Sprintf("%.*s…", most-1, *text))
	}
	return printable(*text)
}
