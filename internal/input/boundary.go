package input

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"orcfan/internal/input/csv"
	"orcfan/internal/input/scan"
	"orcfan/storage"
)

// facts is what the readers of a file's ranges have learnt of it, so that none repeats another's work.
type facts struct {
	mu     sync.Mutex
	probed bool
	// plain says that ranges of the file can be read. Rows start at body.
	plain  bool
	body   int64
	layout *csv.Layout
	// starts has the first record at or after each offset asked for, and
	// lines the line that starts at each.
	starts, lines marks
}

type mark struct{ offset, value int64 }

// marks are sorted by offset.
type marks []mark

func (f *facts) set(m *marks, offset, value int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i, found := m.search(offset); !found {
		*m = slices.Insert(*m, i, mark{offset, value})
	}
}

// last returns the last mark at or before offset. There is always one at 0.
func (f *facts) last(m *marks, offset int64) mark {
	f.mu.Lock()
	defer f.mu.Unlock()
	i, _ := m.search(offset + 1)
	return (*m)[i-1]
}

func (m marks) search(offset int64) (int, bool) {
	return slices.BinarySearchFunc(m, offset, func(m mark, offset int64) int { return cmp.Compare(m.offset, offset) })
}

func (s *Source) factsOf(f *File) *facts {
	known, _ := s.facts.LoadOrStore(f.URL, &facts{lines: marks{{0, 1}}})
	return known.(*facts)
}

// probe reads the start of a file, unless another reader has.
func (s *Source) probe(ctx context.Context, t *stream, f *File) (*facts, error) {
	known := s.factsOf(f)
	known.mu.Lock()
	probed := known.probed
	known.mu.Unlock()
	if probed {
		return known, nil
	}
	// No lock is held meanwhile, or a stalled attempt would stall its twin.
	return known, s.visit(ctx, t, f, func(t *stream) error {
		layout, _, err := s.readLayout(t)
		known.mu.Lock()
		defer known.mu.Unlock()
		if err == nil && !known.probed {
			known.probed, known.plain, known.layout = true, t.plain, layout
			known.body = min(int64(t.pos), f.Size)
			known.starts = marks{{0, known.body}}
		}
		return err
	})
}

// ranges reads here and there in one open file of plain text.
type ranges struct {
	*facts
	stream *stream
	of     *File
	file   storage.File
}

// each calls visit with the lines from start to end, some at a time, until it returns false.
func (r ranges) each(start, end int64, size int, visit func(at int64, lines []byte) bool) error {
	t := r.stream
	t.buf = t.buf[:0]
	t.openRange(r.of, r.file, start, end)
	for {
		n, err := t.next(size, takeAll)
		if err != nil || n == 0 || !visit(start, t.buf[t.pos:][:n]) {
			return err
		}
		t.pos, start = t.pos+n, start+int64(n)
		t.compact(t.buf)
	}
}

// lineStart returns the first start of a line at or after offset, which is past 0.
func (r ranges) lineStart(offset int64) (int64, error) {
	start := r.of.Size
	err := r.each(offset-1, r.of.Size, 1<<10, func(at int64, lines []byte) bool {
		start = min(start, at+int64(scan.AfterBreak(lines, slices.IndexFunc(lines, isBreak))))
		return false
	})
	return start, err
}

// recordStart returns where the first record at or after offset starts. Both
// splits that meet there ask, so each record is read by exactly one.
func (r ranges) recordStart(offset int64) (start int64, err error) {
	known := r.last(&r.starts, offset)
	if offset >= r.of.Size {
		return r.of.Size, nil
	} else if known.value >= offset {
		return known.value, nil
	}
	if start, err = r.lineStart(offset); err == nil && r.layout != nil {
		start, err = r.leaveQuotes(known.value, start)
	}
	if err == nil {
		r.set(&r.starts, offset, start)
	}
	return start, err
}

// leaveQuotes returns the first CSV record at or after the line that starts at
// line, given an earlier record's start.
func (r ranges) leaveQuotes(record, line int64) (int64, error) {
	inside, sure := false, false
	for back := int64(headSize); !sure; back = max(4*back, csv.MaxSpan+2*readSize) {
		from, err := record, error(nil)
		if line-back > record {
			from, err = r.lineStart(line - back)
		}
		if err == nil {
			inside, sure, err = r.inQuotes(from, line, from == record)
		}
		if err != nil {
			return 0, err
		}
	}
	if !inside {
		return line, nil
	}
	start, scanner := r.of.Size, csv.Scanner{Dialect: r.layout.Dialect}
	err := r.each(line, r.of.Size, 4<<10, func(at int64, lines []byte) bool {
		_, first, _ := scanner.Follow(lines, true) // a line that ends no record ends inside quotes
		if first > 0 {
			start = min(start, at+int64(first))
		}
		return first == 0 && at-line <= csv.MaxSpan
	})
	return start, err
}

// inQuotes reports whether the line at end starts inside quotes. Unless from
// is known to be outside them, it follows both readings of the text, and is
// sure once they agree or one has a record that is too long to be true.
func (r ranges) inQuotes(from, end int64, outside bool) (inside, sure bool, err error) {
	type reading struct {
		inside bool
		record int64
	}
	readings := []reading{{false, from}, {true, from}}
	if outside {
		readings = readings[:1]
	}
	scanner := csv.Scanner{Dialect: r.layout.Dialect}
	err = r.each(from, end, headSize, func(at int64, lines []byte) bool {
		for i := range readings {
			var last int
			if readings[i].inside, _, last = scanner.Follow(lines, readings[i].inside); last > 0 {
				readings[i].record = at + int64(last)
			}
		}
		for i := 0; i < 2 && len(readings) == 2; i++ {
			if readings[0].inside == readings[1].inside || readings[i].inside && at+int64(len(lines))-readings[i].record > csv.MaxSpan+2 {
				readings = slices.Delete(readings, i, i+1)
			}
		}
		return true
	})
	return readings[0].inside, len(readings) == 1, err
}

// lineAt returns the number of the line that starts at offset.
func (r ranges) lineAt(offset int64) (int64, error) {
	const markEvery = 8 << 20
	known := r.last(&r.lines, offset)
	line := known.value
	err := r.each(known.offset, offset, readSize, func(at int64, lines []byte) bool {
		if at-known.offset >= markEvery {
			known.offset = at
			r.set(&r.lines, at, line)
		}
		line += scan.CountLines(lines)
		return true
	})
	if err == nil {
		r.set(&r.lines, offset, line)
	}
	return line, err
}
