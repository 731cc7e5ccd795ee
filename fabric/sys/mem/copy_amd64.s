#include "textflag.h"

#define COPY128(store) \
	VMOVDQU (SI), Y0   \
	VMOVDQU 32(SI), Y1 \
	VMOVDQU 64(SI), Y2 \
	VMOVDQU 96(SI), Y3 \
	store   Y0, (DI)   \
	store   Y1, 32(DI) \
	store   Y2, 64(DI) \
	store   Y3, 96(DI)

#define STREAM64 \
	VMOVDQU  (SI), Y0   \
	VMOVDQU  32(SI), Y1 \
	VMOVNTDQ Y0, (DI)   \
	VMOVNTDQ Y1, 32(DI)

// func vectorCopy(dst, src *byte, n int)
TEXT ·vectorCopy(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	LEAQ -128(DI)(CX*1), R8 // the last block, which may overlap the one before
	LEAQ -128(SI)(CX*1), R9

	// One unaligned vector, and then every store is aligned.
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (DI)
	MOVQ    DI, AX
	NEGQ    AX
	ANDQ    $31, AX
	ADDQ    AX, DI
	ADDQ    AX, SI

	PCALIGN $32

loop:
	COPY128(VMOVDQA)
	ADDQ $128, SI
	ADDQ $128, DI
	CMPQ DI, R8
	JB   loop

	MOVQ R8, DI
	MOVQ R9, SI
	COPY128(VMOVDQU)
	VZEROUPPER
	RET

// func vectorStream(dst, src *byte, n int)
TEXT ·vectorStream(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

	PCALIGN $32

loop:
	COPY128(VMOVNTDQ)
	ADDQ $128, SI
	ADDQ $128, DI
	SUBQ $128, CX
	JG   loop

	SFENCE // such stores are not ordered with the one that publishes them
	VZEROUPPER
	RET

// func Prefetch(addr uintptr)
TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVQ       addr+0(FP), AX
	PREFETCHT0 (AX)
	RET

// func streamLines(dst, src *byte, n int, last *[64]byte)
TEXT ·streamLines(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

	PCALIGN $32

loop:
	STREAM64
	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $64, CX
	JG   loop

	MOVQ last+24(FP), SI
	STREAM64
	VZEROUPPER
	RET

// func fenceStores()
TEXT ·fenceStores(SB), NOSPLIT, $0-0
	SFENCE
	RET

// func Claim(addr uintptr, n int)
TEXT ·Claim(SB), NOSPLIT, $0-16
	MOVQ addr+0(FP), AX
	MOVQ n+8(FP), CX

loop:
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), which the assembler lacks
	ADDQ $64, AX
	SUBQ $64, CX
	JG   loop
	RET

// func Demote(addr uintptr, n int)
TEXT ·Demote(SB), NOSPLIT, $0-16
	MOVQ addr+0(FP), AX
	MOVQ n+8(FP), CX

loop:
	CLDEMOTE (AX)
	ADDQ     $64, AX
	SUBQ     $64, CX
	JG       loop
	RET

// func Pause()
TEXT ·Pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

// func prefetchLines(data *byte, n int)
TEXT ·prefetchLines(SB), NOSPLIT, $0-16
	MOVQ data+0(FP), SI
	MOVQ n+8(FP), CX

loop:
	PREFETCHT1 (SI)
	ADDQ       $64, SI
	SUBQ       $64, CX
	JG         loop
	RET
