package spill

import (
	"io"
	"os"
	"sync"
	"sync/atomic"

	"orcfan/internal/base/grow"
)

const blockSize = 256 << 10

// Budget is memory that several logs share.
type Budget struct{ free atomic.Int64 }

// NewBudget returns a budget of so many bytes.
func NewBudget(bytes int64) *Budget {
	b := new(Budget)
	b.free.Store(bytes)
	return b
}

// Log is a sequence of bytes that starts in memory, and goes on in a file once
// its budget is spent. It has one writer and any number of readers.
type Log struct {
	place  Place
	budget *Budget

	mu     sync.RWMutex
	blocks [][]byte // the start of the log
	file   *File    // holds what follows them
	tail   []byte   // the rest: less than a block
	closed bool
	parts  [][]byte
}

// NewLog returns an empty log that spills to place.
func NewLog(place Place, budget *Budget) *Log { return &Log{place: place, budget: budget} }

// Len returns the bytes written. Only the writer may call it.
func (l *Log) Len() int64 { return l.inBlocks() + l.file.Size() + int64(len(l.tail)) }

func (l *Log) inBlocks() int64 { return int64(len(l.blocks)) * blockSize }

// Append adds parts to the end of the log.
func (l *Log) Append(parts ...[]byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return os.ErrClosed
	}
	if l.file != nil && sizeOf(parts) >= blockSize/2 { // spare it a copy
		l.parts = append(append(l.parts[:0], l.tail), parts...)
		defer clear(l.parts)
		err := l.file.Append(l.parts...)
		if err == nil {
			l.tail = l.tail[:0]
		}
		return err
	}
	for _, p := range parts {
		for len(p) > 0 {
			if len(l.tail) == blockSize {
				if err := l.retireTail(); err != nil {
					return err
				}
			}
			if l.tail == nil {
				l.tail = make([]byte, 0, blockSize)
				grow.Prefault(l.tail[:blockSize])
			}
			n := min(len(p), blockSize-len(l.tail))
			l.tail, p = append(l.tail, p[:n]...), p[n:]
		}
	}
	return nil
}

func sizeOf(parts [][]byte) (size int) {
	for _, p := range parts {
		size += len(p)
	}
	return size
}

func (l *Log) retireTail() (err error) {
	if l.file == nil {
		if l.budget.free.Add(-blockSize) >= 0 {
			l.blocks, l.tail = append(l.blocks, l.tail), nil
			return nil
		}
		if l.file, err = l.place.Create(); err != nil {
			return err
		}
	}
	if err := l.file.Append(l.tail); err != nil {
		return err
	}
	l.tail = l.tail[:0]
	return nil
}

// ReadAt implements io.ReaderAt.
func (l *Log) ReadAt(p []byte, offset int64) (int, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	done := 0
	for done < len(p) {
		at := offset + int64(done)
		switch inFile := at - l.inBlocks(); {
		case inFile < 0:
			done += copy(p[done:], l.blocks[at/blockSize][at%blockSize:])
		case inFile < l.file.Size():
			part := p[done:][:min(int64(len(p)-done), l.file.Size()-inFile)]
			if err := l.file.Fill(part, inFile); err != nil {
				return done, err
			}
			done += len(part)
		case inFile-l.file.Size() < int64(len(l.tail)):
			done += copy(p[done:], l.tail[inFile-l.file.Size():])
		default:
			return done, io.EOF
		}
	}
	return done, nil
}

// View returns some bytes in place, where they never change, or nil unless they lie together in memory.
func (l *Log) View(offset int64, size int) []byte {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if start := int(offset % blockSize); offset < l.inBlocks() && start+size <= blockSize {
		return l.blocks[offset/blockSize][start : start+size]
	}
	return nil
}

// WillRead has the system fetch some bytes from the disk, if they are not in its cache.
func (l *Log) WillRead(offset int64, size int) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.file != nil && offset >= l.inBlocks() {
		readAhead(l.file.file, offset-l.inBlocks(), size)
	}
}

// Close frees the memory and the file.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file.Close()
	l.blocks, l.file, l.tail, l.closed = nil, nil, nil, true
}
