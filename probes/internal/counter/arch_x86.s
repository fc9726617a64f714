//go:build amd64 || 386

#include "textflag.h"

// func rdtsc() (low, high uint32)
TEXT ·rdtsc(SB), NOSPLIT, $0-8
	LFENCE
	RDTSC
	MOVL AX, low+0(FP)
	MOVL DX, high+4(FP)
	RET

// func rdpmc()
TEXT ·rdpmc(SB), NOSPLIT, $0-0
	XORL CX, CX
	RDPMC
	RET
