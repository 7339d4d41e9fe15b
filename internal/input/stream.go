package input

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"orcfan/internal/input/codec"
	"orcfan/internal/input/csv"
	"orcfan/internal/input/scan"
	"orcfan/internal/value"
	"orcfan/storage"
)

const (
	// readSize is what one read asks for, and headSize what shows a file's header.
	readSize = 256 << 10
	headSize = 64 << 10
	// sniffed is what shows a file's kind. It is small, so that most reads bypass its buffer.
	sniffed = 4 << 10
)

var (
	errShrunk   = errors.New("the file has become shorter since the job began; run again when it is still")
	errTooLong  = fmt.Errorf("the line is longer than the limit of %d MiB; check --input-format and --encoding", MaxLine>>20)
	errUnclosed = fmt.Errorf(`a quote opens a value here, and none closes it before the file's end or within %d MiB; the file may be cut off, or need --escape '\', or have no quoting and need --input-format text and --delimiter`, csv.MaxSpan>>20)
)

// stream is the text of one file after another, decompressed and as UTF-8, in a buffer that it reuses.
type stream struct {
	// buf[pos:] is read and not yet used. It has value.Padding to spare.
	buf []byte
	pos int
	eof bool

	file *File
	text io.Reader
	// plain says that the text is the stored bytes, so that any range of it can be read.
	plain  bool
	stored stored
	codec  *codec.Codec

	in, inflated *bufio.Reader
	decoders     codec.Decoders
}

// stored reads a range of a file, or standard input. It keeps its error, which
// a decompressor would pass off as damage.
type stored struct {
	file    io.ReaderAt
	at, end int64
	stdin   io.Reader
	ctx     context.Context // of the reads of stdin
	err     error
}

func (s *stored) Read(p []byte) (n int, err error) {
	switch {
	case s.err != nil:
		return 0, s.err
	case s.stdin != nil:
		n, err = readUntilDone(s.ctx, s.stdin, p)
	case s.at >= s.end:
		return 0, io.EOF
	default:
		p = p[:min(int64(len(p)), s.end-s.at)]
		if n, err = s.file.ReadAt(p, s.at); n == len(p) {
			err = nil
		} else if err == io.EOF {
			err = errShrunk
		}
	}
	if s.at += int64(n); err != io.EOF {
		s.err = err
	}
	return n, err
}

// readUntilDone gives up on a blocked pipe when ctx ends; p is then lost to that read.
func readUntilDone(ctx context.Context, r io.Reader, p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.Read(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// openRange begins on stored bytes that are plain text. The caller closes the file.
func (t *stream) openRange(f *File, file io.ReaderAt, start, end int64) {
	t.stored = stored{file: file, at: start, end: end}
	t.begin(f, &t.stored)
}

func (t *stream) begin(f *File, text io.Reader) {
	t.file, t.text, t.plain, t.codec = f, text, true, nil
	t.pos, t.eof = len(t.buf), false
}

// open begins on a whole file, past any byte order mark.
func (t *stream) open(f *File, src stored, encodingName string) error {
	if t.stored = src; t.in == nil {
		t.in = bufio.NewReaderSize(nil, sniffed)
	}
	t.in.Reset(&t.stored)
	t.begin(f, t.in)
	head, err := t.in.Peek(sniffed)
	if t.codec, _ = codec.ByName(f.URL); t.codec == nil {
		t.codec = codec.ByMagic(head)
	}
	if t.codec != nil && t.stored.err == nil {
		head, err = t.decompress()
	}
	if err != nil && err != io.EOF {
		return t.explain(err)
	}
	if err := checkText(head); err != nil {
		return refuse(f, err)
	}
	if decoded, err := decode(t.text, head, encodingName); err != nil {
		return err
	} else if decoded != nil {
		t.text, t.plain = decoded, false
	}
	const bom = "\ufeff"
	if err := t.fill(len(bom)); err != nil {
		return err
	}
	if bytes.HasPrefix(t.buf[t.pos:], []byte(bom)) {
		t.pos += len(bom)
	}
	return nil
}

// decompress puts the codec between the stored bytes and the text, and returns the text's first bytes.
func (t *stream) decompress() ([]byte, error) {
	if t.inflated == nil {
		t.inflated = bufio.NewReaderSize(nil, sniffed)
	}
	text, err := t.decoders.Open(t.codec, t.in)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	t.inflated.Reset(text)
	t.text, t.plain = t.inflated, false
	return t.inflated.Peek(sniffed)
}

// explain tells a storage error, which a retry may cure, from a fault in the file.
func (t *stream) explain(err error) error {
	switch cause := t.stored.err; {
	case cause == errShrunk || cause != nil && t.file.Stdin:
		return refuse(t.file, cause)
	case cause != nil:
		return cause
	case errors.As(err, new(*encodingError)):
		return storage.Permanent(fmt.Errorf("%s, %w", t.file.URL, err))
	case t.codec == nil:
		return refuse(t.file, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return refuse(t.file, fmt.Errorf("the %s data is cut off; copy the file again", t.codec.Name))
	}
	return refuse(t.file, fmt.Errorf("the %s data is damaged (%w); copy the file again", t.codec.Name, err))
}

// fill reads until more than n bytes are unused, or the text ends. It ends the last line if the file does not.
func (t *stream) fill(n int) error {
	for !t.eof && len(t.buf)-t.pos <= n {
		size := max(n+1-(len(t.buf)-t.pos), min(4*n, readSize), sniffed)
		if t.plain && t.stored.file != nil {
			size = int(min(int64(size), t.stored.end-t.stored.at+sniffed))
		}
		t.buf = slices.Grow(t.buf, size+1+value.Padding)
		got, err := t.text.Read(t.buf[len(t.buf):][:size])
		t.buf = t.buf[:len(t.buf)+got]
		if err != nil && err != io.EOF {
			return t.explain(err)
		}
		if t.eof = err == io.EOF; t.eof && t.pos < len(t.buf) && !isBreak(t.buf[len(t.buf)-1]) {
			t.buf = append(t.buf, '\n')
		}
	}
	return nil
}

func isBreak(b byte) bool { return b == '\n' || b == '\r' }

// next offers take the whole lines among the next n bytes, and more until it
// takes some. It returns how many bytes that was, or 0 at the end of the text;
// the caller moves pos. Only CSV's take ever leaves whole lines.
func (t *stream) next(n int, take func(lines []byte) int) (int, error) {
	for ; ; n = min(2*n, MaxLine+1) {
		if err := t.fill(n); err != nil {
			return 0, err
		}
		lines := t.buf[t.pos:]
		last := t.eof && len(lines) <= n+1
		if !last {
			end := n
			for end > 0 && !isBreak(lines[end-1]) {
				end--
			}
			if end > 0 {
				end = scan.AfterBreak(lines, end-1)
			}
			lines = lines[:end]
		}
		used := 0
		if len(lines) > 0 {
			used = take(lines)
		}
		switch {
		case used > 0 || last && len(lines) == 0:
			return used, nil
		case last || len(lines) > csv.MaxSpan:
			return 0, errUnclosed
		case n > MaxLine:
			return 0, errTooLong
		}
	}
}

func takeAll(lines []byte) int { return len(lines) }

// takeRecords returns a take, for next, that stops at the end of a record.
func (s *Source) takeRecords(l *csv.Layout) func([]byte) int {
	if !isCSV(s.settings.Format) {
		return takeAll
	}
	scanner := csv.Scanner{Dialect: l.Dialect}
	return func(lines []byte) int {
		_, _, last := scanner.Follow(lines, false)
		return last
	}
}

// atLine gives next's own errors their place.
func atLine(err error, f *File, line int64) error {
	if err == errTooLong || err == errUnclosed {
		return storage.Permanent(fmt.Errorf("%s, line %d: %w", f.URL, line, err))
	}
	return err
}

// compact moves the unused bytes to the front of dst, which becomes the buffer.
func (t *stream) compact(dst []byte) {
	rest := t.buf[t.pos:]
	t.buf, t.pos = append(slices.Grow(dst[:0], len(rest)+1+value.Padding), rest...), 0
}
