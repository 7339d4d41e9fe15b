package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"orcfan/internal/input/csv"
	"orcfan/internal/input/hivetext"
	"orcfan/internal/input/jsonl"
	"orcfan/internal/input/record"
	"orcfan/internal/value"
	"orcfan/schema"
)

// Types are inferred from sampleSize bytes, shared among the starts of up to sampleFiles files.
const (
	sampleSize  = 4 << 20
	sampleFiles = 64
)

// found is what a look at the files shows of their columns.
type found struct {
	fields []schema.Field
	// unnamed says that the files give their fields no names, just an order.
	unnamed bool
	// guessed says that the types were inferred from values.
	guessed bool
	// doubts has, by field, a value that kept it from being a number or a time.
	doubts map[int]string
	// origins has the file that each field was first seen in.
	origins []*File
}

// spread returns up to n files, evenly spaced from the first to the last.
func spread(files []File, n int) []*File {
	n = min(n, len(files))
	chosen := make([]*File, n)
	for i := range chosen {
		chosen[i] = &files[i*(len(files)-1)/max(n-1, 1)]
	}
	return chosen
}

// visit calls look with a stream at the start of a file. The stream of
// standard input stays there, for its splits.
func (s *Source) visit(ctx context.Context, t *stream, f *File, look func(*stream) error) error {
	if f.Stdin {
		defer func(pos int) { s.stdin.pos = pos }(s.stdin.pos)
		return look(s.stdin)
	}
	file, err := s.openFile(ctx, f)
	if err != nil {
		return err
	}
	defer file.Close()
	t.buf = t.buf[:0]
	if err := t.open(f, stored{file: file, end: f.Size}, s.Encoding); err != nil {
		return err
	}
	return look(t)
}

// A surveyor learns the columns of a text format from the first size bytes of one file after another.
type surveyor interface {
	add(t *stream, size int) error
	// columns returns how many have been seen so far.
	columns() int
	found() found
}

func (s *Source) surveyText(ctx context.Context, o Options) (found, error) {
	if i := slices.IndexFunc(s.files, func(f File) bool { return f.Stdin }); i >= 0 {
		s.stdin = new(stream)
		if err := s.stdin.open(&s.files[i], stored{stdin: cmp.Or[io.Reader](o.Stdin, os.Stdin), ctx: ctx}, s.Encoding); err != nil {
			return found{}, err
		}
	}
	var survey surveyor
	switch s.settings.Format {
	case formatText:
		survey = &textSurvey{source: s, least: o.LeastFields}
	case formatJSONL:
		survey = new(jsonSurvey)
	default:
		survey = newCSVSurvey(s, o)
	}
	files := spread(s.files, sampleFiles)
	size := headSize
	if !s.Given && s.settings.Format != formatText && len(files) > 0 {
		size = sampleSize / len(files)
	}
	var t stream
	look := func(f *File) error {
		return atLine(s.visit(ctx, &t, f, func(t *stream) error { return survey.add(t, size) }), f, 1)
	}
	for _, f := range files {
		if err := look(f); err != nil {
			return found{}, err
		}
		if s.Given && s.settings.Format == formatText {
			break
		}
	}
	// Only a look at every file shows that none has rows.
	for i := 0; survey.columns() == 0 && len(files) < len(s.files) && i < len(s.files); i++ {
		if err := look(&s.files[i]); err != nil {
			return found{}, err
		}
	}
	if j, ok := survey.(*jsonSurvey); ok && j.columns() == 0 && j.first != nil && cmp.Or(o.Schema, o.TableSchema) == nil {
		return found{}, refuse(j.first, errors.New("none of its first lines is a whole JSON object with members, so it shows no columns; mend it, or pass --schema"))
	}
	return survey.found(), nil
}

// sample returns the records among the next size bytes.
func (t *stream) sample(size int, take func([]byte) int) ([]byte, error) {
	n, err := t.next(size, take)
	return t.buf[t.pos:][:n], err
}

type textSurvey struct {
	source *Source
	least  int
	widths []int
	first  *File
}

func (h *textSurvey) add(t *stream, size int) error {
	lines, err := t.sample(size, takeAll)
	if h.first == nil {
		h.first = t.file
	}
	h.widths = append(h.widths, hivetext.Widths(h.source.hiveDialect(), lines)...)
	return err
}

func (h *textSurvey) columns() int {
	if len(h.widths) > 0 && h.source.KeepLines && !h.source.Given {
		return max(slices.Max(h.widths), h.least)
	}
	width, _ := record.Commonest(h.widths)
	return width
}

func (h *textSurvey) found() found {
	f := found{unnamed: true}
	for i := range min(h.columns(), schema.MaxColumns+1) {
		f.fields = append(f.fields, schema.Field{Name: record.Positional(i), Type: schema.Of(schema.String)})
		f.origins = append(f.origins, h.first)
	}
	return f
}

func (s *settings) hiveDialect() hivetext.Dialect {
	return hivetext.Dialect{Delimiter: s.Dialect.Delimiter, Escape: s.Dialect.Escape, Null: s.Dialect.Null}
}

type jsonSurvey struct {
	guess   jsonl.Guess
	origins []*File
	first   *File // that is not blank
}

func (j *jsonSurvey) add(t *stream, size int) error {
	lines, err := t.sample(size, takeAll)
	if err != nil {
		return err
	}
	if err := j.guess.Add(lines); err != nil {
		return refuse(t.file, err)
	}
	if j.first == nil && len(bytes.TrimSpace(lines)) > 0 {
		j.first = t.file
	}
	for len(j.origins) < j.columns() {
		j.origins = append(j.origins, t.file)
	}
	return nil
}

func (j *jsonSurvey) columns() int { return j.guess.Columns() }

func (j *jsonSurvey) found() found {
	return found{fields: j.guess.Fields(), guessed: true, origins: j.origins}
}

type csvSurvey struct {
	source  *Source
	known   *record.Names // nil if no schema names any column
	names   []string
	index   map[string]int
	guesses []*value.Guess
	origins []*File
	// nullGiven says that the user has chosen what empty fields mean.
	nullGiven bool
}

func newCSVSurvey(s *Source, o Options) *csvSurvey {
	c := &csvSurvey{source: s, index: map[string]int{}, nullGiven: o.Null != nil}
	if known := cmp.Or(o.Schema, o.TableSchema); known != nil {
		c.known = record.NewNames(append(known.Names(), o.TableKeys...))
	}
	return c
}

func (c *csvSurvey) add(t *stream, size int) error {
	s := c.source
	head, above, err := s.readHead(t, c.known)
	if err != nil || head.Records == 0 {
		return err
	}
	names, err := s.fieldNames(head)
	if err != nil {
		return refuse(t.file, err)
	}
	// Where each row has some one field, a line that has none is no row.
	if len(c.names) == 0 && head.Anchored && len(names) > 1 && !c.nullGiven {
		if s.SkipEmpty = true; head.Empty > 0 {
			s.note("lines of just delimiters are not rows; pass --null '' to read them as rows of nulls")
		}
	}
	guesses := make([]*value.Guess, len(names))
	for i, name := range names {
		key := strings.ToLower(name)
		if _, ok := c.index[key]; !ok {
			c.index[key] = len(c.names)
			c.names, c.guesses, c.origins = append(c.names, name), append(c.guesses, new(value.Guess)), append(c.origins, t.file)
		}
		guesses[i] = c.guesses[c.index[key]]
	}
	if s.Given {
		return nil
	}
	layout := &csv.Layout{Dialect: head.Dialect, Header: head.Line, Columns: make([]int, len(names))}
	lines, err := t.sample(size, s.takeRecords(layout))
	if err != nil {
		return atLine(err, t.file, 1+above)
	}
	csv.Guess(layout, slices.Grow(slices.Clone(lines), value.Padding), guesses)
	if !s.NoHeader && looksLikeData(names, guesses) {
		return refuse(t.file, fmt.Errorf("its first line, %s, looks like a row and not a header; pass --no-header, or name the columns with --schema", value.Quote([]byte(head.Line))))
	}
	return nil
}

// looksLikeData reports whether each column that is not text has a name that would be a value in it.
func looksLikeData(names []string, guesses []*value.Guess) bool {
	typed := false
	for i, name := range names {
		if guess := *guesses[i]; guess.Type().Kind != schema.String && name != record.Positional(i) {
			if guess.Add([]byte(name)); guess.Type().Kind == schema.String {
				return false
			}
			typed = true
		}
	}
	return typed
}

func (c *csvSurvey) columns() int { return len(c.names) }

func (c *csvSurvey) found() found {
	f := found{unnamed: c.source.NoHeader, guessed: true, origins: c.origins, doubts: map[int]string{}}
	for i, name := range c.names {
		f.fields = append(f.fields, schema.Field{Name: name, Type: c.guesses[i].Type()})
		f.doubts[i] = c.guesses[i].Doubt()
	}
	return f
}
