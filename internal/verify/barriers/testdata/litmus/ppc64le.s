# r3 points at the shared memory, and r4 at private memory.
.abiversion 2
.machine power8
.macro begin;          li 8, 1; .endm
.macro finish;         blr; .endm
.macro at x;           addi 7, 3, \x; .endm
.macro put x;          std 8, \x(3); .endm
.macro get x;          ld 5, \x(3); .endm
.macro wait x;         9: get \x; cmpdi 5, 0; beq 9b; .endm
.macro get_addr x;     xor 6, 5, 5; add 6, 6, 3; ld 5, \x(6); .endm
.macro put_data x;     addi 6, 5, 1; std 6, \x(3); .endm
.macro branch;         cmpd 7, 5, 8; beq 7, 9f; 9: ; .endm
.macro keep;           std 5, 0(4); .endm
.macro reload;         ld 5, 0(4); .endm
.macro forget;         li 5, 0; .endm
.macro full;           sync; .endm
.macro stores;         eieio; .endm
.macro loads;          lwsync; .endm
.macro swap x;         at \x; 9: ldarx 5, 0, 7; stdcx. 8, 0, 7; bne 9b; .endm
.macro compare_swap x; at \x; 9: ldarx 5, 0, 7; cmpdi 5, 1; bne 8f; stdcx. 3, 0, 7; bne 9b; 8: ; .endm
