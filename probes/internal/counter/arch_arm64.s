#include "textflag.h"

// func read() uint64
TEXT ·read(SB), NOSPLIT, $0-8
	ISB $15
	MRS CNTVCT_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// func readCycles() uint64
TEXT ·readCycles(SB), NOSPLIT, $0-8
	MRS PMCCNTR_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// func frequency() uint64
TEXT ·frequency(SB), NOSPLIT, $0-8
	MRS CNTFRQ_EL0, R0
	MOVD R0, ret+0(FP)
	RET
