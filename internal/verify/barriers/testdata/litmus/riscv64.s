# a0 points at the shared memory, and a1 at private memory.
.macro begin;          li a5, 1; .endm
.macro finish;         ret; .endm
.macro at x;           addi a4, a0, \x; .endm
.macro put x;          sd a5, \x(a0); .endm
.macro get x;          ld a2, \x(a0); .endm
.macro wait x;         9: get \x; beqz a2, 9b; .endm
.macro get_addr x;     mv a3, a2; xor a3, a3, a2; add a3, a3, a0; ld a2, \x(a3); .endm
.macro put_data x;     addi a3, a2, 1; sd a3, \x(a0); .endm
.macro branch;         blt a2, a5, 9f; 9: ; .endm
.macro keep;           sd a2, 0(a1); .endm
.macro reload;         ld a2, 0(a1); .endm
.macro forget;         li a2, 0; .endm
.macro full;           fence rw,rw; .endm
.macro stores;         fence w,w; .endm
.macro loads;          fence r,rw; .endm
.macro swap x;         at \x; 9: lr.d a2, (a4); sc.d a3, a5, (a4); bnez a3, 9b; .endm
.macro compare_swap x; at \x; 9: lr.d a2, (a4); bne a2, a5, 8f; sc.d a3, zero, (a4); bnez a3, 9b; 8: ; .endm
