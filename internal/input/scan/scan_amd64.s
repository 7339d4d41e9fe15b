//go:build !purego

#include "textflag.h"

// MARK sets a bit of out for each of the 32 bytes at from that equals Y0, Y1, Y2 or Y3.
#define MARK(from, out) \
	VMOVDQU   from, Y4   \
	VPCMPEQB  Y4, Y0, Y5 \
	VPCMPEQB  Y4, Y1, Y6 \
	VPCMPEQB  Y4, Y2, Y7 \
	VPCMPEQB  Y4, Y3, Y4 \
	VPOR      Y5, Y6, Y5 \
	VPOR      Y7, Y4, Y4 \
	VPOR      Y5, Y4, Y4 \
	VPMOVMSKB Y4, out

// func matchAVX2(m Mask, text []byte, set *Set)
TEXT ·matchAVX2(SB), NOSPLIT, $0-56
	MOVQ  m_base+0(FP), DI
	MOVQ  m_len+8(FP), CX
	MOVQ  text_base+24(FP), SI
	MOVQ  set+48(FP), AX
	TESTQ CX, CX
	JZ    done
	VPBROADCASTB 0(AX), Y0
	VPBROADCASTB 1(AX), Y1
	VPBROADCASTB 2(AX), Y2
	VPBROADCASTB 3(AX), Y3

block:
	MARK(0(SI), AX)
	MARK(32(SI), BX)
	MOVL AX, 0(DI)
	MOVL BX, 4(DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block
	VZEROUPPER

done:
	RET

// EMIT stores the position of the lowest bit of AX, and clears that bit.
#define EMIT(to) \
	TZCNTQ AX, R9 \
	BLSRQ  AX, AX \
	ADDL   DX, R9 \
	MOVL   R9, to

// func positionsBMI(dst []int32, m Mask, base int32) int
TEXT ·positionsBMI(SB), NOSPLIT, $0-64
	MOVQ  dst_base+0(FP), DI
	MOVQ  m_base+24(FP), SI
	MOVQ  m_len+32(FP), CX
	MOVL  base+48(FP), DX
	TESTQ CX, CX
	JZ    done

word:
	MOVQ    (SI), AX
	POPCNTQ AX, BX
	MOVQ    DI, R8
	LEAQ    (DI)(BX*4), DI

eight:
	EMIT(0(R8))
	EMIT(4(R8))
	EMIT(8(R8))
	EMIT(12(R8))
	EMIT(16(R8))
	EMIT(20(R8))
	EMIT(24(R8))
	EMIT(28(R8))
	ADDQ $32, R8
	CMPQ R8, DI
	JB   eight
	ADDL $64, DX
	ADDQ $8, SI
	DECQ CX
	JNZ  word

done:
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	RET
