// This file is assembled into the Go runtime.

#include "go_asm.h"
#include "go_tls.h"
#include "funcdata.h"
#include "textflag.h"

// Go needs traps off, rounding to nearest, and denormals kept.
#define DEFAULT_MXCSR 0x1f80
#define MXCSR_FLAGS 0x3f

// What Go code expects of the registers.
#define BECOME(r) \
	MOVQ	resident_g(r), R14 \
	get_tls(CX) \
	MOVQ	R14, g(CX) \
	XORPS	X15, X15

// Flags too: gfortran reports those that are set when the program stops.
#define RESTORE_MODE(r) \
	MOVL	$0, resident_switched(r) \
	LDMXCSR	resident_mode(r)

// residentEnter is the bottom frame of a call. The front end calls it with a resident in DI, a frame in SI
// and a func(context, frame) in DX. It keeps only BP and SP.
TEXT runtime·residentEnter(SB),NOSPLIT|TOPFRAME,$24-0
	NO_LOCAL_POINTERS
	MOVQ	DI, 16(SP)
	BECOME(DI)
	MOVQ	SP, resident_root(DI)
	MOVQ	SP, g_stktopsp(R14)
	LEAQ	const_residentRootFrame(SP), AX
	MOVQ	AX, (g_stack+stack_hi)(R14)
	SUBQ	$const_residentWindow, AX
	MOVQ	AX, (g_stack+stack_lo)(R14)
	ADDQ	$const_stackGuard, AX
	MOVQ	AX, g_stackguard0(R14)
	MOVBLZX	g_preempt(R14), AX
	ORL	resident_claim(DI), AX
	JNE	claimed
run:
	MOVQ	resident_context(DI), AX
	MOVQ	SI, BX
	MOVQ	(DX), CX
	CALL	CX
	MOVQ	16(SP), DI
	MOVQ	resident_root(DI), SP // the call may have moved to another stack
	CMPL	resident_switched(DI), $0
	JNE	restore
	RET
restore:
	RESTORE_MODE(DI)
	RET
claimed:
	MOVQ	SI, resident_frame(DI)
	MOVQ	DX, resident_function(DI)
	MOVQ	DI, AX
	CALL	runtime·readmit<ABIInternal>(SB)
	MOVQ	16(SP), DI
	MOVQ	resident_frame(DI), SI
	MOVQ	resident_function(DI), DX
	CMPB	g_preempt(R14), $0
	JEQ	run
	MOVQ	$const_stackPreemptSigned, g_stackguard0(R14) // the store above may have hidden the request
	JMP	run

// func residentExit(r *resident, leave, function uintptr, args *[7]uintptr, sp uintptr) int32
// leave is the front end's. It gets the address of the return address of residentEnter as well.
TEXT runtime·residentExit(SB),NOSPLIT,$0-44
	MOVQ	r+0(FP), DI
	CMPL	resident_switched(DI), $0
	JEQ	leave
	RESTORE_MODE(DI)
leave:
	MOVQ	function+16(FP), SI
	MOVQ	args+24(FP), DX
	MOVQ	sp+32(FP), CX
	MOVQ	resident_root(DI), R8
	ADDQ	$const_residentRootFrame, R8
	MOVQ	leave+8(FP), AX
	CALL	AX
	MOVQ	r+0(FP), DI
	BECOME(DI)
	MOVL	AX, ret+40(FP)
	RET

// func switchFloatingPoint(r *resident)
TEXT runtime·switchFloatingPoint(SB),NOSPLIT,$8-8
	MOVQ	r+0(FP), DI
	MOVL	$1, resident_switched(DI)
	STMXCSR	resident_mode(DI)
	MOVL	resident_mode(DI), AX
	ANDL	$~MXCSR_FLAGS, AX
	CMPL	AX, $DEFAULT_MXCSR
	JEQ	done
	MOVL	$DEFAULT_MXCSR, 0(SP)
	LDMXCSR	0(SP)
done:
	RET

// func tellValgrindDefined(address, size uintptr)
TEXT runtime·tellValgrindDefined(SB),NOSPLIT,$48-16
	MOVQ	$0x4d430002, 0(SP) // VG_USERREQ__MAKE_MEM_DEFINED
	MOVQ	address+0(FP), AX
	MOVQ	AX, 8(SP)
	MOVQ	size+8(FP), AX
	MOVQ	AX, 16(SP)
	MOVQ	SP, AX
	XORL	DX, DX
	ROLQ	$3, DI
	ROLQ	$13, DI
	ROLQ	$61, DI
	ROLQ	$51, DI
	XCHGQ	BX, BX
	RET
