/* Remote atomics and locks, with all ranks at work on one place. */
#include "conformance.h"

/* All ranks work on these at once, on rank 0. The 64-bit ones start just below a carry into their upper half. */
struct contended {
    int64_t tickets, swapped, sum;
    double real_sum;
    int32_t small_tickets, locked;
    uint8_t bytes[MAX_RANKS];
    int32_t latest[MAX_RANKS];
};

#define AT_FIELD(w, field) displacement(w, 0, offsetof(struct contended, field))
enum { ROUNDS = 24 };

static void contend(const struct window *w, int64_t ticket_sums[2])
{
    static const int64_t one = 1;
    static const int32_t small_one = 1;
    static const uint8_t byte_one = 1;
    static const double real_one = 1;
    int64_t tickets[ROUNDS], guess = below_carry;
    int32_t small_tickets[ROUNDS], numbers[ROUNDS];
    MPI_Win_lock_all(0, w->handle);
    for (int i = 0; i < ROUNDS; i++) {
        numbers[i] = i + 1;
        MPI_Fetch_and_op(&one, &tickets[i], MPI_INT64_T, 0, AT_FIELD(w, tickets), MPI_SUM, w->handle);
        MPI_Get_accumulate(&small_one, 1, MPI_INT, &small_tickets[i], 1, MPI_INT, 0, AT_FIELD(w, small_tickets), 1, MPI_INT, MPI_SUM, w->handle);
        MPI_Accumulate(&one, 1, MPI_INT64_T, 0, AT_FIELD(w, sum), 1, MPI_INT64_T, MPI_SUM, w->handle);
        MPI_Accumulate(&real_one, 1, MPI_DOUBLE, 0, AT_FIELD(w, real_sum), 1, MPI_DOUBLE, MPI_SUM, w->handle);
        MPI_Accumulate(&byte_one, 1, MPI_UINT8_T, 0, AT_FIELD(w, bytes) + w->rank, 1, MPI_UINT8_T, MPI_SUM, w->handle);
        /* One origin's accumulations keep their order. */
        MPI_Accumulate(&numbers[i], 1, MPI_INT, 0, AT_FIELD(w, latest) + 4 * w->rank, 1, MPI_INT, MPI_REPLACE, w->handle);
        if (i % 4 == 0)
            MPI_Win_flush(0, w->handle);
    }
    /* A try fails only if another rank's has succeeded, which bounds them. */
    for (int done = 0, tries = 0; done < ROUNDS / 4 && tries < ROUNDS * w->size; tries++) {
        int64_t next = guess + 5, found;
        MPI_Compare_and_swap(&next, &guess, &found, MPI_INT64_T, 0, AT_FIELD(w, swapped), w->handle);
        MPI_Win_flush(0, w->handle);
        done += found == guess, guess = found == guess ? next : found;
    }
    MPI_Win_unlock_all(w->handle);
    for (int i = 0; i < ROUNDS; i++)
        ticket_sums[0] += tickets[i] - below_carry, ticket_sums[1] += small_tickets[i];
    MPI_Barrier(w->comm);
    for (int i = 0; i < ROUNDS / 4; i++) {
        int32_t value;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->handle);
        MPI_Get(&value, 1, MPI_INT, 0, AT_FIELD(w, locked), 1, MPI_INT, w->handle);
        MPI_Win_flush(0, w->handle);
        pause_for(0.0001);
        value++;
        MPI_Put(&value, 1, MPI_INT, 0, AT_FIELD(w, locked), 1, MPI_INT, w->handle);
        MPI_Win_unlock(0, w->handle);
    }
}

static void contend_in(enum flavour flavour)
{
    struct window w = open_window(flavour, sizeof(struct contended), 1);
    struct contended c = {.tickets = below_carry, .swapped = below_carry, .sum = below_carry};
    int64_t ticket_sums[2] = {0, 0}, all = ROUNDS * w.size;
    begin_own(&w);
    memcpy(w.base, &c, sizeof c);
    end_own(&w);
#define AT_CONTENDED(call, type, op) with(type, op), at(call, "by %d ranks at once, after %s", w.size, flavour_names[flavour])
    AT_CONTENDED("MPI_Win_flush", NULL, NULL);
    contend(&w, ticket_sums);
    MPI_Allreduce(MPI_IN_PLACE, ticket_sums, 2, MPI_INT64_T, MPI_SUM, w.comm);
    begin_own(&w);
    memcpy(&c, w.base, sizeof c);
    MPI_Win_unlock(w.rank, w.handle);
    if (w.rank == 0) {
        AT_CONTENDED("MPI_Fetch_and_op", "MPI_INT64_T", "MPI_SUM");
        expect("the counter", c.tickets, below_carry + all), expect("the sum of what was fetched", ticket_sums[0], all * (all - 1) / 2);
        AT_CONTENDED("MPI_Get_accumulate", "MPI_INT", "MPI_SUM");
        expect("the counter", c.small_tickets, all), expect("the sum of what was fetched", ticket_sums[1], all * (all - 1) / 2);
        AT_CONTENDED("MPI_Accumulate", NULL, "MPI_SUM");
        expect("the MPI_INT64_T", c.sum, below_carry + all), expect("the MPI_DOUBLE", (long long)c.real_sum, all);
        for (int rank = 0; rank < w.size; rank++)
            expect("a rank's own MPI_UINT8_T", c.bytes[rank], ROUNDS), expect("the last of a rank's replacements", c.latest[rank], ROUNDS);
        AT_CONTENDED("MPI_Compare_and_swap", "MPI_INT64_T", NULL);
        expect("the counter", c.swapped, below_carry + 5 * all / 4);
        AT_CONTENDED("MPI_Win_lock", NULL, NULL);
        expect("a counter under the exclusive lock", c.locked, all / 4);
    }
    close_window(&w);
}

PART(atomics, contention)
{
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++)
        contend_in(flavour);
}

static void store_number(const struct type *type, void *to, int value) { type->kind == REAL ? store_real(to, type->size, value) : store_integer(to, type->size, value); }

/* Each call has a counter of its own, and all share the last. The counters of a narrow type share a word. */
static void contend_with_type(const struct window *w, const struct type *type)
{
    enum { FETCH_AND_OP_CALL = ARRAY_ACCUMULATIONS, COUNTERS = FETCH_AND_OP_CALL + 2, TIMES = 3 };
    int size = type->size, calls = (COUNTERS - 1) * TIMES;
    unsigned char *ones = new_buffer(2 * size, 0), *got = new_buffer(4 * calls * size, 0), *next = got;
    store_number(type, ones, 1), store_number(type, ones + size, 1);
    begin_own(w), memset(w->base, 0, w->bytes), end_own(w), begin_epoch(w, LOCK_ALL), with(type->name, "MPI_SUM");
#define AT_COUNTER(call) at((call) < FETCH_AND_OP_CALL ? array_accumulation_names[call] : "MPI_Fetch_and_op", "by %d ranks at once, after %s", w->size, flavour_names[w->flavour])
    for (int i = 0; i < 2 * calls; i++, next += 2 * size) {
        int call = (i / 2 + w->rank * (i % 2)) % (COUNTERS - 1), count = 1 + i % 2;
        MPI_Aint there = displacement(w, 0, (i % 2 ? COUNTERS - 1 : call) * size);
        AT_COUNTER(call);
        if (call < FETCH_AND_OP_CALL)
            accumulate(w, &(struct accumulating){call, 0, there, ones, next, count, count, type->handle, type->handle, MPI_SUM});
        else
            MPI_Fetch_and_op(ones, next, type->handle, 0, there, MPI_SUM, w->handle);
    }
    end_epoch(w, LOCK_ALL), MPI_Barrier(w->comm), begin_own(w);
    for (int i = 0; w->rank == 0 && i < COUNTERS; i++) {
        long long sum = type->kind == REAL ? (long long)load_real(w->base + i * size, size) : (long long)load_integer(w->base + i * size, size, 0);
        AT_COUNTER(i), expect(i < COUNTERS - 1 ? "the counter" : "the counter that all calls share", sum, (i < COUNTERS - 1 ? TIMES : calls) * w->size);
    }
    MPI_Win_unlock(w->rank, w->handle), free_buffer(ones), free_buffer(got);
}

PART(atomics, contended_types)
{
    static const char *const types[] = {"MPI_INT8_T", "MPI_SHORT", "MPI_UNSIGNED", "MPI_LONG", "MPI_FLOAT", "MPI_DOUBLE", "MPI_INT", "MPI_LONG_DOUBLE"};
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        struct window w = open_window(flavour, 128, 1);
        for (int i = 0; i < COUNT(types); i++)
            contend_with_type(&w, type_named(types[i]));
        close_window(&w);
    }
}

/* A stack may lock for a long accumulation and not for a short one, which must still keep each other out. */
PART(atomics, contended_lengths)
{
    enum { LONGEST_ARRAY = 2100, TIMES = 16 };
    static int64_t ones[LONGEST_ARRAY], got[LONGEST_ARRAY];
    for (int i = 0; i < LONGEST_ARRAY; i++)
        ones[i] = 1;
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        struct window w = open_window(flavour, sizeof ones, sizeof *ones);
        begin_own(&w), memset(w.base, 0, w.bytes), end_own(&w), begin_epoch(&w, LOCK_ALL);
        with("MPI_INT64_T", "MPI_SUM"), at("MPI_Accumulate", "of arrays, against MPI_Fetch_and_op on their first element, after %s", flavour_names[flavour]);
        for (int i = 0; i < TIMES; i++, MPI_Win_flush(0, w.handle), give_way()) {
            int count = i / 2 % 2 ? LONGEST_ARRAY : 300;
            (i + me) % 2 ? MPI_Fetch_and_op(ones, got, MPI_INT64_T, 0, 0, MPI_SUM, w.handle) : MPI_Accumulate(ones, count, MPI_INT64_T, 0, 0, count, MPI_INT64_T, MPI_SUM, w.handle);
        }
        end_epoch(&w, LOCK_ALL), MPI_Barrier(w.comm), begin_own(&w), expect("the counter", *(int64_t *)w.base, me ? 0 : TIMES * ranks), end_own(&w), close_window(&w);
    }
}

static struct window locked_window;
static int increments;

static void increment_under_lock(int round)
{
    const struct window *w = &locked_window;
    int value;
    at("MPI_Win_lock", "by two ranks in round %d, after %s", round, flavour_names[w->flavour]), MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->handle);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, w->handle), MPI_Win_flush(0, w->handle), value++, increments++;
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, w->handle), MPI_Win_unlock(0, w->handle);
}

/* An unlock that overtakes the data does so seldom. */
static void lock_many_times(void)
{
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour += flavour == ALLOCATED ? 2 : 1) {
        struct window *w = &locked_window;
        *w = open_window(flavour, 64, 1), increments = 0, begin_own(w), memset(w->base, 0, w->bytes), end_own(w);
        with("MPI_INT", NULL), repeat(increment_under_lock, 2100, 0.03), MPI_Barrier(w->comm), begin_own(w);
        expect("the counter", *(int *)w->base, w->rank ? 0 : increments * w->size);
        end_own(w), close_window(w);
    }
}

PART(atomics, locks) { on_a_pair(lock_many_times); }
