#include "textflag.h"

// The x86-64 ABI keeps the address of a thread's control block in the block's first word.
TEXT ·CurrentThread(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ 0(FS), AX
	MOVQ AX, ret+0(FP)
	RET
