package deflate

import "math/bits"

// A token is a literal byte, the length of a match, or the distance that follows a length.
// Its low half is a symbol, and its high half a distance's extra bits. All three
// kinds are counted and written alike, without a branch.
type token uint32

// The symbols of tokens: 256 bytes, 256 lengths, and DEFLATE's distance codes.
const (
	firstLength   = 256
	firstDistance = 512
	symbolSlots   = 1024 // a power of two, to spare the checks of bounds
)

// The format's limits and alphabets.
const (
	minMatch      = 3
	maxMatch      = 258
	window        = 32 << 10
	maxStored     = 1<<16 - 1
	endOfBlock    = 256
	literalCodes  = 286 // bytes, the end of a block, and lengths
	distanceCodes = 30
)

func lengthToken(length int) token { return token(firstLength + length - minMatch) }

func distanceToken(distance int) token {
	d := uint32(distance - 1)
	extra := uint32(bits.Len32(d|2)-2) & 31
	return token(firstDistance + 2*extra + d>>extra | d&(1<<extra-1)<<16)
}

func distanceExtraBits(code int) int { return max(code/2-1, 0) }

// lengthCodes gives the code of each length less minMatch, and the count of its extra bits.
var lengthCodes = func() (codes [256]struct{ code, extraBits uint16 }) {
	for n := range codes {
		extra := bits.Len(uint(n|4)) - 3
		codes[n].code, codes[n].extraBits = uint16(endOfBlock+1+4*extra+n>>extra), uint16(extra)
	}
	codes[255].code, codes[255].extraBits = literalCodes-1, 0
	return codes
}()
