#include "textflag.h"

// func timeLoad(addr uintptr) uint64
TEXT ·timeLoad(SB), NOSPLIT, $0-16
	MOVQ addr+0(FP), SI
	MFENCE
	LFENCE
	RDTSC
	LFENCE
	MOVL AX, CX
	MOVQ (SI), AX
	LFENCE
	RDTSC
	SUBL CX, AX
	MOVQ AX, ret+8(FP)
	RET

// func evict(addr uintptr)
TEXT ·evict(SB), NOSPLIT, $0-8
	MOVQ    addr+0(FP), AX
	CLFLUSH (AX)
	RET
