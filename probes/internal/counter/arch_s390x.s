#include "textflag.h"

// func read() uint64
TEXT ·read(SB), NOSPLIT, $0-8
	STCK ret+0(FP)
	RET
