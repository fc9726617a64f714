/* Passive epochs as programs use them: locks of several kinds at once, polling, and flushes of whatever has gathered. */
#include "conformance.h"

static struct window passive_window;

/* A stack packs short operations into fragments, which the next may fill to any byte. */
static void flush_what_is_drawn(int round)
{
    enum { MOST = 6, PLACE = 4096 };
    static unsigned char got[MOST * PLACE];
    const struct window *w = &passive_window;
    uint64_t series = random_of(round);
    int count = 1 + draw_below(&series, MOST), sizes[MOST];
    at("MPI_Win_flush", "of %d operations in round %d, after %s", count, round, flavour_names[w->flavour]);
#define AT_PLACE(i) sizes[i], MPI_BYTE, w->next, displacement(w, w->next, (i) * PLACE), sizes[i], MPI_BYTE
    for (int i = 0; i < count; i++) {
        sizes[i] = draw_below(&series, PLACE);
        draw_below(&series, 4) ? MPI_Put(pattern(round + i), AT_PLACE(i), w->handle) : MPI_Accumulate(pattern(round + i), AT_PLACE(i), MPI_REPLACE, w->handle);
    }
    MPI_Win_flush(w->next, w->handle);
    int i = round % count;
    MPI_Get(got, AT_PLACE(i), w->handle), MPI_Win_flush_local(w->next, w->handle), expect_bytes("what came back", got, pattern(round + i), sizes[i]);
}

/* One lock needs no check and the other does, and each must be let go of as it was taken. */
static void lock_two_targets(const struct window *w)
{
    for (int turn = 0; turn < 4; turn++) {
        int first = turn % 2 ? w->rank : w->next, second = turn % 2 ? w->next : w->rank, got = -1;
        at("MPI_Win_lock", "of two targets, the %s with MPI_MODE_NOCHECK, after %s", turn / 2 ? "first" : "second", flavour_names[w->flavour]), MPI_Barrier(w->comm);
        if (w->rank != 0)
            continue;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, first, turn / 2 ? MPI_MODE_NOCHECK : 0, w->handle), MPI_Win_lock(MPI_LOCK_EXCLUSIVE, second, turn / 2 ? 0 : MPI_MODE_NOCHECK, w->handle);
        MPI_Put(&turn, 1, MPI_INT, first, displacement(w, first, 0), 1, MPI_INT, w->handle), MPI_Win_unlock(first, w->handle), MPI_Win_unlock(second, w->handle);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, first, 0, w->handle), MPI_Get(&got, 1, MPI_INT, first, displacement(w, first, 0), 1, MPI_INT, w->handle), MPI_Win_unlock(first, w->handle);
        expect("what came back", got, turn);
    }
    MPI_Barrier(w->comm);
}

/* Rank 1 flips every bit of a word, and ends with another value. Rank 0 makes no call but to poll its own window, and must see no mixture. */
static void poll_own_window(const struct window *w)
{
    static const int64_t values[] = {0, -1, 7};
    int64_t got = 0;
    with("MPI_INT64_T", "MPI_NO_OP"), at("MPI_Fetch_and_op", "of the rank's own window until another's value comes, after %s", flavour_names[w->flavour]);
    begin_own(w), memset(w->base, 0, sizeof got), end_own(w), begin_epoch(w, LOCK_ALL);
    for (int flip = 0; w->rank == 1 && flip <= 100; flip++) {
        pause_for(flip ? 0 : 0.001);
        MPI_Accumulate(&values[flip < 100 ? flip % 2 : 2], 1, MPI_INT64_T, 0, displacement(w, 0, 0), 1, MPI_INT64_T, MPI_REPLACE, w->handle), MPI_Win_flush(0, w->handle);
    }
    while (w->rank == 0 && (got == 0 || got == -1))
        MPI_Fetch_and_op(NULL, &got, MPI_INT64_T, 0, displacement(w, 0, 0), MPI_NO_OP, w->handle), MPI_Win_flush(0, w->handle);
    expect("what it fetched last", got, w->rank == 0 ? 7 : 0), end_epoch(w, LOCK_ALL);
}

static void use_passively(void)
{
    struct window *w = &passive_window;
    MPI_Win alone;
    /* A stack must not take it that the ranks have had as many windows. */
    if (me == 0)
        AT("MPI_Win_allocate"), MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_SELF, &(void *){NULL}, &alone);
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++) {
        *w = open_window(flavour, 1 << 15, 1), with("MPI_BYTE", NULL);
        begin_epoch(w, flavour % 2 ? LOCK_ALL : LOCK), repeat(flush_what_is_drawn, 500, 0.03), end_epoch(w, flavour % 2 ? LOCK_ALL : LOCK);
        close_window(w);
    }
    if (me == 0)
        MPI_Win_free(&alone);
}

PART(windows, passive) { on_a_pair(use_passively); }

static void on_each_flavour(void (*check)(const struct window *w))
{
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++) {
        struct window w = open_window(flavour, 64, 1);
        if (w.size == 2)
            check(&w);
        close_window(&w);
    }
}

static void lock_each_flavour(void) { on_each_flavour(lock_two_targets); }
static void poll_each_flavour(void) { on_each_flavour(poll_own_window); }

/* Apart, as it hangs some stacks. */
PART(windows, unchecked_locks) { on_a_pair(lock_each_flavour); }
PART(atomics, polling) { on_a_pair(poll_each_flavour); }
