package hdfsout

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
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

// wallClock turns instants into a zone's wall clock. It remembers the span
// between two changes of the zone's offset, since neighbouring rows share one.
type wallClock struct {
	zone             *time.Location
	from, to, offset int64
}

func (w *wallClock) at(instant int64) int64 {
	if instant < w.from || instant >= w.to {
		w.move(instant)
	}
	return instant + w.offset
}

func (w *wallClock) move(instant int64) {
	t := time.Unix(instant, 0).In(w.zone)
	_, offset := t.Zone()
	w.from, w.to, w.offset = math.MinInt64, math.MaxInt64, int64(offset)
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		w.from = start.Unix()
	}
	if !end.IsZero() {
		w.to = end.Unix()
	}
}
