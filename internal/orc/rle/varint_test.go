package rle

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestVarintsAreThoseOfTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		values, want := make([]int64, r.IntN(40)), []byte("before")
		for i := range values {
			edge := int64(1) << r.IntN(55)
			values[i] = [...]int64{0, edge, edge - 1, -edge, -edge - 1, 1<<55 - 1, -1 << 55, int64(r.Uint64()) >> (8 + r.IntN(56))}[r.IntN(8)]
			want = binary.AppendVarint(want, values[i])
		}
		if got := AppendVarints([]byte("before"), values); !bytes.Equal(got, want) {
			t.Fatalf("%v became %x, not %x", values, got, want)
		}
	}
}
