//go:build !amd64 || purego

package deflate

func findMatches(m *matcher, tokens []token, src []byte, end int) { findMatchesGo(m, tokens, src, end) }

func encodeBytes(w *bitWriter, src []byte, codes *codeTable) { encodeBytesGo(w, src, codes) }

func encodeTokens(w *bitWriter, tokens []token, codes *codeTable) {
	encodeTokensGo(w, tokens, codes)
}
