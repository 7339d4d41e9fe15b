package csv

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"orcfan/internal/input/jsonl"
	"orcfan/internal/input/record"
	"orcfan/internal/value"
)

// Layout is how one file's fields lie.
type Layout struct {
	Dialect
	// Header is the header line, if the file has one.
	Header string
	// Columns gives the column that each field fills, or -1.
	Columns []int
	// SkipEmpty takes a line of just delimiters for a blank one.
	SkipEmpty bool
}

// Parser is a record.Parser. A value of a nested type is read as JSON.
type Parser struct {
	scanner Scanner
	layout  *Layout
	null    record.Marker
	names   []string
	json    *jsonl.Parser
}

// NewParser returns a parser for the columns of the given names. Call SetLayout before Parse.
func NewParser(names []string) *Parser {
	return &Parser{names: names, json: jsonl.NewParser(jsonl.Options{})}
}

// SetLayout prepares for another file.
func (p *Parser) SetLayout(l *Layout) {
	p.layout, p.scanner.Dialect, p.null = l, l.Dialect, record.NewMarker(l.Null)
}

// Parse implements record.Parser.
func (p *Parser) Parse(s *record.Step) int {
	used := p.split(s)
	p.scanner.table.CheckWidths(s, p.layout.Columns, p.names)
	if p.layout.Delimiter >= utf8.RuneSelf && !s.Loose {
		s.Converter.ValidUTF8 = false
	}
	for field, column := range p.layout.Columns {
		if column < 0 || s.Columns[column] == nil {
			continue
		}
		n := s.Columns[column]
		cells := p.cells(s, field, n.Name, n.Type.Kind.IsText())
		if n.Type.Kind.IsNested() {
			p.json.Gather(s, n, cells)
			s.Store(n, len(s.Records))
		} else {
			s.StoreCells(n, cells, len(s.Records))
		}
	}
	return used
}

// Guess adds the values of the lines' whole rows to the guess for each field.
func Guess(l *Layout, lines []byte, guesses []*value.Guess) {
	p, s := NewParser(nil), record.Step{Text: lines, Lines: lines, MaxRows: len(lines)}
	p.SetLayout(l)
	p.split(&s)
	table, width := &p.scanner.table, len(guesses)
	for field, guess := range guesses {
		for _, cell := range p.cells(&s, field, "", false) {
			row := int(cell.Row)
			if n := table.Fields(row); n == width || n > width && table.Cell(row, width).Start == table.Cell(row, width).End {
				guess.Add(s.Text[cell.Start:cell.End])
			}
		}
	}
}

func (p *Parser) split(s *record.Step) int {
	p.scanner.scan(s.Lines, false)
	return p.scanner.table.SplitRows(s, len(p.layout.Columns), p.null, p.holdsNoRow)
}

// holdsNoRow is true of a blank line, and of the header again, as in files that were joined.
func (p *Parser) holdsNoRow(line []byte) bool {
	switch {
	case len(line) == 0:
		return true
	case len(p.layout.Columns) == 1:
		return false
	case line[0] == p.layout.Delimiter && p.layout.SkipEmpty:
		return !slices.ContainsFunc(line, func(b byte) bool { return b != p.layout.Delimiter && b != ' ' })
	case line[0] == ' ' || line[0] == 0x1a:
		return len(bytes.Trim(line, " \x1a")) == 0 && p.layout.Delimiter != ' '
	case line[0] == bom[0]:
		line = bytes.TrimPrefix(line, []byte(bom))
	}
	return string(line) == p.layout.Header
}

const bom = "\ufeff"

// cells returns a field's values without their quotes. Quotes make the null
// marker a value, but only where the column is text.
func (p *Parser) cells(s *record.Step, field int, name string, text bool) []value.Cell {
	cells := p.scanner.table.Cells(s.Text, field, p.null)
	if p.layout.Spaced && field > 0 {
		cells = p.dropSpaces(s.Lines, cells)
	}
	if !p.scanner.quoted {
		return cells
	}
	// Most fields have no quotes, even in a file that has some.
	lines, kept := s.Lines, 0
	for kept < len(cells) && lines[cells[kept].Start] != '"' {
		kept++
	}
	for i := kept; i < len(cells); i++ {
		start, end, row := cells[i].Start, cells[i].End, cells[i].Row
		if lines[start] == '"' {
			if !p.scanner.knotty || p.layout.Escape == 0 && p.scanner.quotes.Next(int(start)+1, int(end)) == int(end)-1 {
				start, end = start+1, end-1
			} else if p.unquote(s, &cells[i], name) {
				start, end = cells[i].Start, cells[i].End
			} else {
				continue
			}
			if !text && p.null.Matches(s.Text[start:end]) {
				continue
			}
		}
		cell := &cells[kept] // field by field: a whole Cell would wait for its parts to be stored
		cell.Start, cell.End, cell.Row, kept = start, end, row, kept+1
	}
	return cells[:kept]
}

func (p *Parser) dropSpaces(lines []byte, cells []value.Cell) []value.Cell {
	kept := cells[:0]
	for _, cell := range cells {
		if cell.Start < cell.End && lines[cell.Start] == ' ' {
			cell.Start++
		}
		if !p.null.Matches(lines[cell.Start:cell.End]) {
			kept = append(kept, cell)
		}
	}
	return kept
}

// unquote points a cell at a plain copy of its value.
func (p *Parser) unquote(s *record.Step, cell *value.Cell, name string) (ok bool) {
	raw := s.Lines[cell.Start:cell.End]
	s.Reserve(len(raw))
	cell.Start = int32(len(s.Text))
	if s.Text, ok = p.layout.appendUnquoted(s.Text, raw); !ok {
		s.Reject(cell.Row, name, value.Quote(raw)+` goes on after its closing quote; double a quote inside a value, pass --escape '\' if a backslash shields it, or read a file that has no quoting with --input-format text and --delimiter`)
	}
	cell.End = int32(len(s.Text))
	return ok
}

// Rewrite returns a record of layout l with its fields as they lie in another.
// One that does not have l's fields stays as it is.
func (l *Layout) Rewrite(text []byte, to *Layout) []byte {
	records := l.records(append(text[:len(text):len(text)], '\n'), 1)
	if len(records) == 0 || len(records[0].fields) != len(l.Columns) {
		return text
	}
	fields := map[int]field{}
	for i, f := range records[0].fields {
		fields[l.Columns[i]] = f
	}
	var out []byte
	for i, column := range to.Columns {
		if i > 0 {
			out = to.appendDelimiter(out)
		}
		switch f, ok := fields[column]; {
		case !ok || column < 0:
			out = append(out, to.Null...)
		case f.raw == f.text:
			out = to.appendField(out, f.raw)
		default:
			out = append(out, f.raw...)
		}
	}
	return out
}

// AddColumn puts another column at the end of the layout.
func (l *Layout) AddColumn(name string, column int) {
	l.Header = string(l.appendField(l.appendDelimiter([]byte(l.Header)), name))
	l.Columns = append(l.Columns[:len(l.Columns):len(l.Columns)], column)
}

func (d *Dialect) appendDelimiter(dst []byte) []byte {
	if d.Spaced {
		return append(dst, d.Delimiter, ' ')
	}
	return append(dst, d.Delimiter)
}

func (d *Dialect) appendField(dst []byte, text string) []byte {
	if bytes.IndexByte([]byte(text), d.Delimiter) < 0 {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, b := range []byte(text) {
		if b == '"' || b == d.Escape && b != 0 {
			dst = append(dst, b)
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}
