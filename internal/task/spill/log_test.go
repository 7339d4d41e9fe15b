package spill

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAViewOfALogNeverChanges(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	data := make([]byte, 6*blockSize)
	source.Read(data)
	r := rand.New(source)

	log := NewLog(Place{Dir: t.TempDir()}, NewBudget(3*blockSize))
	views := map[int][]byte{}
	for part := range slices.Chunk(data, 10_001) {
		if err := log.Append(part); err != nil {
			t.Fatal(err)
		}
		for _, from := range []int{r.IntN(int(log.Len())), int(log.Len()) - len(part)} {
			if view := log.View(int64(from), min(len(part), int(log.Len())-from)); view != nil {
				views[from] = view
			}
		}
	}
	log.Close()
	if len(views) == 0 {
		t.Fatal("no bytes could be viewed in place")
	}
	for from, view := range views {
		if !bytes.HasPrefix(data[from:], view) {
			t.Errorf("the view at byte %d has changed", from)
		}
	}
}
