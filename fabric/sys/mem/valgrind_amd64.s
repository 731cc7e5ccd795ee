#include "textflag.h"

// func UnderValgrind() bool
TEXT ·UnderValgrind(SB), NOSPLIT, $48-1
	MOVQ  $0x1001, 0(SP) // VG_USERREQ__RUNNING_ON_VALGRIND
	MOVQ  SP, AX
	XORL  DX, DX         // the answer without valgrind
	ROLQ  $3, DI
	ROLQ  $13, DI
	ROLQ  $61, DI
	ROLQ  $51, DI
	XCHGQ BX, BX
	TESTQ DX, DX
	SETNE ret+0(FP)
	RET
