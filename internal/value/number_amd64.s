//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The 32 bytes from lastBytes+n on are a mask of the last n.
DATA  lastBytes<>+32(SB)/8, $-1
DATA  lastBytes<>+40(SB)/8, $-1
DATA  lastBytes<>+48(SB)/8, $-1
DATA  lastBytes<>+56(SB)/8, $-1
GLOBL lastBytes<>(SB), RODATA|NOPTR, $128

#define OUT   DI
#define SRC   SI
#define CELL  R8
#define STOP  R9
#define MASKS R10
#define COUNT R11 // of digits
#define SCALE R12
#define BAD   R13 // its sign bit
#define POINT R14 // -1 if there is one

#define BROADCAST(value, y, x) \
	MOVL         $value, AX; \
	VMOVD        AX, x; \
	VPBROADCASTD x, y

// func fillNumbersAVX2(numbers *number, text unsafe.Pointer, cells []Cell) int
// It lines a cell's digits up at the end of a vector, less the point, and joins them there. No branch depends on them.
TEXT ·fillNumbersAVX2(SB), NOSPLIT, $0-48
	MOVQ numbers+0(FP), OUT
	MOVQ text+8(FP), SRC
	MOVQ cells_base+16(FP), CELL
	MOVQ cells_len+24(FP), STOP
	LEAQ (STOP)(STOP*2), STOP
	LEAQ (CELL)(STOP*4), STOP
	LEAQ lastBytes<>(SB), MASKS
	BROADCAST(0x2e2e2e2e, Y8, X8)   // '.'
	BROADCAST(0x30303030, Y9, X9)   // '0'
	BROADCAST(0x76767676, Y10, X10) // takes what is over 9 to the sign bit
	BROADCAST(0x010a010a, Y11, X11) // 10, 1
	BROADCAST(0x00010064, Y12, X12) // 100, 1
	BROADCAST(0x00012710, Y13, X13) // 10000, 1
	MOVQ         $100000000, AX
	VMOVQ        AX, X14
	VPBROADCASTQ X14, Y14
	MOVQ         $10000000000000000, R15
	PCALIGN      $64

cell:
	MOVL    Cell_End(CELL), COUNT
	CMPL    COUNT, $const_longestNumber
	JLE     done
	VMOVDQU -32(SRC)(COUNT*1), Y0
	VMOVDQU -33(SRC)(COUNT*1), Y1
	MOVL    Cell_Start(CELL), AX
	SUBL    AX, COUNT
	MOVL    $const_longestNumber, BAD
	SUBL    COUNT, BAD
	XORL    CX, CX
	CMPB    (SRC)(AX*1), $'-'
	SETEQ   CX
	MOVB    CX, number_minus(OUT)

	// BX becomes the count of bytes that stay in place: those after the last point, or all.
	VPCMPEQB  Y0, Y8, Y2
	VPMOVMSKB Y2, BX
	LZCNTL    BX, BX
	CMPL      BX, COUNT
	SBBL      POINT, POINT
	MOVL      BX, SCALE
	ANDL      POINT, SCALE
	SUBL      CX, COUNT
	ADDL      POINT, COUNT
	MOVB      SCALE, number_scale(OUT)

	VMOVDQU   (MASKS)(BX*1), Y2
	VPBLENDVB Y2, Y0, Y1, Y0
	VPSUBB    Y9, Y0, Y0
	MOVL      COUNT, AX
	ANDL      $63, AX
	VPAND     (MASKS)(AX*1), Y0, Y0
	VPADDUSB  Y10, Y0, Y2
	VPMOVMSKB Y2, DX

	VPMADDUBSW   Y11, Y0, Y0
	VPMADDWD     Y12, Y0, Y0
	VPACKUSDW    Y0, Y0, Y0
	VPMADDWD     Y13, Y0, Y0
	VPSRLQ       $32, Y0, Y1
	VPMULUDQ     Y14, Y0, Y0
	VPADDQ       Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VMOVQ        X0, AX // the first 16 digits
	VMOVQ        X1, BX
	MOVL         $999, CX // 19 digits
	SUBQ         AX, CX
	IMULQ        R15, AX
	ADDQ         BX, AX
	MOVQ         AX, number_digits(OUT)

	// Each check leaves a sign bit if it fails.
	NEGQ  DX
	ORQ   CX, DX
	SHRQ  $32, DX
	ORL   DX, BAD
	LEAL  (SCALE)(POINT*1), AX // a point has digits after it
	ORL   AX, BAD
	SUBL  SCALE, COUNT
	DECL  COUNT
	ORL   COUNT, BAD
	MOVL  $(const_mostWhole-1), AX
	SUBL  COUNT, AX
	ORL   AX, BAD
	MOVL  $const_mostScale, AX
	SUBL  SCALE, AX
	ORL   AX, BAD
	SETPL number_ok(OUT)

	ADDQ $number__size, OUT
	ADDQ $Cell__size, CELL
	CMPQ CELL, STOP
	JNE  cell

done:
	SUBQ numbers+0(FP), OUT
	SHRQ $4, OUT
	MOVQ OUT, ret+40(FP)
	VZEROUPPER
	RET
