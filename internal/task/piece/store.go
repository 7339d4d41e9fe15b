package piece

import (
	"io"
	"slices"

	"orcfan/internal/task/spill"
)

const (
	// logSize is where a Store starts another log, so that the disk holds no more than the open stripes.
	logSize = 64 << 20
	// headersSize is how many bytes of headers are allocated at once.
	headersSize = 32 << 10
	// pageSize is how many bytes of whole pieces are.
	pageSize = 1 << 20
)

// Store keeps a folder's pieces until they are used: the first in memory, and
// the rest where they already lie or else on the local disk.
type Store struct {
	Place  spill.Place
	Memory int

	pages   [][]byte // those before page are full
	page    int
	headers []byte
	logs    []*spill.Log
}

// Keep returns a piece like p that stays valid until it is freed.
func (s *Store) Keep(p Piece, l Layout) (Piece, error) {
	if p.Lasting {
		return p, nil
	}
	if len(p.Head) == p.Size && s.makeRoom(p.Size) {
		page := append(s.pages[s.page], p.Head...)
		s.pages[s.page] = page
		return InMemory(page[len(page)-p.Size:]), nil
	}
	if p.Store == nil {
		if len(s.logs) == 0 || s.logs[len(s.logs)-1].Len() >= logSize {
			s.logs = append(s.logs, spill.NewLog(s.Place, spill.NewBudget(0)))
		}
		log := s.logs[len(s.logs)-1]
		p.Store, p.Offset = log, log.Len()
		if err := log.Append(p.Head); err != nil {
			return p, err
		}
	}
	size := l.HeaderSize()
	if len(s.headers)+size > cap(s.headers) {
		s.headers = make([]byte, 0, headersSize)
	}
	s.headers = append(s.headers, p.Head[:size]...)
	p.Head = s.headers[len(s.headers)-size:]
	return p, nil
}

// makeRoom turns to a page with room for so many bytes, if the Store's memory allows one.
func (s *Store) makeRoom(bytes int) bool {
	size := min(pageSize, s.Memory)
	if bytes > size {
		return false
	}
	if s.page < len(s.pages) && len(s.pages[s.page])+bytes > size {
		s.page++
	}
	if s.page == len(s.pages) && (s.page+1)*size <= s.Memory {
		s.pages = append(s.pages, make([]byte, 0, size))
	}
	return s.page < len(s.pages)
}

// Free gives up the logs that hold nothing after the given pieces, which are the oldest.
func (s *Store) Free(pieces []Piece) {
	last := pieces[len(pieces)-1].Store
	if at := slices.IndexFunc(s.logs, func(l *spill.Log) bool { return io.ReaderAt(l) == last }); at > 0 {
		s.closeLogs(at)
	}
}

// Clear frees all pieces.
func (s *Store) Clear() {
	for i, page := range s.pages {
		s.pages[i] = page[:0]
	}
	s.page, s.headers = 0, s.headers[:0]
	s.closeLogs(len(s.logs))
}

func (s *Store) closeLogs(count int) {
	for _, log := range s.logs[:count] {
		log.Close()
	}
	s.logs = slices.Delete(s.logs, 0, count)
}
