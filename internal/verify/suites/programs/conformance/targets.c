/* Whom a one-sided call may reach, and where: all ranks at once, none, and every unit and kind of memory. */
#include "conformance.h"

#include <sys/mman.h>

/* Each rank writes one byte of a word on every rank, itself too, and must spare the others' bytes. */
static void reach_all(const struct window *w, enum epoch epoch)
{
    const unsigned char *own = pattern(epoch);
    unsigned char got[MAX_RANKS] = {0};
    MPI_Group all;
    MPI_Win_get_group(w->handle, &all);
    at("MPI_Put", "from all ranks to all, after %s and %s", flavour_names[w->flavour], epoch_names[epoch]);
    begin_own(w), memcpy(w->base + 32, own + w->rank, 1), end_own(w);
    if (epoch == POST_AND_START)
        MPI_Win_post(all, 0, w->handle), MPI_Win_start(all, 0, w->handle);
    else if (epoch != LOCK)
        begin_epoch(w, epoch);
    for (int rank = 0; rank < w->size; rank++) {
        if (epoch == LOCK)
            MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, w->handle);
        MPI_Put(own + w->rank, 1, MPI_BYTE, rank, displacement(w, rank, w->rank), 1, MPI_BYTE, w->handle);
        MPI_Accumulate(own + w->rank, 1, MPI_BYTE, rank, displacement(w, rank, 16 + w->rank), 1, MPI_BYTE, MPI_REPLACE, w->handle);
        MPI_Get(&got[rank], 1, MPI_BYTE, rank, displacement(w, rank, 32), 1, MPI_BYTE, w->handle);
    }
    if (epoch == LOCK_ALL) {
        at("MPI_Win_flush_local", "of one target among all, after %s", flavour_names[w->flavour]);
        MPI_Win_flush_local(w->next, w->handle), expect("what it has fetched", got[w->next], own[w->next]);
        at("MPI_Win_flush_all", "after %s", flavour_names[w->flavour]);
        MPI_Win_flush_all(w->handle), expect_bytes("what it has fetched", got, own, w->size);
    }
    for (int rank = 0; epoch == LOCK && rank < w->size; rank++)
        MPI_Win_unlock(rank, w->handle);
    if (epoch != LOCK)
        end_epoch(w, epoch);
    MPI_Barrier(w->comm), begin_own(w);
    expect_bytes("what was put", w->base, own, w->size), expect_bytes("what was accumulated", w->base + 16, own, w->size), expect_bytes("what was fetched", got, own, w->size);
    MPI_Win_unlock(w->rank, w->handle), MPI_Group_free(&all);
}

PART(windows, all_to_all)
{
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++) {
        struct window w = open_window(flavour, 64, 1);
        with("MPI_BYTE", NULL);
        for (enum epoch epoch = 0; epoch < EPOCHS; epoch++)
            reach_all(&w, epoch);
        close_window(&w);
    }
}

/* What call_each_at leaves at its place. */
static const int64_t left_behind = -3;

static void call_each_at(const struct window *w, MPI_Aint first, const char *where)
{
    const int64_t put = (int64_t)random_of(me), added = 5;
    int64_t got[6] = {0}, there = 0;
    MPI_Request request;
    with("MPI_INT64_T", NULL);
#define THEN(call, ...) at(#call, "at %lld units of %d, %s", (long long)first, w->unit, where), call(__VA_ARGS__, w->handle), MPI_Win_flush(w->next, w->handle)
#define ONE(buffer) buffer, 1, MPI_INT64_T
    begin_epoch(w, LOCK);
#define THEN_WAIT(call, ...)                                                                                           \
    at(#call, "at %lld units of %d, %s", (long long)first, w->unit, where), call(__VA_ARGS__, w->handle, &request), await(&request, MPI_STATUS_IGNORE), \
        MPI_Win_flush(w->next, w->handle)
    THEN_WAIT(MPI_Rput, ONE(&added), w->next, first, 1, MPI_INT64_T), THEN_WAIT(MPI_Raccumulate, ONE(&added), w->next, first, 1, MPI_INT64_T, MPI_SUM);
    THEN_WAIT(MPI_Rget_accumulate, ONE(&added), ONE(&got[4]), w->next, first, 1, MPI_INT64_T, MPI_SUM), expect("what it fetched", got[4], 2 * added);
    THEN_WAIT(MPI_Rget, ONE(&got[5]), w->next, first, 1, MPI_INT64_T), expect("what it fetched", got[5], 3 * added);
    THEN(MPI_Put, ONE(&put), w->next, first, 1, MPI_INT64_T);
    THEN(MPI_Get, ONE(&got[0]), w->next, first, 1, MPI_INT64_T), expect("what it fetched", got[0], put);
    THEN(MPI_Accumulate, ONE(&added), w->next, first, 1, MPI_INT64_T, MPI_BXOR);
    THEN(MPI_Get_accumulate, ONE(&added), ONE(&got[1]), w->next, first, 1, MPI_INT64_T, MPI_REPLACE), expect("what it fetched", got[1], put ^ added);
    THEN(MPI_Fetch_and_op, &added, &got[2], MPI_INT64_T, w->next, first, MPI_SUM), expect("what it fetched", got[2], added);
    THEN(MPI_Fetch_and_op, &left_behind, &got[3], MPI_INT64_T, w->next, first, MPI_REPLACE), expect("what it fetched", got[3], 2 * added);
    end_epoch(w, LOCK), MPI_Barrier(w->comm);
    begin_own(w), memcpy(&there, w->base + first * w->unit, sizeof there), expect("the target", there, left_behind), end_own(w);
}

static void use_units_and_memories(void)
{
    static const int units[] = {2, 4, 24, 256, 4096, 65544};
    static __attribute__((aligned(64))) int64_t in_data[8];
    __attribute__((aligned(64))) int64_t on_stack[8];
    unsigned char *pages = map_pages(NULL, 1 << 16), *allocated;
    for (int i = 0; i < COUNT(units); i++) {
        struct window w = open_window(i % 3 == 2 ? SHARED : i % 3, (4 * units[i] + 71) / 64 * 64, units[i]);
        call_each_at(&w, 4, flavour_names[w.flavour]), close_window(&w);
    }
    MPI_Alloc_mem(64, MPI_INFO_NULL, &allocated);
    void *bases[] = {in_data, on_stack, allocated, pages + (1 << 16) - 32};
    const char *names[] = {"in static data", "on the stack", "from MPI_Alloc_mem", "before an unmapped page"};
    for (int i = 0; i < COUNT(bases); i++) {
        struct window w = window_over(bases[i], 32, 1);
        call_each_at(&w, 24, names[i]), MPI_Win_free(&w.handle);
    }
    MPI_Free_mem(allocated), unmap_pages(pages, 1 << 16);
}

PART(windows, units) { on_a_pair(use_units_and_memories); }

static void use_odd_bases(void)
{
    for (int offset = 3; offset <= 8; offset += 5) {
        struct window w = window_over(new_buffer(32, offset), 32, 1);
        call_each_at(&w, 24 - offset, "from a misaligned base"), MPI_Win_free(&w.handle), free_buffer(w.base);
    }
}

/* Apart, as some stacks round a base down. */
PART(windows, odd_base) { on_a_pair(use_odd_bases); }

/* It follows call_each_at. Apart from that, as it crashes some stacks on other windows. */
static void swap_at(const struct window *w, MPI_Aint place)
{
    const int64_t next = 77;
    int64_t got[2] = {0, 0};
    at("MPI_Compare_and_swap", "at %lld units of %d", (long long)place, w->unit), begin_epoch(w, LOCK);
    for (int i = 0; i < 2; i++)
        MPI_Compare_and_swap(&next, &left_behind, &got[i], MPI_INT64_T, w->next, place, w->handle), MPI_Win_flush(w->next, w->handle);
    end_epoch(w, LOCK), expect("what it fetched", got[0], left_behind), expect("what it fetched next", got[1], next), MPI_Barrier(w->comm);
}

/* The datatype holds the distance. */
static void reach_far_by_type(const struct window *w)
{
    const MPI_Aint places[] = {64, (MPI_Aint)((1LL << 31) + 128), (MPI_Aint)((1LL << 32) + 192)};
    int64_t out[] = {w->unit + 1, -2, 3}, got[COUNT(out)] = {0};
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(COUNT(out), 1, places, MPI_INT64_T, &type), MPI_Type_commit(&type);
    with("hindexed_block", NULL), at("MPI_Put", "and MPI_Get, with a target's datatype that spans 4 GiB"), begin_epoch(w, LOCK);
    MPI_Put(out, COUNT(out), MPI_INT64_T, w->next, displacement(w, w->next, 0), 1, type, w->handle), MPI_Win_flush(w->next, w->handle);
    MPI_Get(got, COUNT(got), MPI_INT64_T, w->next, displacement(w, w->next, 0), 1, type, w->handle), end_epoch(w, LOCK);
    MPI_Barrier(w->comm), begin_own(w), expect_bytes("what was fetched", got, out, sizeof out);
    for (int i = 0; i < COUNT(out); i++)
        expect_bytes("the target", w->base + places[i], &out[i], sizeof *out);
    end_own(w), MPI_Type_free(&type);
}

static void reach_far_in_windows(void)
{
    const size_t bytes = (size_t)((1ULL << 32) + (1 << 16));
    unsigned char *base = reserve(bytes);
    if (!base)
        skip("a process cannot reserve 4 GiB of addresses; see ulimit -v");
    for (int unit = 1; base && unit <= 8; unit *= 8) {
        struct window w = window_over(base, bytes, unit);
        MPI_Aint *size;
        int found;
        at("MPI_Win_get_attr", "of a window past 4 GiB"), MPI_Win_get_attr(w.handle, MPI_WIN_SIZE, &size, &found), expect("MPI_WIN_SIZE", *size, bytes);
        for (int power = 31; power <= 32; power++) {
            MPI_Aint place = (MPI_Aint)(((1LL << power) + 8 * unit) / unit);
            call_each_at(&w, place, "in a window past 4 GiB"), swap_at(&w, place);
        }
        reach_far_by_type(&w), MPI_Win_free(&w.handle);
    }
    if (base)
        munmap(base, bytes);
}

PART(windows, far)
{
    if (sizeof(void *) <= 4)
        skip("addresses have 32 bits");
    else if (!job.shares_memory)
        skip("an adapter would pin all 4 GiB of the window");
    else
        on_a_pair(reach_far_in_windows);
}

static void reach_nobody(void)
{
    struct window w = window_over(NULL, 0, 1);
    MPI_Request requests[4];
    int out = 1, in = 7;
    with("MPI_INT", NULL);
#define NOWHERE MPI_PROC_NULL, 0, 1, MPI_INT
#define TO_NOBODY(call, ...) at(#call, "with MPI_PROC_NULL"), call(__VA_ARGS__)
    MPI_Win_lock_all(0, w.handle);
    TO_NOBODY(MPI_Get, &in, 1, MPI_INT, NOWHERE, w.handle), TO_NOBODY(MPI_Accumulate, &out, 1, MPI_INT, NOWHERE, MPI_SUM, w.handle);
    TO_NOBODY(MPI_Get_accumulate, &out, 1, MPI_INT, &in, 1, MPI_INT, NOWHERE, MPI_SUM, w.handle);
    TO_NOBODY(MPI_Fetch_and_op, &out, &in, MPI_INT, MPI_PROC_NULL, 0, MPI_SUM, w.handle), TO_NOBODY(MPI_Compare_and_swap, &out, &out, &in, MPI_INT, MPI_PROC_NULL, 0, w.handle);
    TO_NOBODY(MPI_Rput, &out, 1, MPI_INT, NOWHERE, w.handle, &requests[0]), TO_NOBODY(MPI_Rget, &in, 1, MPI_INT, NOWHERE, w.handle, &requests[1]);
    TO_NOBODY(MPI_Raccumulate, &out, 1, MPI_INT, NOWHERE, MPI_SUM, w.handle, &requests[2]);
    TO_NOBODY(MPI_Rget_accumulate, &out, 1, MPI_INT, &in, 1, MPI_INT, NOWHERE, MPI_SUM, w.handle, &requests[3]);
#define OF_NOTHING(call, ...) at(#call, "of no elements, at NULL"), call(NULL, 0, MPI_INT, __VA_ARGS__, w.handle)
    OF_NOTHING(MPI_Put, after, 0, 0, MPI_INT), OF_NOTHING(MPI_Get, after, 0, 0, MPI_INT), OF_NOTHING(MPI_Accumulate, after, 0, 0, MPI_INT, MPI_SUM);
    OF_NOTHING(MPI_Get_accumulate, NULL, 0, MPI_INT, after, 0, 0, MPI_INT, MPI_SUM);
    MPI_Waitall(COUNT(requests), requests, MPI_STATUSES_IGNORE), MPI_Win_unlock_all(w.handle), expect("the result buffer", in, 7);
    at("MPI_Win_start", "with MPI_GROUP_EMPTY");
    MPI_Barrier(world), MPI_Win_post(MPI_GROUP_EMPTY, 0, w.handle), MPI_Win_start(MPI_GROUP_EMPTY, 0, w.handle), MPI_Win_complete(w.handle), MPI_Win_wait(w.handle);
    MPI_Win_free(&w.handle);
    MPI_Comm pair = world;
    join_world(MPI_COMM_SELF), w = open_window(ALLOCATED, 64, 8), call_each_at(&w, 3, "on MPI_COMM_SELF"), close_window(&w), join_world(pair);
}

PART(windows, nobody) { on_a_pair(reach_nobody); }
