//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define SRC SI
#define OUT DI
#define END R12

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

// STEP is fseTable.step for one of the codes of the sequence at SRC.
#define STEP(which, table, state) \
	MOVBLZX (sequence_codes+which)(SRC), AX; \
	MOVL    (fseTable_symbols+fseSymbol_bits)(table)(AX*fseSymbol__size), DX; \
	MOVWQSX (fseTable_symbols+fseSymbol_group)(table)(AX*fseSymbol__size), AX; \
	ADDL    state, DX; \
	SHRL    $16, DX; \
	BZHIL   DX, state, CX; \
	SHRXL   DX, state, state; \
	ADDQ    state, AX; \
	MOVWLZX fseTable_states(table)(AX*2), state; \
	SHLXQ   COUNT, CX, CX; \
	ORQ     CX, WORD; \
	ADDL    DX, COUNT

// func encodeSequencesBMI2(w *bitWriter, sequences []sequence, tables *[3]*fseTable, states *[3]uint32)
TEXT ·encodeSequencesBMI2(SB), NOSPLIT, $0-48
	MOVQ w+0(FP), W
	LOAD_WRITER
	MOVQ sequences_base+8(FP), END
	MOVQ sequences_len+16(FP), SRC
	SHLQ $4, SRC
	ADDQ END, SRC
	MOVQ tables+32(FP), AX
	MOVQ (8*const_literalsCode)(AX), R8
	MOVQ (8*const_offsetCode)(AX), R9
	MOVQ (8*const_lengthCode)(AX), R13
	MOVQ states+40(FP), AX
	MOVL (4*const_literalsCode)(AX), BX
	MOVL (4*const_offsetCode)(AX), R14
	MOVL (4*const_lengthCode)(AX), R15
	PCALIGN $64

loop:
	SUBQ    $sequence__size, SRC
	STEP(const_offsetCode, R9, R14)
	STEP(const_lengthCode, R13, R15)
	STEP(const_literalsCode, R8, BX)
	MOVBLZX sequence_extraBits(SRC), DX
	LEAL    (COUNT)(DX*1), AX
	CMPL    AX, $63
	JGT     full

extra:
	SHLXQ COUNT, sequence_extra(SRC), CX
	ORQ   CX, WORD
	ADDL  DX, COUNT
	FLUSH
	CMPQ  SRC, END
	JNE   loop

	MOVQ states+40(FP), AX
	MOVL BX, (4*const_literalsCode)(AX)
	MOVL R14, (4*const_offsetCode)(AX)
	MOVL R15, (4*const_lengthCode)(AX)
	MOVQ w+0(FP), W
	SAVE_WRITER
	RET

full:
	FLUSH
	JMP extra
