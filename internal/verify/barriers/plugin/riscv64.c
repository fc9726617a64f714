/* RV64GC. */
#include "architecture.h"

enum {
    /* The fields of full instructions, and then of compressed ones, whose short fields name registers 8 to 15. */
    RD = 1 << 0, RS1 = 1 << 1, RS2 = 1 << 2, RS3 = 1 << 3, C_RS2 = 1 << 4, C_HIGH = 1 << 5, C_LOW = 1 << 6,
};
#define FLOAT(fields) ((fields) << 8)

static registers riscv64_operands(uint32_t word, unsigned fields)
{
    const unsigned number[] = {
        bits_at(word, 7, 5), bits_at(word, 15, 5), bits_at(word, 20, 5), bits_at(word, 27, 5),
        bits_at(word, 2, 5), 8 + bits_at(word, 7, 3), 8 + bits_at(word, 2, 3),
    };
    registers set = 0;

    for (int i = 0; i < 7; i++) {
        if (fields & 1 << i && number[i] != 0)
            set |= REGISTER(number[i]);
        if (fields & FLOAT(1 << i))
            set |= REGISTER(32 + number[i]);
    }
    return set;
}

#define AQ_RL .acquire_bit = 1 << 26, .release_bit = 1 << 25

static const struct encoding riscv64_encodings[] = {
    {0xfff0707f, 0x8330000f, FENCE, .order = FULL & ~STORE_LOAD},       /* fence.tso */
    {0x0330707f, 0x0330000f, FENCE, .order = FULL},                     /* fence rw,rw */
    {0x0330707f, 0x0320000f, FENCE, .order = LOAD_LOAD | STORE_LOAD},   /* rw,r */
    {0x0330707f, 0x0310000f, FENCE, .order = LOAD_STORE | STORE_STORE}, /* rw,w */
    {0x0330707f, 0x0230000f, FENCE, .order = LOAD_LOAD | LOAD_STORE},   /* r,rw */
    {0x0330707f, 0x0220000f, FENCE, .order = LOAD_LOAD},                /* r,r */
    {0x0330707f, 0x0210000f, FENCE, .order = LOAD_STORE},               /* r,w */
    {0x0330707f, 0x0130000f, FENCE, .order = STORE_LOAD | STORE_STORE}, /* w,rw */
    {0x0330707f, 0x0120000f, FENCE, .order = STORE_LOAD},               /* w,r */
    {0x0330707f, 0x0110000f, FENCE, .order = STORE_STORE},              /* w,w */
    {0x0000607f, 0x0000000f, FENCE},                                    /* for devices alone, and fence.i */

    {0xf800007f, 0x1000002f, LOAD_RESERVED, RD, 0, RS1, AQ_RL},       /* lr */
    {0xf800007f, 0x1800002f, STORE_CONDITIONAL, RD, RS2, RS1, AQ_RL}, /* sc */
    {0xf800007f, 0x2800002f, COMPARE_SWAP, RD, RD | RS2, RS1, AQ_RL}, /* amocas */
    {0x0000007f, 0x0000002f, ATOMIC, RD, RS2, RS1, AQ_RL},            /* amoswap... */

    {0x007f, 0x0003, LOAD, RD, 0, RS1},
    {0x007f, 0x0007, LOAD, FLOAT(RD), 0, RS1},
    {0x007f, 0x0023, STORE, 0, RS2, RS1},
    {0x007f, 0x0027, STORE, 0, FLOAT(RS2), RS1},
    {0xe003, 0x2000, LOAD, FLOAT(C_LOW), 0, C_HIGH},  /* c.fld */
    {0xc003, 0x4000, LOAD, C_LOW, 0, C_HIGH},         /* c.lw, c.ld */
    {0xe003, 0xa000, STORE, 0, FLOAT(C_LOW), C_HIGH}, /* c.fsd */
    {0xc003, 0xc000, STORE, 0, C_LOW, C_HIGH},        /* c.sw, c.sd */
    {0xe003, 0x2002, LOAD, FLOAT(RD)},                /* the same on the stack */
    {0xc003, 0x4002, LOAD, RD},
    {0xe003, 0xa002, STORE, 0, FLOAT(C_RS2)},
    {0xc003, 0xc002, STORE, 0, C_RS2},

    {0x00000fff, 0x000000ef, CALL},                           /* jal ra */
    {0x00000fff, 0x000000e7, CALL, .condition = RS1},         /* jalr ra */
    {0x000fffff, 0x00008067, RETURN},                         /* ret */
    {0x0000007f, 0x00000067, BRANCH, RD, .condition = RS1},   /* jalr */
    {0x0000007f, 0x00000063, BRANCH, .condition = RS1 | RS2}, /* beq... */
    {0xffff, 0x8082, RETURN},                                 /* c.jr ra */
    {0xf07f, 0x8002, BRANCH, .condition = RD},                /* c.jr */
    {0xf07f, 0x9002, CALL, .condition = RD},                  /* c.jalr */
    {0xc003, 0xc001, BRANCH, .condition = C_HIGH},            /* c.beqz, c.bnez */

    {0x005f, 0x0017, COMPUTE, RD},                     /* lui, auipc */
    {0x0077, 0x0013, COMPUTE, RD, RS1},                /* addi... */
    {0x0077, 0x0033, COMPUTE, RD, RS1 | RS2},          /* add... */
    {0x007f, 0x0073, COMPUTE, RD},                     /* csrr */
    {0xe003, 0x0000, COMPUTE, C_LOW},                  /* c.addi4spn */
    {0xc003, 0x4001, COMPUTE, RD},                     /* c.li, c.lui */
    {0xec03, 0x8c01, COMPUTE, C_HIGH, C_HIGH | C_LOW}, /* c.sub... */
    {0xf003, 0x8002, COMPUTE, RD, C_RS2},              /* c.mv */
    {0xf003, 0x9002, COMPUTE, RD, RD | C_RS2},         /* c.add; the other compressed ones change a register in place */

    {0x00000073, 0x00000043, COMPUTE, FLOAT(RD), FLOAT(RS1 | RS2 | RS3)}, /* fmadd */
    {0xf800007f, 0xa0000053, COMPUTE, RD, FLOAT(RS1 | RS2)},              /* feq */
    {0xd800007f, 0xc0000053, COMPUTE, RD, FLOAT(RS1)},                    /* fcvt, fmv to an integer */
    {0xd800007f, 0xd0000053, COMPUTE, FLOAT(RD), RS1},                    /* from one */
    {0x0000007f, 0x00000053, COMPUTE, FLOAT(RD), FLOAT(RS1 | RS2)},
    {0, 0, COMPUTE},
};

const struct architecture riscv64 = {
    "riscv64", riscv64_encodings, riscv64_operands, &generic_calls, .multi_copy_atomic = true, .atomics_are_one_access = true,
};
