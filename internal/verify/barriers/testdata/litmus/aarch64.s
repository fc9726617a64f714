// x0 points at the shared memory, and x1 at private memory.
.arch armv8.3-a
.macro begin;          mov x5, 1; .endm
.macro finish;         ret; .endm
.macro at x;           add x4, x0, \x; .endm
.macro put x;          str x5, [x0, \x]; .endm
.macro get x;          ldr x2, [x0, \x]; .endm
.macro wait x;         9: get \x; cbz x2, 9b; .endm
.macro get_addr x;     eor x3, x2, x2; at \x; ldr x2, [x4, x3]; .endm
.macro put_data x;     add x3, x2, 1; str x3, [x0, \x]; .endm
.macro branch;         cmp x2, 7; b.eq 9f; 9: ; .endm
.macro keep;           str x2, [x1]; .endm
.macro reload;         ldr x2, [x1]; .endm
.macro forget;         mov x2, 0; .endm
.macro full;           dmb ish; .endm
.macro stores;         dmb ishst; .endm
.macro loads;          dmb ishld; .endm
.macro swap x;         at \x; 9: ldaxr x2, [x4]; stlxr w3, x5, [x4]; cbnz w3, 9b; .endm
.macro compare_swap x; at \x; 9: ldaxr x2, [x4]; cmp x2, 1; b.ne 8f; stxr w3, xzr, [x4]; cbnz w3, 9b; 8: ; .endm
