#include "go_asm.h"
#include "textflag.h"

// Each loop is for one kernel, and combines A with B into B. It may use T, and MASK holds a bit of
// each value where a kernel has set it.
#define LOOP(id, skip, loop, prepare, combine) \
	CMPQ AX, $id          \
	JNE  skip             \
	prepare               \
loop:                     \
	MOVE (SI)(CX*1), A    \
	MOVE (DX)(CX*1), B    \
	combine               \
	MOVE B, (DI)(CX*1)    \
	ADDQ $WIDTH, CX       \
	JNZ  loop             \
	VZEROUPPER            \
	RET                   \
skip:

// The same, for one instruction.
#define SIMPLE(id, combine) \
	CMPQ    AX, $id          \
	JNE     8(PC)            \
	MOVE    (DX)(CX*1), B    \
	combine (SI)(CX*1), B, B \
	MOVE    B, (DI)(CX*1)    \
	ADDQ    $WIDTH, CX       \
	JNZ     -4(PC)           \
	VZEROUPPER               \
	RET

#define SIGNS32 MOVQ $0x8000000080000000, BX; VMOVQ BX, X3; VPBROADCASTQ X3, MASK
#define SIGNS64 MOVQ $0x8000000000000000, BX; VMOVQ BX, X3; VPBROADCASTQ X3, MASK
#define FLIP XOR MASK, A, A; XOR MASK, B, B

// The instruction answers a NaN or two zeros with its second operand. Go's min takes the bits of both orders.
#define LEAST(min) min B, A, T; min A, T, B; OR T, B, B
#define MOST(min) FLIP; LEAST(min); XOR MASK, B, B

// The lesser of an unsigned value and 1 is its truth.
#define ONES(word) MOVQ $word, BX; VMOVQ BX, X3; VPBROADCASTQ X3, MASK
#define BOTH(min) min A, B, B; min MASK, B, B
#define EITHER(min) OR A, B, B; min MASK, B, B
#define ONE_OF(min) min MASK, A, A; min MASK, B, B; XOR A, B, B

// The index counts up to zero.
#define ARGUMENTS \
	MOVQ k+0(FP), AX      \
	MOVQ left+8(FP), SI   \
	MOVQ right+16(FP), DX \
	MOVQ out+24(FP), DI   \
	MOVQ bytes+32(FP), CX \
	ADDQ CX, SI           \
	ADDQ CX, DX           \
	ADDQ CX, DI           \
	NEGQ CX

#define SHARED_KERNELS \
	SIMPLE(const_sumFloat64, VADDPD) \
	SIMPLE(const_sumInt8, VPADDB) \
	SIMPLE(const_sumInt16, VPADDW) \
	SIMPLE(const_sumInt32, VPADDD) \
	SIMPLE(const_sumInt64, VPADDQ) \
	SIMPLE(const_sumFloat32, VADDPS) \
	SIMPLE(const_prodFloat32, VMULPS) \
	SIMPLE(const_prodFloat64, VMULPD) \
	SIMPLE(const_minInt8, VPMINSB) \
	SIMPLE(const_minInt16, VPMINSW) \
	SIMPLE(const_minInt32, VPMINSD) \
	SIMPLE(const_minUint8, VPMINUB) \
	SIMPLE(const_minUint16, VPMINUW) \
	SIMPLE(const_minUint32, VPMINUD) \
	SIMPLE(const_maxInt8, VPMAXSB) \
	SIMPLE(const_maxInt16, VPMAXSW) \
	SIMPLE(const_maxInt32, VPMAXSD) \
	SIMPLE(const_maxUint8, VPMAXUB) \
	SIMPLE(const_maxUint16, VPMAXUW) \
	SIMPLE(const_maxUint32, VPMAXUD) \
	SIMPLE(const_andBits, AND) \
	SIMPLE(const_orBits, OR) \
	SIMPLE(const_xorBits, XOR) \
	LOOP(const_minFloat32, skip1, loop1, NOP, LEAST(VMINPS)) \
	LOOP(const_minFloat64, skip2, loop2, NOP, LEAST(VMINPD)) \
	LOOP(const_maxFloat32, skip3, loop3, SIGNS32, MOST(VMINPS)) \
	LOOP(const_maxFloat64, skip4, loop4, SIGNS64, MOST(VMINPD)) \
	LOOP(const_andTruths32, skipA, loopA, ONES(0x100000001), BOTH(VPMINUD)) \
	LOOP(const_orTruths32, skipB, loopB, ONES(0x100000001), EITHER(VPMINUD)) \
	LOOP(const_xorTruths32, skipC, loopC, ONES(0x100000001), ONE_OF(VPMINUD)) \
	LOOP(const_andTruths8, skipD, loopD, ONES(0x0101010101010101), BOTH(VPMINUB)) \
	LOOP(const_orTruths8, skipE, loopE, ONES(0x0101010101010101), EITHER(VPMINUB)) \
	LOOP(const_xorTruths8, skipF, loopF, ONES(0x0101010101010101), ONE_OF(VPMINUB)) \
	SIMPLE(const_prodInt32, VPMULLD)

#define WIDTH 32
#define MOVE VMOVDQU
#define AND VPAND
#define OR VPOR
#define XOR VPXOR
#define A Y0
#define B Y1
#define T Y2
#define MASK Y3

// AVX2 can only compare signed 64-bit integers.
#define TAKE_A_IF(greater, less) VPCMPGTQ less, greater, T; VPBLENDVB T, A, B, B
#define UNSIGNED(greater, less) FLIP; TAKE_A_IF(greater, less); XOR MASK, B, B

// func reduceAVX2(k kernel, left, right, out uintptr, bytes int)
TEXT ·reduceAVX2(SB), NOSPLIT, $0-40
	ARGUMENTS
	SHARED_KERNELS
	LOOP(const_minInt64, skip5, loop5, NOP, TAKE_A_IF(B, A))
	LOOP(const_maxInt64, skip6, loop6, NOP, TAKE_A_IF(A, B))
	LOOP(const_minUint64, skip7, loop7, SIGNS64, UNSIGNED(B, A))
	LOOP(const_maxUint64, skip8, loop8, SIGNS64, UNSIGNED(A, B))
	RET

#undef WIDTH
#undef MOVE
#undef AND
#undef OR
#undef XOR
#undef A
#undef B
#undef T
#undef MASK
#define WIDTH 64
#define MOVE VMOVDQU64
#define AND VPANDQ
#define OR VPORQ
#define XOR VPXORQ
#define A Z0
#define B Z1
#define T Z2
#define MASK Z3

// func reduceAVX512(k kernel, left, right, out uintptr, bytes int)
TEXT ·reduceAVX512(SB), NOSPLIT, $0-40
	ARGUMENTS
	SHARED_KERNELS
	SIMPLE(const_minInt64, VPMINSQ)
	SIMPLE(const_maxInt64, VPMAXSQ)
	SIMPLE(const_minUint64, VPMINUQ)
	SIMPLE(const_maxUint64, VPMAXUQ)
	RET
