#include "textflag.h"

#define NEXT(srcBytes, dstBytes, loop) ADDQ $srcBytes, SI; ADDQ $dstBytes, DI; SUBQ $32, CX; JG loop; VZEROUPPER; RET

// func packAlternate(dst, src uintptr, size, bytes int64)
TEXT ·packAlternate(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ bytes+24(FP), CX
	CMPQ size+16(FP), $8
	JEQ  eights

fours:
	VMOVUPS (SI), Y0
	VSHUFPS $0x88, 32(SI), Y0, Y0
	VPERMPD $0xd8, Y0, Y0
	VMOVUPS Y0, (DI)
	NEXT(64, 32, fours)

eights:
	VMOVUPD   (SI), Y0
	VUNPCKLPD 32(SI), Y0, Y0
	VPERMPD   $0xd8, Y0, Y0
	VMOVUPD   Y0, (DI)
	NEXT(64, 32, eights)

// func unpackAlternate(dst, src uintptr, size, bytes int64)
TEXT ·unpackAlternate(SB), NOSPLIT, $0-32
	MOVQ  dst+0(FP), DI
	MOVQ  src+8(FP), SI
	MOVQ  bytes+24(FP), CX
	MOVL  $0x5555, AX
	KMOVW AX, K1
	CMPQ  size+16(FP), $8
	JEQ   eights

fours:
	VPMOVZXDQ (SI), Z0
	VMOVDQU32 Z0, K1, (DI)
	NEXT(32, 64, fours)

eights:
	VMOVDQU     (SI), Y0
	VPEXPANDQ.Z Z0, K1, Z0
	VMOVDQU64   Z0, K1, (DI)
	NEXT(32, 64, eights)
