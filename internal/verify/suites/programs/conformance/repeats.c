/* Calls in their thousands, as slots are reused in a ring and counters wrap. A slow transport or an emulator gets as far as a moment takes it. */
#include "conformance.h"

enum { PAST_16_BITS = 66000, PAST_A_RING = 2100, ROUNDS_IN_A_BATCH = 100 };

static void exchange_once(int round, enum form f)
{
    int root = round / 7 % 2, out[2] = {2 * round + me, -round}, in[2] = {-1, -1}, from_root = 2 * round + root, sum = 4 * round + 1;
#define AT_ROUND(name) at(name_in_form(f, name), "in round %d", round)
    AT_ROUND("Bcast"), in[0] = out[0], COLLECTIVE(f, Bcast, Ibcast, in, 1, MPI_INT, root, world), expect("the value", in[0], from_root);
    AT_ROUND("Reduce"), COLLECTIVE(f, Reduce, Ireduce, out, in, 1, MPI_INT, MPI_SUM, root, world), expect("the sum", me == root ? in[0] : sum, sum);
    AT_ROUND("Scatter"), COLLECTIVE(f, Scatter, Iscatter, out, 1, MPI_INT, in, 1, MPI_INT, root, world), expect("the value", in[0], me ? -round : from_root);
    AT_ROUND("Allreduce"), COLLECTIVE(f, Allreduce, Iallreduce, out, in, 1, MPI_INT, MPI_SUM, world), expect("the sum", in[0], sum);
    AT_ROUND("Allgather"), COLLECTIVE(f, Allgather, Iallgather, out, 1, MPI_INT, in, 1, MPI_INT, world), expect("the other's value", in[!me], 2 * round + !me);
    AT_ROUND("Alltoall"), COLLECTIVE(f, Alltoall, Ialltoall, out, 1, MPI_INT, in, 1, MPI_INT, world), expect("the other's value", in[!me], me ? -round : 2 * round + 1);
}

/* Each round's bytes are new, so that a stale one shows. */
static void exchange_long_once(int round, enum form f)
{
    enum { SIZE = 9001 };
    static unsigned char in[2 * SIZE], out[SIZE], both[SIZE];
    int root = round / 64 % 2;
    memcpy(out, pattern(round + me), SIZE), memcpy(in, out, SIZE);
    AT_ROUND("Bcast"), COLLECTIVE(f, Bcast, Ibcast, in, SIZE, MPI_BYTE, root, world), expect_bytes("the message", in, pattern(round + root), SIZE);
    AT_ROUND("Allgather"), COLLECTIVE(f, Allgather, Iallgather, out, SIZE, MPI_BYTE, in, SIZE, MPI_BYTE, world);
    expect_bytes("the other's block", in + !me * SIZE, pattern(round + !me), SIZE);
    AT_ROUND("Allreduce"), COLLECTIVE(f, Allreduce, Iallreduce, me ? out : memset(out, 0, SIZE), both, SIZE, MPI_BYTE, MPI_BOR, world);
    expect_bytes("the result", both, pattern(round + 1), SIZE);
}

/* In these one rank may run ahead of the other, so even busy cores get through all the rounds. */
static void stream_one_way(void)
{
    const enum form f = BLOCKING;
    with("MPI_INT", NULL);
    for (int round = 0, value, sum; round < PAST_A_RING; round++) {
        AT_ROUND("Bcast"), value = me ? -1 : round, MPI_Bcast(&value, 1, MPI_INT, 0, world), expect("the value", value, round);
        AT_ROUND("Reduce"), sum = 2 * round, MPI_Reduce(&round, me ? memset(&sum, 0, sizeof sum) : NULL, 1, MPI_INT, MPI_SUM, 1, world), expect("the sum", sum, 2 * round);
        if (round % ROUNDS_IN_A_BATCH == 0)
            MPI_Barrier(world);
    }
}

static void exchange_in_form(int round, enum form form)
{
    with("MPI_INT", NULL), exchange_once(round, form);
    if (round % 4 == 0)
        with("MPI_BYTE", NULL), exchange_long_once(round, form);
}

static void exchange_blocking(int round) { exchange_in_form(round, BLOCKING); }
static void exchange_nonblocking(int round) { exchange_in_form(round, NONBLOCKING); }
static void call_each_collective(int round) { exchange_briefly(world, round), reduce_briefly(world, round); }

/* A call may have a counter of its own. Naming each would take longer than the call. */
static void count_each_collective(int round)
{
    int out[2] = {round, round}, in[8][2] = {{0}};
    if (round % ROUNDS_IN_A_BATCH == 0)
        at("MPI_Barrier", "and the other blocking collectives, from round %d on", round);
    MPI_Bcast(me ? in[0] : memcpy(in[0], out, sizeof *out), 1, MPI_INT, 0, world), MPI_Scatter(out, 1, MPI_INT, in[1], 1, MPI_INT, 0, world);
    MPI_Gather(out, 1, MPI_INT, in[2], 1, MPI_INT, 1, world), MPI_Reduce(out, in[3], 1, MPI_INT, MPI_MIN, 1, world);
    MPI_Allreduce(out, in[4], 1, MPI_INT, MPI_MIN, world), MPI_Allgather(out, 1, MPI_INT, in[5], 1, MPI_INT, world);
    MPI_Alltoall(out, 1, MPI_INT, in[6], 1, MPI_INT, world), MPI_Scan(out, in[7], 1, MPI_INT, MPI_MIN, world), MPI_Barrier(world);
    for (int i = 0; i < COUNT(in); i++)
        if (in[i][0] != round && (me || i / 2 != 1))
            wrong("call %d has given %d in round %d", i + 1, in[i][0], round);
}

static void repeat_on_a_pair(void)
{
    stream_one_way(), repeat(exchange_blocking, PAST_A_RING, 1), repeat(exchange_nonblocking, PAST_A_RING, 0.3);
    repeat(call_each_collective, 600, 0.2), repeat(count_each_collective, PAST_16_BITS, 0.6);
}

PART(exchanges, repeats) { on_a_pair(repeat_on_a_pair); }

static struct window counted_window;

/* Each call adds one to a counter of its own, and must fetch the number of the round. */
static void count_atomically(int round)
{
    static const char *const calls[] = {"MPI_Fetch_and_op", "MPI_Get_accumulate", "MPI_Compare_and_swap", "MPI_Accumulate"};
    static const int one = 1;
    const struct window *w = &counted_window;
    int next = round + 1, got[COUNT(calls)];
    at("MPI_Win_flush", "in round %d, after %s", round, flavour_names[w->flavour]);
    MPI_Fetch_and_op(&one, &got[0], MPI_INT, w->next, 0, MPI_SUM, w->handle);
    MPI_Get_accumulate(&one, 1, MPI_INT, &got[1], 1, MPI_INT, w->next, 1, 1, MPI_INT, MPI_SUM, w->handle);
    MPI_Compare_and_swap(&next, &round, &got[2], MPI_INT, w->next, 2, w->handle);
    MPI_Fetch_and_op(&one, &got[3], MPI_INT, w->next, 3, MPI_NO_OP, w->handle), MPI_Accumulate(&one, 1, MPI_INT, w->next, 3, 1, MPI_INT, MPI_SUM, w->handle);
    MPI_Win_flush(w->next, w->handle);
    for (int i = 0; i < COUNT(got); i++)
        if (got[i] != round)
            at(calls[i], "in round %d, after %s", round, flavour_names[w->flavour]), expect("the counter", got[i], round);
}

static void repeat_atomics(void)
{
    struct window *w = &counted_window;
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        *w = open_window(flavour, 64, sizeof(int)), begin_own(w), memset(w->base, 0, w->bytes), end_own(w);
        with("MPI_INT", "MPI_SUM"), begin_epoch(w, LOCK_ALL), repeat(count_atomically, PAST_A_RING, 0.2), end_epoch(w, LOCK_ALL), close_window(w);
    }
}

PART(atomics, repeats) { on_a_pair(repeat_atomics); }

static void copy_and_free(int round)
{
    MPI_Comm comm;
    if (round % ROUNDS_IN_A_BATCH == 0)
        at("MPI_Comm_dup", "from number %d on, after the others were freed", round + 1);
    MPI_Comm_dup(MPI_COMM_SELF, &comm), MPI_Comm_free(&comm);
}

static void make_communicators(void) { repeat(copy_and_free, PAST_16_BITS, 0.4); }

PART(communicators, repeats) { on_one_rank(make_communicators); }
