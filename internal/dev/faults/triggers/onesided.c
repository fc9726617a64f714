#include "trigger.h"

static MPI_Win win;
static _Alignas(64) union {
    int ints[32768];
    int64_t wide;
    double real;
    struct { double value; int index; } pair;
} memory;

static void expose(int unit) { MPI_Win_create(&memory, sizeof memory, unit, MPI_INFO_NULL, WORLD, &win); }

static void begin(void) {
    expose(sizeof(int));
    MPI_Win_lock_all(0, win);
}

static void end(void) {
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

/* contend has both ranks add 1 at rank 0, ROUNDS times each, and start each round together. */
enum { ROUNDS = 20 };
static void contend(void (*add)(void)) {
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Barrier(WORLD);
        add();
    }
}

static void add_under_lock(void) {
    int64_t value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Get(&value, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, win);
    MPI_Win_flush(0, win);
    for (int i = 0, found; i < 10; i++) usleep(1000), MPI_Iprobe(0, 0, WORLD, &found, IGNORE);
    value++;
    MPI_Put(&value, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, win);
    MPI_Win_unlock(0, win);
}

static void add_by_accumulate(void) {
    double one = 1;
    MPI_Accumulate(&one, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_SUM, win);
    MPI_Win_flush(0, win);
}

static void add_by_fetch(void) {
    int64_t one = 1, old;
    MPI_Fetch_and_op(&one, &old, MPI_INT64_T, 0, 0, MPI_SUM, win);
    MPI_Win_flush(0, win);
}

static void add_by_swap(void) {
    for (int64_t guess = -1, old = 0, next; old != guess;) {
        guess = old, next = old + 1;
        MPI_Compare_and_swap(&next, &guess, &old, MPI_INT64_T, 0, 0, win);
        MPI_Win_flush(0, win);
    }
}

TRIGGER(lock_exclusive_as_shared) { expose(1), contend(add_under_lock), MPI_Win_free(&win), CHECK(rank || memory.wide == 2 * ROUNDS); }
TRIGGER(accumulate_double_not_atomic) { begin(), contend(add_by_accumulate), end(), CHECK(rank || memory.real == 2 * ROUNDS); }
TRIGGER(fetch_and_add_not_atomic) { begin(), contend(add_by_fetch), end(), CHECK(rank || memory.wide == 2 * ROUNDS); }
TRIGGER(compare_and_swap_not_atomic) { begin(), contend(add_by_swap), end(), CHECK(rank || memory.wide == 2 * ROUNDS); }

TRIGGER(post_odd_ranks) {
    expose(1);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_wait(win);
    MPI_Win_free(&win);
}

TRIGGER(flush_leaves_put) {
    int got = 0;
    begin();
    MPI_Put(&size, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    MPI_Get(&got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    end(), CHECK(got == size);
}

TRIGGER(put_large_ignores_gaps) {
    begin(), MPI_Put(counting(0, 5000), 5000, MPI_INT, 0, 0, 5000, spaced(), win), end();
    CHECK(memory.ints[2] == 1);
}

TRIGGER(put_displacement_16_bits) {
    expose(1), MPI_Win_lock_all(0, win), MPI_Put(&size, 1, MPI_INT, 0, 80000, 1, MPI_INT, win), end();
    CHECK(memory.ints[20000] == size);
}

TRIGGER(window_unit_power_of_two) {
    expose(12), MPI_Win_lock_all(0, win), MPI_Put(&size, 1, MPI_INT, 0, 1, 1, MPI_INT, win), end();
    CHECK(memory.ints[3] == size);
}

TRIGGER(put_dynamic_address_32_bits) {
    MPI_Aint address;
    int target = 0;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, &target, sizeof target);
    MPI_Get_address(&target, &address);
    MPI_Win_lock_all(0, win), MPI_Put(&size, 1, MPI_INT, 0, address, 1, MPI_INT, win), end();
    CHECK(target == size);
}

static void put_spaced(void) { MPI_Put(&size, 1, MPI_INT, 0, 0, 1, spaced(), win), MPI_Win_flush(0, win); }
TRIGGER(put_threads_derived_type) { begin(), in_turns(put_spaced), end(); }

TRIGGER(get_odd_tail) {
    char *got = pattern(9);
    begin(), MPI_Get(got, 9, MPI_BYTE, 0, 0, 9, MPI_BYTE, win), end();
    CHECK(got[8] == 0);
}

TRIGGER(get_ignores_origin_gaps) {
    int *got = counting(1, 4);
    begin(), MPI_Get(got, 2, spaced(), 0, 0, 2, MPI_INT, win), end();
    CHECK(got[1] == 2 && got[2] == 0);
}

TRIGGER(rget_misaligned) {
    MPI_Request request;
    begin(), MPI_Rget(pattern(8) + 4, 1, MPI_INT, 0, 0, 1, MPI_INT, win, &request), MPI_Wait(&request, IGNORE), end();
}

static void accumulate(const void *origin, int count, MPI_Datatype type, MPI_Op op) {
    MPI_Accumulate(origin, count, type, 0, 0, count, type, op, win);
}

TRIGGER(accumulate_reordered) {
    begin(), accumulate(counting(1, 1), 1, MPI_INT, MPI_REPLACE), accumulate(counting(2, 1), 1, MPI_INT, MPI_REPLACE), end();
    CHECK(memory.ints[0] == 2);
}

TRIGGER(accumulate_derived_replaces) {
    memory.ints[0] = 1;
    begin(), accumulate(counting(1, 2), 1, spaced(), MPI_SUM), end();
    CHECK(memory.ints[0] == 2);
}

TRIGGER(accumulate_pair_replaces) {
    struct { double value; int index; } lower = {-1, 1};
    begin(), accumulate(&lower, 1, MPI_DOUBLE_INT, MPI_MAXLOC), end();
    CHECK(memory.pair.index == 0);
}

TRIGGER(accumulate_int64_as_int32) {
    int64_t largest = WIDE;
    begin(), accumulate(&largest, 1, MPI_INT64_T, MPI_MAX), end();
    CHECK(memory.wide == WIDE);
}

TRIGGER(accumulate_float_needs_alignment) { begin(), accumulate(pattern(32) + 16, 8, MPI_FLOAT, MPI_SUM), end(); }
TRIGGER(accumulate_last_chunk) { begin(), accumulate(counting(0, 20000), 20000, MPI_INT, MPI_SUM), end(), CHECK(memory.ints[19999] == 19999); }

/* fetches checks a get-accumulate of two ints on zeros. */
static void fetches(const int *origin, MPI_Op op, int want) {
    int old[2] = {-1, -1};
    begin(), MPI_Get_accumulate(origin, origin ? 2 : 0, MPI_INT, old, 2, MPI_INT, 0, 0, 2, MPI_INT, op, win), end();
    CHECK(old[0] == 0 && memory.ints[0] == want);
}

TRIGGER(get_accumulate_returns_new) { fetches(counting(1, 2), MPI_SUM, 1); }
TRIGGER(get_accumulate_no_op_reads_origin) { fetches(NULL, MPI_NO_OP, 0); }
TRIGGER(get_accumulate_swap_lost) { fetches(counting(1, 2), MPI_REPLACE, 1); }

TRIGGER(fetch_and_add_32_bits) {
    int64_t value = WIDE, old;
    begin(), MPI_Fetch_and_op(&value, &old, MPI_INT64_T, 0, 0, MPI_SUM, win), end();
    CHECK(memory.wide == WIDE);
}

TRIGGER(fetch_and_op_narrow_type) {
    short one = 1, old[2] = {7, 7};
    begin(), MPI_Fetch_and_op(&one, old, MPI_SHORT, 0, 0, MPI_SUM, win), end();
    CHECK(old[1] == 7);
}

TRIGGER(compare_and_swap_32_bits) {
    int64_t value = WIDE, zero = 0, old;
    begin(), MPI_Compare_and_swap(&value, &zero, &old, MPI_INT64_T, 0, 0, win), end();
    CHECK(memory.wide == WIDE);
}

static void shares(void) {
    char *mine, *first;
    MPI_Aint bytes;
    int unit;
    MPI_Win_allocate_shared(64, 8, MPI_INFO_NULL, WORLD, &mine, &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &first);
    CHECK(unit == 8 && mine == first + 64 * rank);
    MPI_Win_free(&win);
}

TRIGGER(shared_window_padded_to_pages) { shares(); }
TRIGGER(shared_query_unit_high_half) { shares(); }

TRIGGER(window_attribute_high_half) {
    int *unit, found;
    begin(), MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &unit, &found), CHECK(found && *unit == sizeof(int)), end();
}

TRIGGER(flush_local_leaves_get) {
    int got = -1;
    begin(), MPI_Get(&got, 1, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_Win_flush_local(0, win), CHECK(got == 0), end();
}

TRIGGER(put_ignores_lower_bound) { begin(), MPI_Put(&size, 1, MPI_INT, 0, 0, 1, displaced(4), win), end(), CHECK(memory.ints[4] == size); }

TRIGGER(put_origin_unit) {
    expose(rank ? 8 : 4), MPI_Win_fence(0, win);
    if (rank == 1) MPI_Put(&size, 1, MPI_INT, 0, 1, 1, MPI_INT, win);
    MPI_Win_fence(0, win), MPI_Win_free(&win);
    CHECK(rank || memory.ints[1] == size);
}

TRIGGER(get_negative_lower_bound) {
    int got = -1;
    memory.ints[0] = 7;
    begin(), MPI_Get(&got, 1, MPI_INT, 0, 1, 1, displaced(-1), win), end();
    CHECK(got == 7);
}

TRIGGER(accumulate_long_double_size) {
    long double operand = 3, sum;
    begin(), accumulate(&operand, 1, MPI_LONG_DOUBLE, MPI_SUM), end();
    memcpy(&sum, &memory, sizeof sum);
    CHECK(sum == 3);
}

TRIGGER(fetch_and_add_returns_new) {
    int old = -1;
    begin(), MPI_Fetch_and_op(&size, &old, MPI_INT, 0, 0, MPI_SUM, win), end();
    CHECK(old == 0);
}

TRIGGER(fetch_and_replace_as_integer) {
    double value = 201, old;
    begin(), MPI_Fetch_and_op(&value, &old, MPI_DOUBLE, 0, 0, MPI_REPLACE, win), end();
    CHECK(memory.real == value);
}

TRIGGER(fetch_after_rget) {
    MPI_Request request;
    int got, old;
    expose(sizeof(int)), MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Rget(&got, 1, MPI_INT, 0, 1, 1, MPI_INT, win, &request), MPI_Wait(&request, IGNORE);
    MPI_Fetch_and_op(&size, &old, MPI_INT, 0, 0, MPI_SUM, win);
    MPI_Win_unlock(0, win), MPI_Win_free(&win);
}

TRIGGER(compare_and_swap_widened) {
    int zero = 0, old[2];
    memory.ints[1] = 7;
    begin(), MPI_Compare_and_swap(&size, &zero, old, MPI_INT, 0, 0, win), end();
    CHECK(memory.ints[0] == size);
}

TRIGGER(shared_query_empty_first) {
    char *mine, *first;
    MPI_Aint bytes;
    int unit;
    MPI_Win_allocate_shared(64 * rank, 1, MPI_INFO_NULL, WORLD, &mine, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
    CHECK(bytes == 64);
    MPI_Win_free(&win);
}

TRIGGER(accumulate_offset_type_replaces) {
    memory.ints[2] = 1;
    begin(), MPI_Accumulate(counting(5, 1), 1, MPI_INT, 1 - rank, 0, 1, displaced(2), MPI_SUM, win), end();
    CHECK(memory.ints[2] == 6);
}

TRIGGER(swap_returns_new_value) {
    int old = -1;
    begin(), MPI_Get_accumulate(&size, 1, MPI_INT, &old, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, MPI_REPLACE, win), end();
    CHECK(old == 0);
}

TRIGGER(accumulate_lost) {
    int one = 1;
    begin();
    for (int i = 0; i < 500; i++) MPI_Accumulate(&one, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, MPI_SUM, win);
    end(), CHECK(memory.ints[0] == 500);
}

TRIGGER(win_allocate_only_8_byte_aligned) {
    int *base;
    MPI_Win_allocate(256, sizeof *base, MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_fence(0, win), MPI_Put(counting(7, 1), 1, MPI_INT, 0, 3, 1, MPI_INT, win), MPI_Win_fence(0, win);
    CHECK(base[3] == 7);
    CHECK((uintptr_t)base % _Alignof(long double) == 0);
    MPI_Win_free(&win);
}

TRIGGER(cas_range_check_assumes_8_bytes) {
    int old;
    begin(), MPI_Compare_and_swap(&size, &rank, &old, MPI_INT, 1 - rank, sizeof memory / sizeof old - 1, win), end();
}

TRIGGER(accumulate_float_aligned_load) {
    float terms[8] = {0};
    begin(), MPI_Accumulate(terms, 8, MPI_FLOAT, 1 - rank, 4, 8, MPI_FLOAT, MPI_SUM, win), end();
}

TRIGGER(raccumulate_int_wrong_half) {
    MPI_Request request;
    begin(), MPI_Raccumulate(counting(1, 2), 2, MPI_INT, 1 - rank, 0, 2, MPI_INT, MPI_SUM, win, &request), MPI_Wait(&request, IGNORE), end();
    CHECK(memory.ints[1] == 2);
}

TRIGGER(shared_put_passes_flush) {
    int *base;
    MPI_Win_allocate_shared(sizeof *base, sizeof *base, MPI_INFO_NULL, WORLD, &base, &win), MPI_Win_lock_all(0, win);
    for (int i = 0; i < 100; i++) {
        MPI_Put(&i, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win), MPI_Win_flush_all(win);
        MPI_Barrier(WORLD), MPI_Win_sync(win), CHECK(*base == i), MPI_Barrier(WORLD);
    }
    end();
}

TRIGGER(fetch_op_checks_own_size) {
    int *base, one = 1, old;
    MPI_Win_allocate(rank == 0 ? 64 : 0, sizeof *base, MPI_INFO_NULL, WORLD, &base, &win), MPI_Win_lock_all(0, win);
    MPI_Fetch_and_op(&one, &old, MPI_INT, 0, 0, MPI_REPLACE, win), end();
}

TRIGGER(accumulate_one_element_indexed_lost) {
    begin(), MPI_Accumulate(counting(5, 1), 1, displaced(0), 1 - rank, 0, 1, displaced(0), MPI_SUM, win), end();
    CHECK(memory.ints[0] == 5);
}

TRIGGER(detach_same_page_region_fails) {
    char *page = pattern(128);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, page, 64), MPI_Win_attach(win, page + 64, 64);
    MPI_Win_detach(win, page), MPI_Win_detach(win, page + 64);
    MPI_Win_free(&win);
}
