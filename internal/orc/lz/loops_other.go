//go:build !amd64 || purego

package lz

func findMatches(m *matcher, src []byte, end int) { findMatchesGo(m, src, end) }

func findDoubles(m *matcher, src []byte, end int) { findDoublesGo(m, src, end) }

func tokenize(tokens []token, src []byte, matches []match) []token {
	return tokenizeGo(tokens, src, 0, matches)
}

func encodeBytes(w *bitWriter, src []byte, codes *codeTable) { encodeBytesGo(w, src, codes) }

func encodeTokens(w *bitWriter, tokens []token, codes *codeTable) {
	encodeTokensGo(w, tokens, codes)
}

func addSequences(w *sequenceWriter, src []byte, matches []match) { addSequencesGo(w, src, matches) }

func encodeSequences(w *bitWriter, sequences []sequence, tables *[3]*fseTable, states *[3]uint32) {
	encodeSequencesGo(w, sequences, tables, states)
}
