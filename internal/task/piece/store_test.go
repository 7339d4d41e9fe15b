package piece

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"orcfan/internal/task/spill"
)

func TestKeptPiecesOutliveTheirBufferWithinTheStoresMemory(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	r, l := rand.New(source), LayoutOf(3)
	for _, memory := range []int{0, pageSize / 3, 5 * pageSize / 2} {
		s := &Store{Place: spill.Place{Dir: t.TempDir()}, Memory: memory}
		for range 2 { // the second time in pages that were used before
			var kept []Piece
			var want [][]byte
			buffer, held := make([]byte, 200<<10), 0
			for range 50 {
				data := buffer[:l.HeaderSize()+1+r.IntN(len(buffer)-l.HeaderSize())]
				source.Read(data)
				p, err := s.Keep(InMemory(data), l)
				if err != nil {
					t.Fatal(err)
				}
				if len(p.Head) == p.Size {
					held += p.Size
				}
				kept, want = append(kept, p), append(want, bytes.Clone(data))
			}
			if held > memory || held < memory/3 {
				t.Errorf("a store of %d bytes holds %d", memory, held)
			}
			for i, p := range kept {
				if got, err := p.Read(0, p.Size, new([]byte)); err != nil || !bytes.Equal(got, want[i]) {
					t.Fatalf("with %d bytes of memory, piece %d has changed: %v", memory, i, err)
				}
			}
			s.Clear()
		}
	}
}
