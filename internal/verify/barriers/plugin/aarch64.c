/* A64, with the exclusives, LSE and RCpc. SVE is left out. */
#include "architecture.h"

enum {
    /* General registers, named after their usual fields. Rt lies where Rd does, Rs where Rm does, and Rt2 where Ra does. */
    XD = 1 << 0, XN = 1 << 1, XM = 1 << 2, XA = 1 << 3,
    VD = 1 << 4, VN = 1 << 5, VM = 1 << 6, VA = 1 << 7,
    V_LIST = 1 << 8, NZCV = 1 << 9,
};

static registers aarch64_operands(uint32_t word, unsigned fields)
{
    static const int lowest_bit[] = {0, 5, 16, 10};
    enum { ZERO_OR_STACK = 31, FIRST_VECTOR = 32, FLAGS = 64 };
    registers set = fields & NZCV ? REGISTER(FLAGS) : 0;

    for (int i = 0; i < 4; i++) {
        unsigned number = bits_at(word, lowest_bit[i], 5);
        if (fields & XD << i && number != ZERO_OR_STACK)
            set |= REGISTER(number);
        if (fields & VD << i)
            set |= REGISTER(FIRST_VECTOR + number);
        if (fields & V_LIST)
            set |= REGISTER(FIRST_VECTOR + (word + i) % 32);
    }
    return set;
}

static const struct encoding aarch64_encodings[] = {
    {0xfffffcdf, 0xd503349f, FENCE},                                  /* dmb, dsb nsh: for this core alone */
    {0xfffff3df, 0xd503319f, FENCE, .order = LOAD_LOAD | LOAD_STORE}, /* dmb, dsb ld */
    {0xfffff3df, 0xd503329f, FENCE, .order = STORE_STORE},            /* dmb, dsb st */
    {0xfffff3df, 0xd503339f, FENCE, .order = FULL},                   /* dmb, dsb */
    {0xfffff0ff, 0xd50330df, FENCE, .order = AFTER_BRANCH},           /* isb */

    {0xbfa07c00, 0x08207c00, COMPARE_SWAP, XM, XD | XM, XN, .acquire_bit = 1 << 22, .release_bit = 1 << 15}, /* casp */
    {0x3fa07c00, 0x08a07c00, COMPARE_SWAP, XM, XD | XM, XN, .acquire_bit = 1 << 22, .release_bit = 1 << 15}, /* cas */
    {0x3fe00000, 0x08c00000, LOAD, XD, 0, XN, .acquire_bit = 1 << 15},                                       /* ldar */
    {0x3fe00000, 0x08800000, STORE, 0, XD, XN, .release_bit = 1 << 15},                                      /* stlr */
    {0x3fc00000, 0x08400000, LOAD_RESERVED, XD | XA, 0, XN, .acquire_bit = 1 << 15},                         /* ldxr, ldxp */
    {0x3fc00000, 0x08000000, STORE_CONDITIONAL, XM, XD | XA, XN, .release_bit = 1 << 15},                    /* stxr, stxp */
    {0x3ffffc00, 0x38bfc000, LOAD, XD, 0, XN, .order = ACQUIRE | WEAK_ACQUIRE},                              /* ldapr */
    {0x3f200c1f, 0x3820001f, ATOMIC, 0, XM, XN, .release_bit = 1 << 22},                                     /* stadd...: no acquire */
    {0x3f200c00, 0x38200000, ATOMIC, XD, XM, XN, .acquire_bit = 1 << 23, .release_bit = 1 << 22},            /* ldadd..., swp */
    {0x3fe00c00, 0x19000000, STORE, 0, XD, XN, .order = RELEASE},                                            /* stlur */
    {0x3f200c00, 0x19000000, LOAD, XD, 0, XN, .order = ACQUIRE | WEAK_ACQUIRE},                              /* ldapur */

    {0xfec00000, 0xf8800000, COMPUTE},               /* prfm */
    {0x3f000000, 0x18000000, COMPUTE, XD},           /* ldr of a literal */
    {0x3e400000, 0x28400000, LOAD, XD | XA, 0, XN},  /* ldp */
    {0x3e400000, 0x28000000, STORE, 0, XD | XA, XN}, /* stp */
    {0x3e400000, 0x2c400000, LOAD, VD | VA, 0, XN},
    {0x3e400000, 0x2c000000, STORE, 0, VD | VA, XN},
    {0x3fe00c00, 0x38200800, STORE, 0, XD, XN | XM}, /* str and ldr with an index */
    {0x3f200c00, 0x38200800, LOAD, XD, 0, XN | XM},
    {0x3f600c00, 0x3c200800, STORE, 0, VD, XN | XM},
    {0x3f600c00, 0x3c600800, LOAD, VD, 0, XN | XM},
    {0x3ec00000, 0x38000000, STORE, 0, XD, XN}, /* with an offset */
    {0x3e000000, 0x38000000, LOAD, XD, 0, XN},
    {0x3e400000, 0x3c000000, STORE, 0, VD, XN},
    {0x3e400000, 0x3c400000, LOAD, VD, 0, XN},
    {0xbe400000, 0x0c000000, STORE, 0, V_LIST, XN}, /* st1...; the list is taken to be of four */
    {0xbe400000, 0x0c400000, LOAD, V_LIST, V_LIST, XN},

    {0xfc000000, 0x94000000, CALL},                      /* bl */
    {0xfefff000, 0xd63f0000, CALL, .condition = XN},     /* blr */
    {0xfefff000, 0xd61f0000, BRANCH, .condition = XN},   /* br */
    {0xfffff000, 0xd65f0000, RETURN},                    /* ret */
    {0xff000000, 0x54000000, BRANCH, .condition = NZCV}, /* b.cond */
    {0x7c000000, 0x34000000, BRANCH, .condition = XD},   /* cbz, tbz */

    {0x1f000000, 0x10000000, COMPUTE, XD},                             /* adr */
    {0x3f000000, 0x31000000, COMPUTE, XD | NZCV, XN},                  /* adds, subs of a constant */
    {0x7f800000, 0x72000000, COMPUTE, XD | NZCV, XN},                  /* ands */
    {0x7f800000, 0x72800000, COMPUTE, XD, XD},                         /* movk */
    {0x1f800000, 0x12800000, COMPUTE, XD},                             /* movz, movn */
    {0x7f800000, 0x33000000, COMPUTE, XD, XD | XN},                    /* bfm */
    {0x1f800000, 0x13800000, COMPUTE, XD, XN | XM},                    /* extr */
    {0x1c000000, 0x10000000, COMPUTE, XD, XN},                         /* the others with a constant */
    {0x7f000000, 0x6a000000, COMPUTE, XD | NZCV, XN | XM},             /* ands */
    {0x3f000000, 0x2b000000, COMPUTE, XD | NZCV, XN | XM},             /* adds, subs */
    {0x1e000000, 0x0a000000, COMPUTE, XD, XN | XM},                    /* and, add... */
    {0x1fe00000, 0x1a000000, COMPUTE, XD, XN | XM | NZCV},             /* adc */
    {0x1fe00800, 0x1a400000, COMPUTE, NZCV, XN | XM | NZCV},           /* ccmp */
    {0x1fe00800, 0x1a400800, COMPUTE, NZCV, XN | NZCV},
    {0x1fe00000, 0x1a800000, COMPUTE, XD, XN | XM, .condition = NZCV}, /* csel: its choice orders stores, and no load */
    {0x5fe00000, 0x1ac00000, COMPUTE, XD, XN | XM},                    /* udiv, lslv... */
    {0x5fe00000, 0x5ac00000, COMPUTE, XD, XN},                         /* rev, clz... */
    {0x1f000000, 0x1b000000, COMPUTE, XD, XN | XM | XA},               /* madd */
    {0xfff00000, 0xd5300000, COMPUTE, XD},                             /* mrs */

    {0x5f203c00, 0x1e202000, COMPUTE, NZCV, VN | VM},    /* fcmp */
    {0x5f26fc00, 0x1e220000, COMPUTE, VD, XN},           /* scvtf, ucvtf */
    {0x5f27fc00, 0x1e270000, COMPUTE, VD, XN},           /* fmov from a general register */
    {0x5f20fc00, 0x1e200000, COMPUTE, XD, VN},           /* fcvtzs, fmov to one */
    {0xbfe0ec00, 0x0e002c00, COMPUTE, XD, VN},           /* umov, smov */
    {0xbfe0fc00, 0x0e000c00, COMPUTE, VD, XN},           /* dup */
    {0xffe0fc00, 0x4e001c00, COMPUTE, VD, VD | XN},      /* ins */
    {0x9ff80400, 0x0f000400, COMPUTE, VD},               /* movi */
    {0x5f000000, 0x1f000000, COMPUTE, VD, VN | VM | VA}, /* fmadd */
    {0x0e000000, 0x0e000000, COMPUTE, VD, VD | VN | VM}, /* all that any other may read */
    {0, 0, COMPUTE},
};

const struct architecture aarch64 = {"aarch64", aarch64_encodings, aarch64_operands, &generic_calls, .multi_copy_atomic = true};
