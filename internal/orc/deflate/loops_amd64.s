//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define M     R8  // the matcher
#define SRC   SI
#define OUT   DI  // the next token
#define AT    BX
#define MUL   R9
#define SHIFT R10
#define LIT   R11 // the first byte that is not yet a token
#define END   R12
#define MASK  R13
#define FROM  DX  // the candidate
#define LEN   R14

// REMEMBER puts the place in AX into the table.
#define REMEMBER \
	MOVQ  (SRC)(AX*1), CX; \
	IMULQ MUL, CX; \
	SHRXQ SHIFT, CX, CX; \
	MOVW  AX, matcher_table(M)(CX*2)

// func findMatchesAVX2(m *matcher, tokens *token, src *byte, end int)
TEXT ·findMatchesAVX2(SB), NOSPLIT, $0-32
	MOVQ m+0(FP), M
	MOVQ tokens+8(FP), OUT
	MOVQ src+16(FP), SRC
	MOVQ end+24(FP), END
	MOVQ matcher_tokens(M), AX
	LEAQ (OUT)(AX*4), OUT
	MOVQ matcher_at(M), AT
	MOVQ matcher_literal(M), LIT
	MOVQ matcher_multiplier(M), MUL
	MOVQ matcher_shift(M), SHIFT
	MOVQ matcher_mask(M), MASK
	PCALIGN $64

try:
	MOVQ    (SRC)(AT*1), AX
	MOVQ    AX, CX
	IMULQ   MUL, CX
	SHRXQ   SHIFT, CX, CX
	MOVWQZX matcher_table(M)(CX*2), FROM
	MOVW    AT, matcher_table(M)(CX*2)
	SUBQ    AT, FROM
	ORQ     $-const_window, FROM
	ADDQ    AT, FROM
	XORQ    (SRC)(FROM*1), AX

	// The branch below is often mispredicted. A length worked out before it is ready when it recovers.
	VMOVDQU   (SRC)(AT*1), Y0
	VPCMPEQB  (SRC)(FROM*1), Y0, Y0
	VPMOVMSKB Y0, R15
	TESTQ     MASK, AX
	JZ        match
	INCQ      AT
	CMPQ      AT, END
	JLT       try
	JMP       done

match:
	INCL   R15
	JZ     long
	TZCNTL R15, LEN

literals:
	VPMOVZXBD (SRC)(LIT*1), Y0
	VPMOVZXBD 8(SRC)(LIT*1), Y1
	VMOVDQU   Y0, (OUT)
	VMOVDQU   Y1, 32(OUT)
	MOVQ      AT, AX
	SUBQ      LIT, AX
	CMPQ      AX, $16
	JGT       more
	LEAQ      8(OUT)(AX*4), OUT

	LEAL (const_firstLength-const_minMatch)(LEN), AX
	MOVL AX, -8(OUT)

	// The distance less one, its count of extra bits, and from them its token.
	NOTL   FROM
	ADDL   AT, FROM
	MOVL   FROM, AX
	ORL    $2, AX
	LZCNTL AX, AX
	MOVL   $30, CX
	SUBL   AX, CX
	SHRXL  CX, FROM, AX
	BZHIL  CX, FROM, FROM
	LEAL   const_firstDistance(AX)(CX*2), AX
	MOVW   AX, -4(OUT)
	MOVW   FROM, -2(OUT)

	LEAQ 1(AT), AX
	REMEMBER
	ADDQ LEN, AT
	LEAQ -1(AT), AX
	REMEMBER
	MOVQ AT, LIT
	CMPQ AT, END
	JLT  try

done:
	MOVQ AT, matcher_at(M)
	MOVQ LIT, matcher_literal(M)
	SUBQ tokens+8(FP), OUT
	SHRQ $2, OUT
	MOVQ OUT, matcher_tokens(M)
	VZEROUPPER
	RET

more:
	ADDQ $16, LIT
	ADDQ $64, OUT
	JMP  literals

long:
	LEAQ (SRC)(AT*1), AX
	LEAQ (SRC)(FROM*1), CX
	XORL LEN, LEN

longer:
	ADDL      $32, LEN
	VMOVDQU   (AX)(LEN*1), Y0
	VPCMPEQB  (CX)(LEN*1), Y0, Y0
	VPMOVMSKB Y0, R15
	INCL      R15
	JNZ       ends
	CMPL      LEN, $256
	JLT       longer

ends:
	TZCNTL  R15, R15
	ADDL    R15, LEN
	MOVL    $const_maxMatch, AX
	CMPL    LEN, AX
	CMOVLGT AX, LEN
	JMP     literals

#define W     R8 // the bitWriter
#define CODES R9
#define WORD  R10
#define COUNT R11

#define LOAD_WRITER \
	MOVQ bitWriter_out(W), OUT; \
	ADDQ bitWriter_at(W), OUT; \
	MOVQ bitWriter_word(W), WORD; \
	MOVQ bitWriter_count(W), COUNT

#define SAVE_WRITER \
	SUBQ bitWriter_out(W), OUT; \
	MOVQ OUT, bitWriter_at(W); \
	MOVQ WORD, bitWriter_word(W); \
	MOVQ COUNT, bitWriter_count(W)

// FLUSH stores the word, and moves on by its whole bytes. Only the low byte of COUNT is right before it.
#define FLUSH \
	MOVQ  WORD, (OUT); \
	MOVL  COUNT, AX; \
	ANDL  $56, AX; \
	ANDL  $7, COUNT; \
	SHRXQ AX, WORD, WORD; \
	SHRL  $3, AX; \
	ADDQ  AX, OUT

// PUT adds the bits in CX, which are the code of the symbol in AX.
#define PUT \
	SHLXQ COUNT, CX, CX; \
	ORQ   CX, WORD; \
	ADDL  code_total(CODES)(AX*8), COUNT

#define PUT_BYTE(offset) \
	MOVBLZX offset(SRC), AX; \
	MOVL    code_bits(CODES)(AX*8), CX; \
	PUT

#define PUT_TOKEN(offset) \
	MOVWLZX offset(SRC), AX; \
	MOVWLZX (offset+2)(SRC), CX; \
	MOVBLZX code_length(CODES)(AX*8), DX; \
	SHLXL   DX, CX, CX; \
	ORL     code_bits(CODES)(AX*8), CX; \
	PUT

// func encodeBytesBMI2(w *bitWriter, src *byte, n int, codes *codeTable)
TEXT ·encodeBytesBMI2(SB), NOSPLIT, $0-32
	MOVQ w+0(FP), W
	MOVQ src+8(FP), SRC
	MOVQ n+16(FP), END
	MOVQ codes+24(FP), CODES
	ADDQ SRC, END
	LOAD_WRITER
	PCALIGN $64

loop:
	PUT_BYTE(0)
	PUT_BYTE(1)
	PUT_BYTE(2)
	PUT_BYTE(3)
	FLUSH
	ADDQ $4, SRC
	CMPQ SRC, END
	JNE  loop
	SAVE_WRITER
	RET

// func encodeTokensBMI2(w *bitWriter, tokens *token, n int, codes *codeTable)
TEXT ·encodeTokensBMI2(SB), NOSPLIT, $0-32
	MOVQ w+0(FP), W
	MOVQ tokens+8(FP), SRC
	MOVQ n+16(FP), END
	MOVQ codes+24(FP), CODES
	LEAQ (SRC)(END*4), END
	LOAD_WRITER
	PCALIGN $64

loop:
	PUT_TOKEN(0)
	PUT_TOKEN(4)
	FLUSH
	PUT_TOKEN(8)
	PUT_TOKEN(12)
	FLUSH
	ADDQ $16, SRC
	CMPQ SRC, END
	JNE  loop
	SAVE_WRITER
	RET
