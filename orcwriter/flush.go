package orcwriter

import (
	"fmt"
	"math"

	"orcfan/internal/base/grow"
	"orcfan/internal/orc/meta"
)

// Growth is the sizes of a stripe that grow in step with its rows.
type Growth struct {
	// Data is the bytes of its values in the file.
	Data int
	// DictionaryIDs is the memory that says which entry of a dictionary each value is.
	DictionaryIDs int
}

// Flushed returns the sizes of what Flush last gave, from which those of more such rows can be estimated.
func (e *Encoder) Flushed() Growth { return e.flushed }

// Flush ends the open stripe and appends it to dst, for File.AddStripe.
// It holds no file offsets, so it may be stored or sent anywhere first.
// A stripe without rows gives no bytes.
func (e *Encoder) Flush(dst []byte) ([]byte, error) {
	if e.err != nil || e.rows == 0 {
		return dst, e.err
	}
	e.peak = max(e.peak, e.Size())
	defer e.Reset()
	start := len(dst)
	if size := e.finishColumns(); size > cap(dst)-start {
		dst = grow.Room(dst, size)
		// Page faults would make the copy so slow that a garbage collection spins, waiting for it.
		grow.Prefault(dst[start : start+e.chunks.used])
	}
	dst = e.appendData(dst)
	data := len(dst)
	dst = e.appendIndex(dst)
	e.flushed.Data = data - start
	if len(dst)-start > math.MaxInt32 || e.rows > maxStripeRows {
		return dst[:start], stripeTooLarge(e.rows, len(dst)-start)
	}
	t := trailer{
		rows: e.rows, data: data - start, index: len(dst) - data, columns: len(e.columns),
		largestChunk: e.compressor.Largest, fingerprint: e.fingerprint,
	}
	e.compressor.Largest = 0
	if e.first > 0 {
		t.firstID = e.firstIDs[e.first]
	}
	return appendTrailer(dst, e.described, t), nil
}

func stripeTooLarge(rows, bytes int) error {
	return fmt.Errorf("a stripe of %d rows and %d bytes is more than readers take; flush sooner", rows, bytes)
}

// finishColumns ends each column's streams, and returns about how many bytes Flush will append.
func (e *Encoder) finishColumns() (size int) {
	const perGroup, perColumn = 64, 128
	e.described, e.flushed = grow.Resize(e.described, len(e.columns)), Growth{}
	for i, c := range e.columns {
		d := &e.described[i]
		d.encoding, d.data, d.index = c.finish(), d.data[:0], d.index[:0]
		d.stats.reset()
		for g := range c.groups {
			d.stats.merge(&c.groups[g])
		}
		if d.encoding.Kind.IsDictionary() {
			e.flushed.DictionaryIDs += 4 * int(d.stats.count)
		}
		size += perColumn + perGroup*len(c.groups) + len(c.blooms)
		for _, s := range c.streams {
			size += len(s.raw)
		}
	}
	return size + e.chunks.used
}

func (e *Encoder) appendData(dst []byte) []byte {
	for i, c := range e.columns {
		for _, s := range c.streams {
			start := len(dst)
			dst = s.appendTo(dst)
			e.described[i].data = append(e.described[i].data, meta.Stream{Kind: s.kind, Length: uint64(len(dst) - start)})
		}
	}
	return dst
}

// appendIndex appends each column's row index and bloom filters.
func (e *Encoder) appendIndex(dst []byte) []byte {
	add := func(d *columnSummary, kind meta.StreamKind, raw []byte) {
		start := len(dst)
		dst = e.compressor.Append(dst, raw)
		d.index = append(d.index, meta.Stream{Kind: kind, Length: uint64(len(dst) - start)})
	}
	for i, c := range e.columns {
		e.bytes = e.bytes[:0]
		for g := range c.groups {
			e.positions = e.positions[:0]
			for _, s := range c.streams {
				e.positions = s.appendPosition(e.positions, g, e.options.Compression != None)
			}
			e.exporter.reset()
			e.exporter.export(&e.exported, &c.groups[g], c.typ)
			e.bytes = meta.AppendIndexEntry(e.bytes, e.positions, &e.exported)
		}
		add(&e.described[i], meta.RowIndex, e.bytes)
		if c.hasBloom {
			add(&e.described[i], meta.BloomFilterUTF8, c.blooms)
		}
	}
	return dst
}
