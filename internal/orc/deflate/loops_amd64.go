//go:build !purego

package deflate

import "github.com/klauspost/cpuid/v2"

// The assembly does the bulk of each loop, and its twin in Go the rest.
var useAssembly = cpuid.CPU.Supports(cpuid.AVX2, cpuid.BMI1, cpuid.BMI2, cpuid.LZCNT)

func findMatches(m *matcher, tokens []token, src []byte, end int) {
	const readAhead = maxMatch + 32
	if safe := min(end, len(src)-readAhead); useAssembly && m.at < safe {
		findMatchesAVX2(m, &tokens[0], &src[0], safe)
	}
	findMatchesGo(m, tokens, src, end)
}

func encodeBytes(w *bitWriter, src []byte, codes *[symbolSlots]code) {
	if n := len(src) &^ 3; useAssembly && n > 0 {
		encodeBytesBMI2(w, &src[0], n, codes)
		src = src[n:]
	}
	encodeBytesGo(w, src, codes)
}

func encodeTokens(w *bitWriter, tokens []token, codes *[symbolSlots]code) {
	if n := len(tokens) &^ 3; useAssembly && n > 0 {
		encodeTokensBMI2(w, &tokens[0], n, codes)
		tokens = tokens[n:]
	}
	encodeTokensGo(w, tokens, codes)
}

//go:noescape
func findMatchesAVX2(m *matcher, tokens *token, src *byte, end int)

//go:noescape
func encodeBytesBMI2(w *bitWriter, src *byte, n int, codes *[symbolSlots]code)

//go:noescape
func encodeTokensBMI2(w *bitWriter, tokens *token, n int, codes *[symbolSlots]code)
