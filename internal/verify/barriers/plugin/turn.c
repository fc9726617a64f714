/*
 * QEMU calls us after an access, so the order of our records is that of the accesses only if one thread runs at a time.
 * This is a ticket lock whose waiters sleep. They pass over a holder that has died or is asleep. It may be in a system
 * call, or even be waiting for them: QEMU stops all of a process's threads to fork, to exit and to flush its code.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "model.h"

enum {
    /* A turn lasts a random number of traced accesses, so that runs differ in where threads meet. */
    MOST_ACCESSES = 16384,
    MOST_BLOCKS = 200000,
    /* It ends early after this many loads that showed nothing new. */
    IDLE_LOADS = 24,
    /* And it is drawn out by at most this many blocks, to keep a load-reserved with its store. */
    EXTRA_BLOCKS = 8,
    WAIT_NANOSECONDS = 5000000,
    SLICE_NANOSECONDS = 500000,
};

static __thread struct {
    bool held;
    uint32_t ticket;
    int blocks_left, accesses_left, idle_loads, id;
    unsigned seed;
} turn;

static uint32_t serving(void) { return __atomic_load_n(&job->turn.serving, __ATOMIC_SEQ_CST); }
static int32_t *thread_of(uint32_t ticket) { return &job->turn.thread_of_ticket[ticket % 256]; }

static void pass_on(uint32_t ticket)
{
    uint32_t next = ticket + 1;

    if (__atomic_compare_exchange_n(&job->turn.serving, &ticket, next, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
        __atomic_load_n(&job->turn.next, __ATOMIC_SEQ_CST) != next)
        syscall(SYS_futex, &job->turn.serving, FUTEX_WAKE_BITSET, INT_MAX, NULL, NULL, 1u << next % 32);
}

static bool is_stuck(uint32_t ticket)
{
    char text[128];

    snprintf(text, sizeof text, "/proc/%d/stat", *thread_of(ticket));
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return access(text, F_OK) != 0;
    memset(text, 0, sizeof text);
    const char *name_end = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    return !name_end || name_end[2] == 'Z' || (name_end[2] == 'S' && job->turn.taken == ticket);
}

static void wait_while_serving(uint32_t ticket)
{
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += WAIT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    if (syscall(SYS_futex, &job->turn.serving, FUTEX_WAIT_BITSET, ticket, &until, NULL, 1u << turn.ticket % 32) &&
        serving() == ticket && is_stuck(ticket))
        pass_on(ticket);
}

/* On a busy machine, a thread with a short time slice runs sooner when it is woken. Linux heeds this from 6.12 on. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes;

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 && attributes.policy == SCHED_OTHER) {
        attributes.runtime = SLICE_NANOSECONDS;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

void take_turn(void)
{
    while (!turn.held || serving() != turn.ticket) {
        if (!turn.id)
            ask_for_short_slices();
        turn.id = syscall(SYS_gettid);
        turn.ticket = __atomic_fetch_add(&job->turn.next, 1, __ATOMIC_SEQ_CST);
        *thread_of(turn.ticket) = turn.id;
        for (uint32_t now; (int32_t)(turn.ticket - (now = serving())) > 0;)
            wait_while_serving(now);
        job->turn.taken = turn.ticket;
        turn.held = true;
        turn.seed += turn.id;
        turn.blocks_left = MOST_BLOCKS;
        turn.accesses_left = rand_r(&turn.seed) % MOST_ACCESSES >> rand_r(&turn.seed) % 10;
        turn.idle_loads = 0;
    }
}

void give_turn(void)
{
    if (turn.held)
        pass_on(turn.ticket);
    turn.held = false;
}

/* Called before each block. */
void share_turn(bool may_switch)
{
    if (--turn.blocks_left < (may_switch ? 0 : -EXTRA_BLOCKS))
        give_turn();
    if (!turn.held || serving() != turn.ticket)
        take_turn();
}

void note_progress(bool progress)
{
    turn.idle_loads = progress ? 0 : turn.idle_loads + 1;
    if ((--turn.accesses_left < 0 || turn.idle_loads > IDLE_LOADS) && turn.blocks_left > 0)
        turn.blocks_left = 0;
}
