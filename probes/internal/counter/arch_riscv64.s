#include "textflag.h"

// func read() uint64
TEXT ·read(SB), NOSPLIT, $0-8
	RDTIME X5
	MOV X5, ret+0(FP)
	RET

// func readCycles() uint64
TEXT ·readCycles(SB), NOSPLIT, $0-8
	RDCYCLE X5
	MOV X5, ret+0(FP)
	RET
