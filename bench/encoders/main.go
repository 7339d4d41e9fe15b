// Encoders times our DEFLATE and Zstandard encoders beside the levels of
// klauspost/compress, on files cut into chunks as ORC's streams are.
//
//	go run ./bench/encoders FILE...
//
// For real streams, give it ORC files that were written with --compression none.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"orcfan/bench/cputime"
	"orcfan/internal/orc/lz"
)

const chunkSize = 256 << 10

type encoder struct {
	name     string
	compress func(dst, src []byte) []byte
}

func encoders() []encoder {
	var ours lz.Encoder
	all := []encoder{{"zlib, ours", func(dst, src []byte) []byte { return ours.AppendDeflate(dst, src, lz.Text) }}}
	for level := 1; level <= 5; level++ {
		w := must(flate.NewWriter(nil, level))
		all = append(all, encoder{fmt.Sprint("zlib, level ", level), func(dst, src []byte) []byte {
			out := bytes.NewBuffer(dst)
			w.Reset(out)
			must(w.Write(src))
			must(0, w.Close())
			return out.Bytes()
		}})
	}
	all = append(all, encoder{"zstd, ours", func(dst, src []byte) []byte { return ours.AppendZstd(dst, src, lz.Text) }})
	for _, level := range []zstd.EncoderLevel{zstd.SpeedFastest, zstd.SpeedDefault} {
		w := must(zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false)))
		all = append(all, encoder{"zstd, " + level.String(), func(dst, src []byte) []byte { return w.EncodeAll(src, dst) }})
	}
	return all
}

func main() {
	log.SetFlags(0)
	fmt.Println("| File | Encoder | MB/s | Size |\n|---|---|--:|--:|")
	for _, name := range os.Args[1:] {
		data := must(os.ReadFile(name))
		for _, e := range encoders() {
			var out []byte
			start, size := cputime.Seconds(), 0
			for chunk := range slices.Chunk(data, chunkSize) {
				out = e.compress(out[:0], chunk)
				size += len(out)
			}
			seconds := cputime.Seconds() - start
			fmt.Printf("| %s | %s | %.0f | %.2f%% |\n", name, e.name, float64(len(data))/1e6/seconds, 100*float64(size)/float64(len(data)))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
