//go:build ppc64 || ppc64le

#include "textflag.h"

// func read() uint64
TEXT ·read(SB), NOSPLIT, $0-8
	ISYNC
	MOVD SPR(268), R3
	MOVD R3, ret+0(FP)
	RET
