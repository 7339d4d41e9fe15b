//go:build !purego

package lz

import "golang.org/x/sys/cpu"

// The assembly does the bulk of each loop, and its twin in Go the rest.
// It also uses LZCNT, which every processor with BMI2 has.
var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func findMatches(m *matcher, src []byte, end int) {
	const readAhead = 32
	if safe := min(end, len(src)-readAhead); useAssembly && m.at < safe {
		findMatchesAVX2(m, src, safe)
	}
	findMatchesGo(m, src, end)
}

func findDoubles(m *matcher, src []byte, end int) {
	if !useAssembly {
		findDoublesGo(m, src, end)
	} else if m.at < end {
		findDoublesBMI2(m, src, end)
	}
}

// tokenize needs room for all the tokens, and tokenOverhang more.
func tokenize(tokens []token, src []byte, matches []match) []token {
	n := countClear(matches, len(src)-tokenOverhang)
	if !useAssembly || n == 0 {
		return tokenizeGo(tokens, src, 0, matches)
	}
	count := tokenizeAVX2(&tokens[:1][0], &src[0], &matches[0], n)
	return tokenizeGo(tokens[:count], src, int(matches[n-1].at)+int(matches[n-1].length), matches[n:])
}

// countClear returns how many matches start no later than a place.
func countClear(matches []match, place int) int {
	n := len(matches)
	for n > 0 && int(matches[n-1].at) > place {
		n--
	}
	return n
}

func addSequences(w *sequenceWriter, src []byte, matches []match) {
	if n := countClear(matches, len(src)-literalStep); useAssembly && n > 0 {
		addSequencesAVX2(w, &src[0], matches[:n], literalLengths, matchLengths)
		matches = matches[n:]
	}
	addSequencesGo(w, src, matches)
}

func encodeSequences(w *bitWriter, sequences []sequence, tables *[3]*fseTable, states *[3]uint32) {
	if !useAssembly {
		encodeSequencesGo(w, sequences, tables, states)
	} else if len(sequences) > 0 {
		encodeSequencesBMI2(w, sequences, tables, states)
	}
}

func encodeBytes(w *bitWriter, src []byte, codes *codeTable) {
	if n := len(src) &^ 3; useAssembly && n > 0 {
		encodeBytesBMI2(w, &src[0], n, codes)
		src = src[n:]
	}
	encodeBytesGo(w, src, codes)
}

func encodeTokens(w *bitWriter, tokens []token, codes *codeTable) {
	if n := len(tokens) &^ 3; useAssembly && n > 0 {
		encodeTokensBMI2(w, &tokens[0], n, codes)
		tokens = tokens[n:]
	}
	encodeTokensGo(w, tokens, codes)
}

//go:noescape
func findMatchesAVX2(m *matcher, src []byte, end int)

//go:noescape
func findDoublesBMI2(m *matcher, src []byte, end int)

//go:noescape
func tokenizeAVX2(tokens *token, src *byte, matches *match, n int) int

//go:noescape
func encodeBytesBMI2(w *bitWriter, src *byte, n int, codes *codeTable)

//go:noescape
func encodeTokensBMI2(w *bitWriter, tokens *token, n int, codes *codeTable)

//go:noescape
func addSequencesAVX2(w *sequenceWriter, src *byte, matches []match, literals, lengths *lengthAlphabet)

//go:noescape
func encodeSequencesBMI2(w *bitWriter, sequences []sequence, tables *[3]*fseTable, states *[3]uint32)
