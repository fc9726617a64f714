/* What each kind of synchronisation on a window must complete, keep out, and let in. */
#include "conformance.h"

enum { NOTICE = 70, WATCH_POLLS = 20 };

static void notify(int rank) { MPI_Send(NULL, 0, MPI_BYTE, rank, NOTICE, world); }
static void await_notice(int rank) { MPI_Recv(NULL, 0, MPI_BYTE, rank, NOTICE, world, MPI_STATUS_IGNORE); }

static int is_unified(const struct window *w)
{
    int *model, found = 0;
    MPI_Win_get_attr(w->handle, MPI_WIN_MODEL, &model, &found);
    return expect("whether it has MPI_WIN_MODEL", found, 1) && *model == MPI_WIN_UNIFIED;
}

/* After a flush and within the epoch, the target must have the data. After a local one, the buffer is free. */
static void flush_each_way(const struct window *w, int size, int way, int accumulates)
{
    static const char *const names[] = {"MPI_Win_flush", "MPI_Win_flush_all", "MPI_Win_flush_local", "MPI_Win_flush_local_all"};
    unsigned first = new_messages(ranks);
    unsigned char *out = memcpy(new_buffer(size, 0), pattern(first + me), size), *in = new_buffer(size, 0);
    MPI_Aint there = displacement(w, w->next, 0);
#define FLUSH() (way == 0 ? MPI_Win_flush(w->next, w->handle) : way == 1 ? MPI_Win_flush_all(w->handle) \
                 : way == 2 ? MPI_Win_flush_local(w->next, w->handle) : MPI_Win_flush_local_all(w->handle))
    at(names[way], "after %s of %d bytes and %s", accumulates ? "MPI_Accumulate" : "MPI_Put", size, flavour_names[w->flavour]);
    if (accumulates)
        MPI_Accumulate(out, size, MPI_BYTE, w->next, there, size, MPI_BYTE, MPI_REPLACE, w->handle);
    else
        MPI_Put(out, size, MPI_BYTE, w->next, there, size, MPI_BYTE, w->handle);
    FLUSH();
    memset(out, BLANK, size);
    if (way >= 2)
        MPI_Win_flush(w->next, w->handle);
    MPI_Barrier(w->comm), MPI_Win_sync(w->handle);
    expect_bytes("the target's window", w->base, pattern(first + (w->size > 1 ? before : me)), size);
    at(names[way], "after MPI_Get of %d bytes and %s", size, flavour_names[w->flavour]);
    MPI_Get(in, size, MPI_BYTE, w->next, there, size, MPI_BYTE, w->handle);
    FLUSH();
    expect_bytes("what was fetched", in, pattern(first + me), size);
    MPI_Barrier(w->comm);
    free_buffer(out), free_buffer(in);
}

/* A flush completes all that is under way, though a stack sends the long and the short by different paths. */
static void flush_several(const struct window *w, int way)
{
    static const int sizes[] = {70001, 66000, 8, 1021, 9001, 1, 70001, 4};
    unsigned char *in[COUNT(sizes)];
    at("MPI_Get", "of several sizes before one flush, after %s", flavour_names[w->flavour]);
    for (int i = 0; i < COUNT(sizes); i++)
        MPI_Get(in[i] = new_buffer(sizes[i], 0), sizes[i], MPI_BYTE, w->next, displacement(w, w->next, 0), sizes[i], MPI_BYTE, w->handle);
    FLUSH();
    for (int i = 0; i < COUNT(sizes); i++)
        expect_bytes("what was fetched", in[i], pattern(w->next), sizes[i]), free_buffer(in[i]);
}

static const struct window *flushed_window;

/* The target hears of a put from a message, and must then see it. Two places take turns, as it may still be reading the last. */
static void flush_and_tell(int round)
{
    enum { PLACE = 1024 };
    static const int sizes[] = {8, 4, 61, 8, 1021};
    const struct window *w = flushed_window;
    int size = sizes[round % COUNT(sizes)], way = round / 2 % 2, accumulates = round % 7 == 0;
    unsigned char got[PLACE];
    MPI_Aint there = displacement(w, w->next, round % 2 * PLACE);
    at(accumulates ? "MPI_Accumulate" : "MPI_Put", "of %d bytes and a flush in round %d, after %s", size, round, flavour_names[w->flavour]);
    accumulates ? MPI_Accumulate(pattern(round + w->rank), size, MPI_BYTE, w->next, there, size, MPI_BYTE, MPI_REPLACE, w->handle)
                : MPI_Put(pattern(round + w->rank), size, MPI_BYTE, w->next, there, size, MPI_BYTE, w->handle);
    FLUSH(), MPI_Sendrecv(NULL, 0, MPI_BYTE, w->next, 0, NULL, 0, MPI_BYTE, w->previous, 0, w->comm, MPI_STATUS_IGNORE), MPI_Win_sync(w->handle);
    expect_bytes("the target's window", w->base + round % 2 * PLACE, pattern(round + w->previous), size);
    MPI_Get(memset(got, BLANK, size), size, MPI_BYTE, w->next, there, size, MPI_BYTE, w->handle), FLUSH();
    expect_bytes("what was fetched", got, pattern(round + w->rank), size);
}

static void flush_in(const struct window *w)
{
    static const int sizes[] = {1, 8, 1021, 70001};
    with("MPI_BYTE", NULL);
    if (!is_unified(w))
        return;
    MPI_Win_lock_all(0, w->handle);
    for (int i = 0; i < 8 * COUNT(sizes); i++)
        flush_each_way(w, sizes[i / 8], i % 4, i / 4 % 2);
    memcpy(w->base, pattern(w->rank), w->bytes), MPI_Win_sync(w->handle), MPI_Barrier(w->comm);
    for (int way = 0; way < 4; way++)
        flush_several(w, way);
    MPI_Barrier(w->comm), flushed_window = w, repeat(flush_and_tell, 2100, 0.05);
    MPI_Win_unlock_all(w->handle);
    MPI_Barrier(w->comm);
}

/* Rank 0 holds a lock on its own window, and stores late. Rank 1 must see that store, unless both locks are shared. */
static void lock_against(const struct window *w, int held, int wanted)
{
    int value = 0, *own = (int *)w->base, both_shared = held == MPI_LOCK_SHARED && wanted != MPI_LOCK_EXCLUSIVE, all = wanted == -1;
    at(all ? "MPI_Win_lock_all" : "MPI_Win_lock", "%s against one that is %s, after %s", wanted == MPI_LOCK_EXCLUSIVE ? "exclusive" : "shared",
       held == MPI_LOCK_EXCLUSIVE ? "exclusive" : "shared", flavour_names[w->flavour]);
    if (me == 0) {
        MPI_Win_lock(held, 0, 0, w->handle);
        *own = 1, MPI_Win_sync(w->handle), notify(1);
        for (int polls = 0, heard = 0; polls < WATCH_POLLS / 2 && !heard && !both_shared; polls++)
            pause_for(0.0001), MPI_Iprobe(1, NOTICE, world, &heard, MPI_STATUS_IGNORE);
        if (!both_shared)
            *own = 2;
        MPI_Win_unlock(0, w->handle), await_notice(1);
    } else {
        await_notice(0);
        all ? MPI_Win_lock_all(0, w->handle) : MPI_Win_lock(wanted, 0, 0, w->handle);
        MPI_Get(&value, 1, MPI_INT, 0, displacement(w, 0, 0), 1, MPI_INT, w->handle);
        all ? MPI_Win_unlock_all(w->handle) : MPI_Win_unlock(0, w->handle);
        notify(0);
        expect("what it read", value, both_shared ? 1 : 2);
    }
}

/* Rank 0 exposes its window late, and rank 1 completes late. Rank 0 waits, tests, or tests once and then waits. */
static void expose_late(const struct window *w, int tests)
{
    MPI_Group other = group_of(w, !me);
    int value = 3, done = 0, *own = (int *)w->base;
    at(tests ? "MPI_Win_test" : "MPI_Win_wait", "after %s", flavour_names[w->flavour]);
    MPI_Barrier(world);
    if (me == 0) {
        pause_for(0.0005), *own = 4;
        MPI_Win_post(other, 0, w->handle);
        if (tests)
            done = 1, MPI_Win_test(w->handle, &done), expect("whether it is over before MPI_Win_complete", done, 0);
        notify(1);
        while (tests == 1 && !done)
            MPI_Win_test(w->handle, &done), give_way();
        if (!done)
            MPI_Win_wait(w->handle);
        expect("the window", *own, value);
    } else {
        MPI_Win_start(other, 0, w->handle);
        MPI_Put(&value, 1, MPI_INT, 0, displacement(w, 0, 0), 1, MPI_INT, w->handle);
        await_notice(0), pause_for(0.0005);
        MPI_Win_complete(w->handle);
    }
    MPI_Group_free(&other);
}

/* Fences with no assertion both end an epoch and begin one. A rank comes late to each. */
static void fence_in_a_row(const struct window *w)
{
    int *own = (int *)w->base;
    at("MPI_Win_fence", "several in a row, after %s", flavour_names[w->flavour]);
    MPI_Win_fence(0, w->handle);
    for (int round = 0; round < 4; round++) {
        int value = 10 * round + me + 1;
        if (round % 2 == me)
            pause_for(0.0003);
        MPI_Put(&value, 1, MPI_INT, w->next, displacement(w, w->next, round * sizeof value), 1, MPI_INT, w->handle);
        MPI_Put(&value, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, w->handle);
        MPI_Put(&value, 0, MPI_INT, w->next, displacement(w, w->next, 32), 0, MPI_INT, w->handle);
        MPI_Win_fence(round < 3 ? 0 : MPI_MODE_NOSUCCEED, w->handle);
        expect("the window", own[round], 10 * round + before + 1);
    }
}

/* More operations than a stack has room for at once. Under a lock, each has a request. */
static void queue_many(const struct window *w, enum epoch epoch)
{
    enum { MANY = 2100, PIECE = 3 };
    static MPI_Request requests[MANY];
    unsigned first = new_messages(ranks);
    unsigned char *got = new_buffer(PIECE * MANY, 0);
    for (int gets = 0; gets < 2; gets++) {
        at(epoch >= LOCK ? gets ? "MPI_Rget" : "MPI_Rput" : gets ? "MPI_Get" : "MPI_Put", "%d times in an epoch, after %s and %s", MANY, flavour_names[w->flavour], epoch_names[epoch]);
        MPI_Barrier(w->comm), begin_epoch(w, epoch);
#define PIECE_OF(buffer) (buffer) + PIECE * i, PIECE, MPI_BYTE, w->next, displacement(w, w->next, PIECE * i), PIECE, MPI_BYTE, w->handle
        for (int i = 0; i < MANY; i++)
            if (epoch >= LOCK)
                gets ? MPI_Rget(PIECE_OF(got), &requests[i]) : MPI_Rput(PIECE_OF(pattern(first + me)), &requests[i]);
            else
                gets ? MPI_Get(PIECE_OF(got)) : MPI_Put(PIECE_OF(pattern(first + me)));
        MPI_Waitall(epoch >= LOCK ? MANY : 0, requests, MPI_STATUSES_IGNORE), end_epoch(w, epoch), MPI_Barrier(w->comm), begin_own(w);
        expect_bytes(gets ? "what was fetched" : "the window", gets ? got : w->base, pattern(first + (gets ? me : before)), PIECE * MANY), end_own(w);
    }
    free_buffer(got);
}

static void synchronise_each_way(void)
{
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++) {
        struct window w = open_window(flavour, 70016, 1);
        flush_in(&w);
        if (w.size == 2) {
            queue_many(&w, (enum epoch)flavour);
            with("MPI_INT", NULL);
            for (int i = 0; i < 6; i++)
                lock_against(&w, i % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, i < 2 ? MPI_LOCK_EXCLUSIVE : i < 4 ? MPI_LOCK_SHARED : -1);
            expose_late(&w, 0), expose_late(&w, 1), expose_late(&w, 2);
            fence_in_a_row(&w);
        }
        close_window(&w);
    }
}

PART(windows, epochs) { on_a_pair(synchronise_each_way); }

/* A fence that asserts nothing may end the fences too, and a stack may still be at work on it when the next epoch begins. */
static void put_in_epoch(const struct window *w, enum epoch epoch, int slot)
{
    epoch == FENCE ? (void)MPI_Win_fence(0, w->handle) : begin_epoch(w, epoch);
    MPI_Put(pattern(w->rank) + slot, 1, MPI_BYTE, w->next, displacement(w, w->next, slot), 1, MPI_BYTE, w->handle);
    epoch == FENCE ? (void)MPI_Win_fence(0, w->handle) : end_epoch(w, epoch);
}

PART(windows, successions)
{
    /* Each kind after each, and then the two that need no barrier between them by turns. */
    static const char order[] = "00102031121322330101010101";
    enum { SLOTS = sizeof order - 1 };
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        struct window w = open_window(flavour, 64, 1);
        enum epoch last = FENCE;
        with("MPI_BYTE", NULL);
        for (int slot = 0; slot < SLOTS; slot++) {
            enum epoch epoch = (enum epoch)(order[slot] - '0');
            at(epoch_names[epoch], "after an epoch of %s and %s", epoch_names[last], flavour_names[flavour]);
            /* A window may not be locked while it is exposed. */
            if (epoch >= LOCK || last >= LOCK)
                MPI_Barrier(w.comm);
            put_in_epoch(&w, last = epoch, slot);
        }
        MPI_Barrier(w.comm);
        begin_own(&w);
        expect_bytes("the window", w.base, pattern(w.previous), SLOTS);
        end_own(&w);
        close_window(&w);
    }
}
