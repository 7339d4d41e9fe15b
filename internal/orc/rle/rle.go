// Package rle holds ORC's run-length encodings of integers, bytes and bits,
// in both directions.
package rle

// MaxRun is the most values in one run of integers, in version 2.
const MaxRun = 512

// The four forms of a version 2 run, as the top bits of its first byte.
const (
	shortRepeat = iota << 6
	direct
	patchedBase
	delta
)

const (
	minRepeat      = 3 // the shortest repeat, of integers or of bytes
	maxShortRepeat = 10
	maxByteRepeat  = 130
	maxByteLiteral = 128
	maxPatches     = 31
	maxPatchGap    = 255
)

// codeWidths lists the widths that packed values may have, by the code that a header holds.
var codeWidths = [32]uint8{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
	26, 28, 30, 32, 40, 48, 56, 64,
}

// widthCodes gives the code of the narrowest legal width for 0 to 64 bits.
var widthCodes = func() (codes [65]uint8) {
	code := uint8(0)
	for bits := range codes {
		if bits > int(codeWidths[code]) {
			code++
		}
		codes[bits] = code
	}
	return codes
}()

// legalWidth rounds a number of bits up to a width that a header can name.
func legalWidth(bits int) int { return int(codeWidths[widthCodes[bits]]) }

// Zigzag interleaves negative and positive numbers, so that small ones have few bits.
func Zigzag(v int64) uint64 { return uint64(v<<1 ^ v>>63) }

// Unzigzag undoes Zigzag.
func Unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }
