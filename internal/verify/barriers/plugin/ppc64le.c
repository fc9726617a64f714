/* POWER8, with POWER9's vector loads and stores. */
#include "architecture.h"

enum {
    /* The three register fields as general, floating-point, vector and VSX registers. RS lies where RT does. */
    RT = 1 << 0, RA = 1 << 1, RB = 1 << 2,
    FRT = 1 << 3, FRA = 1 << 4, FRB = 1 << 5,
    VRT = 1 << 6, VRA = 1 << 7, VRB = 1 << 8,
    VSXT = 1 << 9, VSXA = 1 << 10, VSXB = 1 << 11,
    /* RA where 0 means no register, and the target of lxv. */
    BASE = 1 << 12, VSXT_DQ = 1 << 13,
    /* Fields of the condition register: a comparison's, a branch's, the first, the first if the instruction has a dot, and all. */
    BF = 1 << 14, BI = 1 << 15, CR0 = 1 << 16, DOT = 1 << 17, CR = 1 << 18,
    CTR = 1 << 19,
};

static registers ppc64le_operands(uint32_t word, unsigned fields)
{
    enum { FIRST_FLOAT = 32, FIRST_VECTOR = 64, FIRST_CONDITION = 96, COUNT = 104 };
    static const int vsx_high_bit[] = {0, 2, 1};
    registers set = 0;

    for (int i = 0; i < 3; i++) {
        unsigned number = bits_at(word, 21 - 5 * i, 5);
        if (fields & RT << i || (fields & BASE && i == 1 && number != 0))
            set |= REGISTER(number);
        if (fields & FRT << i)
            set |= REGISTER(FIRST_FLOAT + number);
        if (fields & VRT << i)
            set |= REGISTER(FIRST_VECTOR + number);
        if (fields & VSXT << i)
            set |= REGISTER(FIRST_FLOAT + 32 * bits_at(word, vsx_high_bit[i], 1) + number);
    }
    if (fields & VSXT_DQ)
        set |= REGISTER(FIRST_FLOAT + 32 * bits_at(word, 3, 1) + bits_at(word, 21, 5));
    if (fields & BF)
        set |= REGISTER(FIRST_CONDITION + bits_at(word, 23, 3));
    /* A branch's options say whether it tests the condition, and whether it counts. */
    if (fields & BI && !bits_at(word, 25, 1))
        set |= REGISTER(FIRST_CONDITION + bits_at(word, 18, 3));
    if (fields & CTR || (fields & BI && !bits_at(word, 23, 1)))
        set |= REGISTER(COUNT);
    if (fields & CR0 || (fields & DOT && word & 1))
        set |= REGISTER(FIRST_CONDITION);
    return fields & CR ? set | (registers)0xff << FIRST_CONDITION : set;
}

/* The mask and bits of a primary opcode, or of a range of them; and of opcode 31 with some bits of its extended opcode. */
#define OPCODES(first, count) (uint32_t)(64 - (count)) << 26, (uint32_t)(first) << 26
#define OPCODE(number) OPCODES(number, 1)
#define X_LIKE(extended, mask) 0xfc000000 | (mask) << 1, 31u << 26 | (extended) << 1
#define X(extended) X_LIKE(extended, 0x3ff)

static const struct encoding ppc64le_encodings[] = {
    {0xfc6007fe, 0x7c2004ac, FENCE, .order = FULL & ~STORE_LOAD}, /* lwsync */
    {X(598), FENCE, .order = FULL},                               /* sync */
    {X(854), FENCE, .order = STORE_STORE},                        /* eieio */
    {0xfc0007fe, 0x4c00012c, FENCE, .order = AFTER_BRANCH},       /* isync */

    {X_LIKE(20, 0x39f), LOAD_RESERVED, RT, 0, BASE | RB},        /* lwarx, lbarx, ldarx, lharx */
    {X(276), LOAD_RESERVED, RT, 0, BASE | RB},                   /* lqarx */
    {X_LIKE(150, 0x39f), STORE_CONDITIONAL, CR0, RT, BASE | RB}, /* stwcx., stqcx., stdcx. */
    {X(694), STORE_CONDITIONAL, CR0, RT, BASE | RB},             /* stbcx. */
    {X(726), STORE_CONDITIONAL, CR0, RT, BASE | RB},             /* sthcx. */

    {OPCODES(32, 4), LOAD, RT, 0, BASE},   /* lwz, lbz */
    {OPCODES(36, 4), STORE, 0, RT, BASE},  /* stw, stb */
    {OPCODES(40, 4), LOAD, RT, 0, BASE},   /* lhz, lha */
    {OPCODES(44, 2), STORE, 0, RT, BASE},  /* sth */
    {OPCODES(48, 4), LOAD, FRT, 0, BASE},  /* lfs, lfd */
    {OPCODES(52, 4), STORE, 0, FRT, BASE}, /* stfs, stfd */
    {OPCODE(56), LOAD, RT, 0, BASE},       /* lq */
    {OPCODE(57), LOAD, VRT, 0, BASE},      /* lxsd */
    {OPCODE(58), LOAD, RT, 0, BASE},       /* ld, lwa */
    {OPCODE(62), STORE, 0, RT, BASE},      /* std */
    {0xfc000007, 0xf4000001, LOAD, VSXT_DQ, 0, BASE},  /* lxv */
    {0xfc000007, 0xf4000005, STORE, 0, VSXT_DQ, BASE}, /* stxv */
    {OPCODE(61), STORE, 0, VRT, BASE},                 /* stxsd */
    {X_LIKE(21, 0x29d), LOAD, RT, 0, BASE | RB},       /* ldx, lwzx... */
    {X_LIKE(149, 0x29d), STORE, 0, RT, BASE | RB},
    {X_LIKE(535, 0x29f), LOAD, FRT, 0, BASE | RB}, /* lfdx... */
    {X_LIKE(663, 0x29f), STORE, 0, FRT, BASE | RB},
    {X_LIKE(532, 0x2fd), LOAD, RT, 0, BASE | RB}, /* ldbrx... */
    {X_LIKE(660, 0x2fd), STORE, 0, RT, BASE | RB},
    {X_LIKE(7, 0x09f), LOAD, VRT, 0, BASE | RB}, /* lvx... */
    {X_LIKE(135, 0x09f), STORE, 0, VRT, BASE | RB},
    {X_LIKE(12, 0x09e), LOAD, VSXT, 0, BASE | RB}, /* lxvd2x... */
    {X_LIKE(140, 0x09e), STORE, 0, VSXT, BASE | RB},

    {0xfc000001, 0x48000001, CALL},                          /* bl */
    {OPCODE(16), BRANCH, .condition = BI},                   /* bc */
    {0xfc0007ff, 0x4c000020, RETURN, .condition = BI},       /* bclr */
    {0xfc0007ff, 0x4c000421, CALL, .condition = BI | CTR},   /* bcctrl */
    {0xfc0007ff, 0x4c000420, BRANCH, .condition = BI | CTR}, /* bcctr */
    {OPCODES(2, 2), BRANCH, .condition = RA},                /* tdi, twi */

    {OPCODES(10, 2), COMPUTE, BF, RA},       /* cmpli, cmpi */
    {OPCODES(14, 2), COMPUTE, RT, BASE},     /* addi, addis */
    {OPCODE(13), COMPUTE, RT | CR0, RA},     /* addic. */
    {OPCODE(7), COMPUTE, RT, RA},            /* mulli */
    {OPCODES(8, 8), COMPUTE, RT, RA},        /* subfic, addic */
    {OPCODE(20), COMPUTE, RA | DOT, RA | RT}, /* rlwimi */
    {OPCODE(21), COMPUTE, RA | DOT, RT},     /* rlwinm */
    {OPCODE(23), COMPUTE, RA | DOT, RT | RB}, /* rlwnm */
    {OPCODES(24, 4), COMPUTE, RA, RT},       /* ori, xori */
    {OPCODES(28, 2), COMPUTE, RA | CR0, RT}, /* andi. */
    {0xfc00001c, 0x7800000c, COMPUTE, RA | DOT, RA | RT}, /* rldimi */
    {0xfc000010, 0x78000010, COMPUTE, RA | DOT, RT | RB}, /* rldcl */
    {OPCODE(30), COMPUTE, RA | DOT, RT},                  /* rldicl... */
    {X_LIKE(0, 0x3df), COMPUTE, BF, RA | RB},             /* cmp, cmpl */
    {X_LIKE(8, 0x01c), COMPUTE, RT | DOT, RA | RB},       /* add, subf, mulld, divd... */
    {X_LIKE(15, 0x01f), COMPUTE, RT, BASE | RB | CR},     /* isel */
    {X_LIKE(824, 0x3fc), COMPUTE, RA | DOT, RT},          /* srawi, sradi */
    {X(794), COMPUTE, RA | DOT, RT | RB},                 /* srad */
    {X_LIKE(26, 0x01f), COMPUTE, RA | DOT, RT},           /* extsw, cntlzd... */
    {X_LIKE(24, 0x018), COMPUTE, RA | DOT, RT | RB},      /* and, or, sld... */
    {X(19), COMPUTE, RT, CR},                             /* mfcr */
    {0xfc1fffff, 0x7c0903a6, COMPUTE, CTR, RT},           /* mtctr */
    {X(339), COMPUTE, RT},                                /* mfspr */
    {X_LIKE(51, 0x3bf), COMPUTE, RA, VSXT},               /* mfvsrd, mfvsrwz */
    {X_LIKE(147, 0x39f), COMPUTE, VSXT, RA},              /* mtvsrd... */

    {OPCODE(4), COMPUTE, VRT, VRT | VRA | VRB},
    {OPCODE(60), COMPUTE, VSXT, VSXT | VSXA | VSXB},
    {0xfc0007be, 0xfc000000, COMPUTE, BF, FRA | FRB}, /* fcmpu, fcmpo */
    {0xec000000, 0xec000000, COMPUTE, FRT, FRT | FRA | FRB},
    {0, 0, COMPUTE},
};

static const struct system_calls ppc64le_calls = {
    .mmap = 90, .munmap = 91, .mremap = 163, .shmat = 397, .shmdt = 398, .ipc = 117, .clone = 120, .exit = 1,
    /* sched_yield, nanosleep, clock_nanosleep, clock_gettime, gettimeofday, time, times, getrusage, getpid, gettid, getcpu, brk */
    .unrelated = {158, 162, 248, 246, 78, 13, 43, 77, 20, 207, 302, 45},
    /* poll, ppoll, select, pselect6, epoll_wait, epoll_pwait */
    .polling = {167, 281, 142, 280, 238, 303},
    /* sched_yield, nanosleep, clock_nanosleep, futex, wait4, clone, execve, exit, exit_group */
    .waiting = {158, 162, 248, 221, 114, 120, 11, 1, 234},
};

const struct architecture ppc64le = {"ppc64le", ppc64le_encodings, ppc64le_operands, &ppc64le_calls, .result_follows_load = true};
