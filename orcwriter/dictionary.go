package orcwriter

import (
	"bytes"
	"hash/maphash"

	"orcfan/internal/orc/chunk"
)

// A dictionary gives each distinct value, a word, an id in the order of arrival.
type dictionary struct {
	data  []byte
	ends  []uint32 // word i is data[ends[i]:ends[i+1]]
	slots []uint64 // open addressing: 32 bits of a word's hash, then its id plus 1
}

// The seed shows nowhere in a file, because the words are sorted before they are written.
var hashSeed = maphash.MakeSeed()

// A reader keeps a whole dictionary in memory.
const (
	maxDictionaryBytes = 32 << 20
	maxWords           = 1 << idBits
)

func (d *dictionary) len() int { return len(d.ends) - 1 }

// isFull reports whether another piece of values could be too much.
func (d *dictionary) isFull() bool {
	return len(d.data) > maxDictionaryBytes || d.len()+pieceRows > maxWords
}

func (d *dictionary) word(id uint32) []byte { return d.data[d.ends[id]:d.ends[id+1]] }

// add appends the id of each value to ids.
func (d *dictionary) add(ids []uint32, data []byte, offsets []int32) []uint32 {
	d.reserve(len(offsets) - 1)
	mask := uint64(len(d.slots) - 1)
	for i, end := range offsets[1:] {
		value := data[offsets[i]:end]
		hash := maphash.Bytes(hashSeed, value) >> 32
		at := hash & mask
		for slot := d.slots[at]; slot>>32 != hash || slot == 0 || !bytes.Equal(d.word(uint32(slot)-1), value); slot = d.slots[at] {
			if slot == 0 {
				d.slots[at] = hash<<32 | uint64(len(d.ends))
				d.data = append(d.data, value...)
				d.ends = append(d.ends, uint32(len(d.data)))
				break
			}
			at = (at + 1) & mask
		}
		ids = append(ids, uint32(d.slots[at])-1)
	}
	return ids
}

// reserve makes room for n more words, with half of the slots to spare.
func (d *dictionary) reserve(n int) {
	size := max(len(d.slots), 8)
	for size < 2*(d.len()+n) {
		size *= 2
	}
	if size == len(d.slots) {
		return
	}
	old := append([]uint64(nil), d.slots...)
	d.slots = resize(d.slots, size)
	clear(d.slots)
	mask := uint64(size - 1)
	for _, slot := range old {
		if slot != 0 {
			at := slot >> 32 & mask
			for d.slots[at] != 0 {
				at = (at + 1) & mask
			}
			d.slots[at] = slot
		}
	}
}

// appendWords appends words and their lengths, until the ids end or a chunk's worth is appended.
func (d *dictionary) appendWords(dst []byte, lengths []int64, ids []uint32) ([]byte, []int64) {
	limit := len(dst) + chunk.BlockSize/4
	for _, id := range ids {
		word := d.word(id)
		if dst, lengths = append(dst, word...), append(lengths, int64(len(word))); len(dst) >= limit {
			break
		}
	}
	return dst, lengths
}

func (d *dictionary) reset() {
	d.data, d.ends, d.slots = d.data[:0], append(d.ends[:0], 0), d.slots[:0]
}

func (d *dictionary) measure(f *footprint) {
	measure(f, d.data)
	measure(f, d.ends)
	measure(f, d.slots)
}
