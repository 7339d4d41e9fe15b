package codec

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

var plain = []byte(strings.Repeat("one line of text\n", 40))

func streamed[W io.WriteCloser](open func(io.Writer) W) []byte {
	var b bytes.Buffer
	w := open(&b)
	w.Write(plain)
	w.Close()
	return b.Bytes()
}

// inHadoopBlock frames the text as one block of several chunks.
func inHadoopBlock(compress func([]byte) []byte) []byte {
	out := binary.BigEndian.AppendUint32(nil, uint32(len(plain)))
	for chunk := range slices.Chunk(plain, 300) {
		packed := compress(chunk)
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(packed))), packed...)
	}
	return out
}

func samples() map[string][]byte {
	bzipped, _ := hex.DecodeString("425a6839314159265359bf061fde000117d18000104000032584402000508018052a9a0da4c13b09e09b09d8982609b1342609a1304e09a13827e2ee48a70a1217e0c3fbc0") // the standard library cannot write bzip2
	return map[string][]byte{
		"a.gz":          streamed(gzip.NewWriter),
		"a.deflate":     streamed(zlib.NewWriter),
		"a.bz2":         bzipped,
		"a.zst":         streamed(func(w io.Writer) *zstd.Encoder { e, _ := zstd.NewWriter(w); return e }),
		"framed.snappy": streamed(snappy.NewBufferedWriter),
		"framed.lz4":    streamed(lz4.NewWriter),
		"a.snappy":      inHadoopBlock(func(b []byte) []byte { return snappy.Encode(nil, b) }),
		"a.lz4": inHadoopBlock(func(b []byte) []byte {
			packed := make([]byte, lz4.CompressBlockBound(len(b)))
			n, _ := lz4.CompressBlock(b, packed, nil)
			return packed[:n]
		}),
	}
}

func decode(d *Decoders, name string, data []byte) ([]byte, error) {
	c, _ := ByName(name)
	r, err := d.Open(c, bufio.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, 1<<20))
}

func TestJoinedStreamsAreReadAndCutOnesFail(t *testing.T) {
	var d Decoders
	for name, data := range samples() {
		joined := slices.Concat(data, data)
		if got, err := decode(&d, name, joined); err != nil || !bytes.Equal(got, slices.Concat(plain, plain)) {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
		for n := 1; n < len(joined); n++ {
			// Snappy's frames have no end mark, so its first is a whole file.
			whole := n == len(data) || name == "framed.snappy" && n%len(data) == len(snappyMagic)
			if got, err := decode(&d, name, joined[:n]); err == nil && !whole {
				t.Errorf("%s cut to %d of %d bytes gives %d and no error", name, n, len(joined), len(got))
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples() {
		f.Add(data)
	}
	var d Decoders
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"a.snappy", "a.lz4", "a.deflate"} {
			got, err := decode(&d, name, data)
			if again, errAgain := decode(new(Decoders), name, data); !bytes.Equal(got, again) || (err == nil) != (errAgain == nil) {
				t.Fatalf("%s: a reused decoder gives %v, a new one %v", name, err, errAgain)
			}
		}
	})
}
