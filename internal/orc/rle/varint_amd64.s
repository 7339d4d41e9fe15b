//go:build !purego

#include "textflag.h"

#define BROADCAST(value, X, Y) \
	MOVQ         $value, AX; \
	VMOVQ        AX, X; \
	VPBROADCASTQ X, Y

// SPREAD moves the bits of Y0 that lie outside a mask up.
#define SPREAD(mask, by) \
	VPANDN Y0, mask, Y1; \
	VPAND  Y0, mask, Y0; \
	VPSLLQ $by, Y1, Y1; \
	VPOR   Y1, Y0, Y0

// LOWER copies the marks in Y1 to lower bytes.
#define LOWER(by) \
	VPSRLQ $by, Y1, Y2; \
	VPOR   Y2, Y1, Y1

// PUT stores two varints, given how many bytes follow the first of each.
#define PUT(varints, more) \
	VMOVQ   varints, (DI); \
	VMOVQ   more, AX; \
	VPEXTRQ $1, more, BX; \
	VMOVHPS varints, 1(DI)(AX*1); \
	ADDQ    BX, AX; \
	LEAQ    2(DI)(AX*1), DI

// func putVarintsAVX2(out *byte, values *int64, n int) int
TEXT ·putVarintsAVX2(SB), NOSPLIT, $0-32
	MOVQ  out+0(FP), DI
	MOVQ  values+8(FP), SI
	MOVQ  n+16(FP), CX
	VPXOR Y8, Y8, Y8
	BROADCAST(0x000000000fffffff, X9, Y9)
	BROADCAST(0x00003fff00003fff, X10, Y10)
	BROADCAST(0x007f007f007f007f, X11, Y11)
	BROADCAST(0x0101010101010101, X12, Y12)

loop:
	VMOVDQU  (SI), Y0
	VPCMPGTQ Y0, Y8, Y1
	VPADDQ   Y0, Y0, Y0
	VPXOR    Y1, Y0, Y0
	SPREAD(Y9, 4)
	SPREAD(Y10, 2)
	SPREAD(Y11, 1)

	// Mark each byte that has one above it that is not zero.
	VPSRLQ  $8, Y0, Y1
	VPMINUB Y12, Y1, Y1
	LOWER(8)
	LOWER(16)
	LOWER(32)
	VPSADBW Y8, Y1, Y2
	VPSLLQ  $7, Y1, Y1
	VPOR    Y1, Y0, Y0

	VEXTRACTI128 $1, Y0, X1
	VEXTRACTI128 $1, Y2, X3
	PUT(X0, X2)
	PUT(X1, X3)
	ADDQ         $32, SI
	SUBQ         $4, CX
	JNZ          loop

	SUBQ out+0(FP), DI
	MOVQ DI, ret+24(FP)
	VZEROUPPER
	RET
