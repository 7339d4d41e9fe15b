package hdfsout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"orcfan/internal/value"
	"orcfan/schema"
	"orcfan/vector"
)

const secondsPerDay = 24 * 60 * 60

// The years 1 to 9999, which all engines can parse in a folder's name.
const (
	firstSecond = -62135596800
	lastSecond  = 253402300799
)

var errYear = errors.New("the key's year is not from 1 to 9999")

// timePattern is a Java date pattern, such as yyyyMMdd, cut into parts.
type timePattern []timePart

// timePart is literal text, or a field with the layout that prints it.
type timePart struct {
	literal, layout string
	step            int64 // seconds; the field never changes within such a step
}

var timeFields = map[string]timePart{
	"yyyy": {layout: "2006", step: secondsPerDay}, "yy": {layout: "06", step: secondsPerDay},
	"MM": {layout: "01", step: secondsPerDay}, "M": {layout: "1", step: secondsPerDay},
	"dd": {layout: "02", step: secondsPerDay}, "d": {layout: "2", step: secondsPerDay},
	"DDD": {layout: "002", step: secondsPerDay},
	"HH":  {layout: "15", step: 3600}, "mm": {layout: "04", step: 60}, "ss": {layout: "05", step: 1},
}

func parseTimePattern(text string) (timePattern, error) {
	var pattern timePattern
	for rest := text; rest != ""; {
		run := rest[:1]
		for len(run) < len(rest) && rest[len(run)] == run[0] {
			run = rest[:len(run)+1]
		}
		rest = rest[len(run):]
		part, known := timeFields[run]
		if !known {
			if c := rune(run[0]); c < unicode.MaxASCII && (unicode.IsLetter(c) || c == '%' || c == '\'') {
				return nil, fmt.Errorf("the pattern cannot hold %q; its fields are yyyy, yy, MM, M, dd, d, DDD, HH, mm and ss", run)
			}
			part = timePart{literal: run, step: secondsPerDay}
		}
		pattern = append(pattern, part)
	}
	if strings.Contains(text, "mm") && !strings.Contains(text, "HH") {
		return nil, errors.New("in a pattern mm is the minute, and needs HH; the month is MM")
	}
	return pattern, nil
}

// step returns the seconds within which the pattern always prints the same.
func (p timePattern) step() int64 {
	step := int64(secondsPerDay)
	for _, part := range p {
		step = min(step, part.step)
	}
	return step
}

// append prints a wall clock, given as seconds since 1970.
func (p timePattern) append(dst []byte, seconds int64) []byte {
	t := time.Unix(seconds, 0).UTC()
	for _, part := range p {
		dst = t.AppendFormat(append(dst, part.literal...), part.layout)
	}
	return dst
}

// timeParser reads a text column as times, so that a key can be derived from
// Hive text that has no schema.
type timeParser struct {
	converter value.Converter
	times     *vector.Column
	text      []byte
	cells     []value.Cell
	rows      []int32
	faults    []value.Fault
}

func newTimeParser(zone *time.Location) timeParser {
	return timeParser{
		converter: value.Converter{Rules: value.Rules{Zone: zone}},
		times:     vector.NewColumn(schema.Of(schema.Timestamp)),
	}
}

// parse returns the times of the given rows, and where each stands among them.
// Text that is no time becomes one that has no folder.
func (p *timeParser) parse(c *vector.Column, rows []int32) (*vector.Column, []int32) {
	p.text, p.cells, p.rows = p.text[:0], p.cells[:0], p.rows[:0]
	for i, row := range rows {
		p.rows = append(p.rows, int32(i))
		if !c.IsNull(int(row)) {
			start := len(p.text)
			p.text = append(p.text, c.Bytes(int(row))...)
			p.cells = append(p.cells, value.Cell{Start: int32(start), End: int32(len(p.text)), Row: int32(i)})
		}
	}
	p.text = slices.Grow(p.text, value.Padding)
	p.times.Truncate(0)
	p.faults = p.converter.Append(p.times, p.text, p.cells, len(rows))
	for _, fault := range p.faults {
		p.times.Nulls[fault.Row] = false
		vector.Values[vector.Time](p.times)[fault.Row].Seconds = lastSecond + 1
	}
	return p.times, p.rows
}
