package lz

import (
	"math/bits"
	"slices"
)

const maxStateLog = 9

// An fseTable codes up to 64 symbols with finite state entropy. The last symbol is coded first.
type fseTable struct {
	log     int
	states  [1 << maxStateLog]uint16 // grouped by symbol, each from 1<<log up
	symbols [64]fseSymbol
}

type fseSymbol struct {
	bits  uint32 // added to a state, its high half is how many bits go out
	group int16  // added to what is left of the state, it gives the next one's place
	first uint16 // the state to start in
}

// step returns the state after a symbol, and the bits that go out.
func (t *fseTable) step(state uint32, symbol uint8) (next, out, count uint32) {
	s := &t.symbols[symbol%64]
	count = (state + s.bits) >> 16 & 31
	rest := state >> count
	return uint32(t.states[(rest+uint32(s.group))%(1<<maxStateLog)]), state - rest<<count, count
}

// build fills the table from each symbol's share of the 1<<log states. A share of -1 is a rare symbol's one state.
func (t *fseTable) build(shares []int, log int) {
	size := 1 << log
	var owners [1 << maxStateLog]uint8
	var next [64]uint16
	last, sum := size-1, 0
	for symbol, share := range shares {
		if share < 0 {
			owners[last], last, share = uint8(symbol), last-1, 1
		}
		most := log - (bits.Len(uint(max(share-1, 1))) - 1)
		t.symbols[symbol].bits, t.symbols[symbol].group = uint32(most<<16-share<<most), int16(sum-share)
		next[symbol], sum = uint16(sum), sum+share
	}
	at, stride := 0, size/2+size/8+3
	for symbol, share := range shares {
		for range share {
			owners[at%len(owners)] = uint8(symbol)
			for at = (at + stride) & (size - 1); at > last; {
				at = (at + stride) & (size - 1)
			}
		}
	}
	firsts := next
	for state, symbol := range owners[:size] {
		t.states[next[symbol%64]%(1<<maxStateLog)] = uint16(size + state)
		next[symbol%64]++
	}
	for symbol := range shares {
		t.symbols[symbol].first = t.states[firsts[symbol]%(1<<maxStateLog)]
	}
	t.log = log
}

// describe builds the table for the counts of two or more symbols, and appends its description.
func (t *fseTable) describe(dst []byte, counts []uint32, total, maxLog int) []byte {
	for counts[len(counts)-1] == 0 {
		counts = counts[:len(counts)-1]
	}
	const minLog = 5
	log := min(max(bits.Len(uint(total))-3, bits.Len(uint(len(counts))), minLog), maxLog)
	var room [64]int
	shares, excess := room[:len(counts)], -1<<log
	for symbol, count := range counts {
		if count > 0 {
			shares[symbol] = max((int(count)<<log+total/2)/total, 1)
			excess += shares[symbol]
		}
	}
	// The largest shares are the least hurt by what rounding has left over.
	for excess != 0 {
		largest := &shares[slices.Index(shares, slices.Max(shares))]
		taken := min(excess, max(*largest/8, 1))
		*largest, excess = *largest-taken, excess-taken
	}
	t.build(shares, log)

	var w bitWriter
	w.start(dst)
	w.reserve(16 * len(shares))
	w.write(uint32(log-minLog), 4)
	for symbol, left := 0, 1<<log; symbol < len(shares); {
		// A share is written plus one, and small ones with a bit less than the largest that is still possible.
		share := shares[symbol]
		width := bits.Len(uint(left + 1))
		switch value, small := share+1, 1<<width-2-left; {
		case value < small:
			w.write(uint32(value), uint8(width-1))
		case value < 1<<(width-1):
			w.write(uint32(value), uint8(width))
		default:
			w.write(uint32(value+small), uint8(width))
		}
		symbol, left = symbol+1, left-share
		for zeros := 3; share == 0 && zeros == 3; symbol += zeros {
			for zeros = 0; zeros < 3 && shares[symbol+zeros] == 0; {
				zeros++
			}
			w.write(uint32(zeros), 2)
		}
	}
	return w.finish()
}

// appendTwoStates appends two or more symbols, coded by two states in turn.
func (t *fseTable) appendTwoStates(dst, symbols []uint8) []byte {
	var w bitWriter
	w.start(dst)
	w.reserve((len(symbols) + 2) * t.log)
	var states [2]uint32
	for i := len(symbols) - 1; i >= 0; i-- {
		if i >= len(symbols)-2 {
			states[i%2] = uint32(t.symbols[symbols[i]].first)
			continue
		}
		next, out, count := t.step(states[i%2], symbols[i])
		w.write(out, uint8(count))
		states[i%2] = next
	}
	t.writeState(&w, states[1])
	t.writeState(&w, states[0])
	w.write(1, 1)
	return w.finish()
}

func (t *fseTable) writeState(w *bitWriter, state uint32) {
	w.write(state&(1<<t.log-1), uint8(t.log))
}
