/* What the model needs to know of an architecture: what each instruction orders, and which registers it connects. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum kind {
    COMPUTE,
    BRANCH,
    CALL,
    RETURN,
    FENCE,
    /* The rest access memory. */
    LOAD,
    STORE,
    LOAD_RESERVED,
    STORE_CONDITIONAL,
    ATOMIC,
    COMPARE_SWAP,
};

enum order {
    /* A fence orders earlier accesses of one kind before later ones of another. */
    LOAD_LOAD = 1,
    LOAD_STORE = 2,
    STORE_LOAD = 4,
    STORE_STORE = 8,
    FULL = 15,
    /* It orders later loads after the loads that an earlier branch or address depended on. */
    AFTER_BRANCH = 16,
    /* An access is ordered before all later ones, or after all earlier ones. */
    ACQUIRE = 32,
    RELEASE = 64,
    /* An acquire that may pass an earlier release. */
    WEAK_ACQUIRE = 128,
};

enum { MAX_REGISTERS = 128 };
typedef unsigned __int128 registers;
#define REGISTER(number) ((registers)1 << (number))

/* A row of a table. The first whose bits match counts. Operands are sets of the architecture's own field names. */
struct encoding {
    uint32_t mask, bits;
    enum kind kind;
    /* What is written depends on data, and for a load on address. Later stores depend on condition. */
    unsigned writes, data, address, condition;
    unsigned order;
    /* The bits of the instruction, if any, that make it an acquire or a release. */
    uint32_t acquire_bit, release_bit;
};

/* The numbers of the system calls that are not like all others. The lists end with 0. */
struct system_calls {
    int mmap, munmap, mremap, shmat, shmdt, ipc, clone, exit;
    /* These say nothing of other threads. */
    int unrelated[16];
    /* These do so only when they return more than 0. */
    int polling[8];
    /* These and the polling ones are likely to wait, so the turn is passed on at once. */
    int waiting[12];
};

struct architecture {
    const char *qemu_name;
    const struct encoding *encodings;
    registers (*operands)(uint32_t word, unsigned fields);
    const struct system_calls *calls;
    /* A store that one other thread has seen, all have. */
    bool multi_copy_atomic;
    /* An atomic operation is one access, so what orders its load orders its store; and a store-conditional's result depends on the store. */
    bool atomics_are_one_access;
    /* A store-conditional's result depends on its load-reserved, so the branch that retries it and an isync make an acquire. */
    bool result_follows_load;
};

static inline unsigned bits_at(uint32_t word, int lowest, int count) { return word >> lowest & ((1u << count) - 1); }

extern const struct architecture aarch64, riscv64, ppc64le;
extern const struct system_calls generic_calls;
