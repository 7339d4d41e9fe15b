//go:build !purego

package deflate

import "golang.org/x/sys/cpu"

// The assembly does the bulk of each loop, and its twin in Go the rest.
// It also uses LZCNT, which every processor with BMI2 has.
var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func findMatches(m *matcher, tokens []token, src []byte, end int) {
	const readAhead = maxMatch + 32
	if safe := min(end, len(src)-readAhead); useAssembly && m.at < safe {
		findMatchesAVX2(m, &tokens[0], &src[0], safe)
	}
	findMatchesGo(m, tokens, src, end)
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
func findMatchesAVX2(m *matcher, tokens *token, src *byte, end int)

//go:noescape
func encodeBytesBMI2(w *bitWriter, src *byte, n int, codes *codeTable)

//go:noescape
func encodeTokensBMI2(w *bitWriter, tokens *token, n int, codes *codeTable)
