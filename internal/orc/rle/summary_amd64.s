//go:build !purego

#include "textflag.h"

#define LOWER(from, into) \
	VPCMPGTQ  from, into, Y8; \
	VBLENDVPD Y8, from, into, into

#define RAISE(from, into) \
	VPCMPGTQ  into, from, Y8; \
	VBLENDVPD Y8, from, into, into

// PAIR takes eight values: it orders them in pairs, so that each meets only one of the bounds.
#define PAIR(offset, low, high) \
	VMOVDQU   offset(SI), Y5; \
	VMOVDQU   (offset+32)(SI), Y6; \
	VPCMPGTQ  Y6, Y5, Y8; \
	VBLENDVPD Y8, Y6, Y5, Y7; \
	VBLENDVPD Y8, Y5, Y6, Y9; \
	VPADDQ    Y5, Y6, Y5; \
	VPADDQ    Y5, Y4, Y4; \
	LOWER(Y7, low); \
	RAISE(Y9, high)

// FOLD joins the lanes that a permutation brings together.
#define FOLD(order) \
	VPERMQ $order, Y0, Y2; \
	VPERMQ $order, Y1, Y3; \
	VPERMQ $order, Y4, Y5; \
	LOWER(Y2, Y0); \
	RAISE(Y3, Y1); \
	VPADDQ Y5, Y4, Y4

// func summarizeAVX2(values *int64, n int) (low, high, sum int64)
TEXT ·summarizeAVX2(SB), NOSPLIT, $0-40
	MOVQ    values+0(FP), SI
	MOVQ    n+8(FP), CX
	VMOVDQU (SI), Y0
	VMOVDQU Y0, Y1
	VMOVDQU Y0, Y2
	VMOVDQU Y0, Y3
	VPXOR   Y4, Y4, Y4

loop:
	PAIR(0, Y0, Y1)
	PAIR(64, Y2, Y3)
	ADDQ $128, SI
	SUBQ $16, CX
	JNZ  loop

	LOWER(Y2, Y0)
	RAISE(Y3, Y1)
	FOLD(0x4e)
	FOLD(0xb1)
	VMOVQ X0, low+16(FP)
	VMOVQ X1, high+24(FP)
	VMOVQ X4, sum+32(FP)
	VZEROUPPER
	RET
