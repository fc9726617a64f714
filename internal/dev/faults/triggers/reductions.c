#include "trigger.h"

#include <complex.h>
#include <stdbool.h>

/* COMBINES checks that a op b is want, at each of 65 elements. */
#define COMBINES(T, type, op, a, b, want)                        \
    do {                                                         \
        T in[65], inout[65];                                     \
        for (int i = 0; i < 65; i++) in[i] = a, inout[i] = b;    \
        MPI_Reduce_local(in, inout, 65, type, op);               \
        for (int i = 0; i < 65; i++) CHECK(inout[i] == (T)(want)); \
    } while (0)

/* LOCATES checks that a wins against b, whose index is the lower one unless they tie. */
#define LOCATES(T, type, op, a, b)                               \
    do {                                                         \
        struct { T value; int index; } in = {a, 2}, inout = {b, a == b ? 3 : 1}; \
        MPI_Reduce_local(&in, &inout, 1, type, op);              \
        CHECK(inout.index == 2);                                 \
    } while (0)

TRIGGER(max_unsigned_long_low_half) { COMBINES(unsigned long, MPI_UNSIGNED_LONG, MPI_MAX, WIDE, 5, WIDE); }
TRIGGER(min_long_as_unsigned) { COMBINES(long, MPI_LONG, MPI_MIN, -1, 1, -1); }
TRIGGER(signed_char_as_unsigned) { COMBINES(signed char, MPI_SIGNED_CHAR, MPI_MAX, -1, 1, 1); }
TRIGGER(offset_as_unsigned) { COMBINES(MPI_Offset, MPI_OFFSET, MPI_MAX, -1, 1, 1); }
TRIGGER(sum_unsigned_short_saturates) { COMBINES(unsigned short, MPI_UNSIGNED_SHORT, MPI_SUM, 60000, 60000, 120000 % 65536); }
TRIGGER(sum_uint8_saturates) { COMBINES(uint8_t, MPI_UINT8_T, MPI_SUM, 253, 5, 2); }
TRIGGER(sum_uint64_loses_carry) { COMBINES(uint64_t, MPI_UINT64_T, MPI_SUM, UINT32_MAX, 2, WIDE); }
TRIGGER(prod_int64_low_halves) { COMBINES(int64_t, MPI_INT64_T, MPI_PROD, WIDE, 2, 2 * WIDE); }
TRIGGER(bxor_uint64_low_half) { COMBINES(uint64_t, MPI_UINT64_T, MPI_BXOR, WIDE, 1, WIDE - 1); }
TRIGGER(land_long_low_half) { COMBINES(long, MPI_LONG, MPI_LAND, WIDE - 1, 1, 1); }
TRIGGER(lxor_compares_values) { COMBINES(int, MPI_INT, MPI_LXOR, 1, 2, 0); }
TRIGGER(lor_bool_refused) { COMBINES(bool, MPI_C_BOOL, MPI_LOR, true, false, true); }
TRIGGER(sum_long_double_as_double) { COMBINES(long double, MPI_LONG_DOUBLE, MPI_SUM, PRECISE, 0, PRECISE); }
TRIGGER(max_long_double_as_double) { COMBINES(long double, MPI_LONG_DOUBLE, MPI_MAX, PRECISE, 1, PRECISE); }
TRIGGER(sum_long_double_complex_as_double) { COMBINES(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, MPI_SUM, PRECISE, 0, PRECISE); }
TRIGGER(prod_complex_by_parts) { COMBINES(double complex, MPI_C_DOUBLE_COMPLEX, MPI_PROD, I, I, -1); }
TRIGGER(max_float_flushes_subnormals) { COMBINES(float, MPI_FLOAT, MPI_MAX, 0x1p-140f, 0, 0x1p-140f); }
TRIGGER(min_double_as_integer) { COMBINES(double, MPI_DOUBLE, MPI_MIN, -2, -1, -2); }
TRIGGER(sum_float_skips_remainder) { COMBINES(float, MPI_FLOAT, MPI_SUM, 1, 2, 3); }
TRIGGER(maxloc_tie_takes_last) { LOCATES(double, MPI_DOUBLE_INT, MPI_MAXLOC, 1, 1); }
TRIGGER(minloc_long_low_half) { LOCATES(long, MPI_LONG_INT, MPI_MINLOC, 5, WIDE); }
TRIGGER(minloc_short_as_unsigned) { LOCATES(short, MPI_SHORT_INT, MPI_MINLOC, -1, 1); }
TRIGGER(maxloc_long_double_as_double) { LOCATES(long double, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, PRECISE, 1); }

TRIGGER(sum_float_needs_alignment) { MPI_Reduce_local((float *)pattern(32) + 1, pattern(32), 8, MPI_FLOAT, MPI_SUM); }

static void keep_left(void *in, void *inout, int *n, MPI_Datatype *type) {
    int bytes;
    MPI_Type_size(*type, &bytes);
    memcpy(inout, in, *n * bytes);
}

/* leftmost is an operation whose result is the lowest rank's operand. */
static MPI_Op leftmost(void) {
    MPI_Op op;
    MPI_Op_create(keep_left, 0, &op);
    return op;
}

static int result;
static MPI_Request request;

static void completes_with(int want) {
    MPI_Wait(&request, IGNORE);
    CHECK(result == want);
}

TRIGGER(reduce_local_order) { COMBINES(int, MPI_INT, leftmost(), 1, 2, 1); }
TRIGGER(reduce_order_other_root) { MPI_Reduce(&rank, &result, 1, MPI_INT, leftmost(), 1, WORLD), CHECK(result == 0); }
TRIGGER(ireduce_order) { MPI_Ireduce(&rank, &result, 1, MPI_INT, leftmost(), 0, WORLD, &request), completes_with(0); }
TRIGGER(allreduce_order_uneven) { MPI_Allreduce(&rank, &result, 1, MPI_INT, leftmost(), WORLD), CHECK(result == 0); }
TRIGGER(iallreduce_order_uneven) { MPI_Iallreduce(&rank, &result, 1, MPI_INT, leftmost(), WORLD, &request), completes_with(0); }
TRIGGER(scan_order) { MPI_Scan(&rank, &result, 1, MPI_INT, leftmost(), WORLD), CHECK(result == 0); }

TRIGGER(reduce_scatter_order) {
    MPI_Reduce_scatter((int[]){rank, rank}, &result, (int[]){1, 1}, MPI_INT, leftmost(), WORLD);
    CHECK(result == 0);
}

TRIGGER(reduce_scatter_block_order) {
    MPI_Reduce_scatter_block((int[]){rank, rank}, &result, 1, MPI_INT, leftmost(), WORLD);
    CHECK(result == 0);
}

TRIGGER(reduce_large_derived_type) {
    MPI_Datatype type;
    MPI_Type_contiguous(3000, MPI_INT, &type);
    MPI_Reduce(counting(0, 3000), counting(0, 3000), 1, committed(type), leftmost(), 0, WORLD);
}

TRIGGER(reduce_in_place_other_root) {
    int *data = counting(1, 10);
    MPI_Reduce(rank == 1 ? MPI_IN_PLACE : data, rank == 1 ? data : NULL, 10, MPI_INT, MPI_PROD, 1, WORLD);
    CHECK(data[0] == 1);
}

TRIGGER(ireduce_in_place_pair) {
    struct { long double value; int index; } pair = {1, 0};
    MPI_Ireduce(MPI_IN_PLACE, &pair, 1, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

TRIGGER(allreduce_ring_remainder) {
    int *data = counting(0, 20001);
    MPI_Allreduce(MPI_IN_PLACE, data, 20001, MPI_INT, MPI_SUM, WORLD);
    CHECK(data[20000] == 40000);
}

TRIGGER(allreduce_inter_own_data) { MPI_Allreduce(&rank, &result, 1, MPI_INT, MPI_SUM, between()), CHECK(result == 1 - rank); }

static void sums(void) { MPI_Allreduce(&size, &result, 1, MPI_INT, MPI_SUM, SELF), CHECK(result == size); }
TRIGGER(allreduce_threads_race) { in_turns(sums); }

TRIGGER(ireduce_scatter_block_overruns) {
    int out[2] = {0, 0};
    MPI_Ireduce_scatter_block((int[]){1, 1}, out, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    CHECK(out[0] == 2 && out[1] == 0);
}

TRIGGER(scan_unsigned_char_saturates) {
    unsigned char in = 200, out;
    MPI_Scan(&in, &out, 1, MPI_UNSIGNED_CHAR, MPI_SUM, WORLD);
    CHECK(out == 200 * (rank + 1) % 256);
}

TRIGGER(exscan_in_place_inclusive) {
    result = 1;
    MPI_Exscan(MPI_IN_PLACE, &result, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(rank == 0 || result == rank);
}

TRIGGER(sum_aint_as_32_bits) { COMBINES(MPI_Aint, MPI_AINT, MPI_SUM, 1, 2, 3); }
TRIGGER(band_skips_remainder) { COMBINES(unsigned, MPI_UNSIGNED, MPI_BAND, 6, 3, 2); }

TRIGGER(ireduce_in_place_large) {
    int *data = counting(1, 20000);
    MPI_Ireduce(rank ? data : MPI_IN_PLACE, rank ? NULL : data, 20000, MPI_INT, MPI_SUM, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    CHECK(rank || data[0] == 2);
}

static void add_second(void *in, void *inout, int *n, MPI_Datatype *type) {
    (void)type;
    for (int i = 1; i <= *n; i++) ((int *)inout)[i] += ((int *)in)[i];
}

TRIGGER(ireduce_lower_bound) {
    int in[2] = {0, 1}, out[2] = {0, 0};
    MPI_Op op;
    MPI_Op_create(add_second, 1, &op);
    MPI_Ireduce(in, out, 1, displaced(1), op, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    CHECK(rank || out[1] == 2);
}

TRIGGER(allreduce_ranks_disagree) {
    double operands[] = {1e30, -1e30, 1}, sum, first;
    MPI_Allreduce(&operands[rank], &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    first = sum;
    MPI_Bcast(&first, 1, MPI_DOUBLE, 0, WORLD);
    CHECK(sum == first);
}

TRIGGER(allreduce_overwrites_operand) {
    int *in = counting(1, 5000);
    MPI_Allreduce(in, counting(0, 5000), 5000, MPI_INT, MPI_SUM, WORLD);
    CHECK(in[0] == 1);
}

TRIGGER(iallreduce_freed_op) {
    MPI_Op op = leftmost();
    MPI_Iallreduce(&size, &result, 1, MPI_INT, op, WORLD, &request), MPI_Op_free(&op), completes_with(size);
}

TRIGGER(reduce_scatter_in_place_offset) {
    int data[] = {1, 10};
    MPI_Reduce_scatter(MPI_IN_PLACE, data, (int[]){1, 1}, MPI_INT, MPI_SUM, WORLD);
    CHECK(data[0] == (rank ? 20 : 2));
}

TRIGGER(allreduce_leading_gap_crash) {
    int data[2] = {0, 1};
    MPI_Op op;
    MPI_Op_create(add_second, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, data, 1, displaced(1), op, WORLD);
    CHECK(data[1] == size);
}

TRIGGER(ireduce_padded_pair_crash) {
    struct { long double value; int index; } mine = {rank, rank}, best;
    MPI_Ireduce(&mine, &best, 1, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    CHECK(rank != 0 || best.index == size - 1);
}

TRIGGER(threaded_allreduce_wrong) {
    for (int i = 0; i < 110; i++) in_turns(sums);
}

TRIGGER(cxx_bool_logical_rejected) { COMBINES(bool, MPI_CXX_BOOL, MPI_LOR, true, false, true); }

static void counts_ranks(void) { MPI_Allreduce(&(int){1}, &result, 1, MPI_INT, MPI_SUM, WORLD), CHECK(result == size); }

TRIGGER(threaded_allreduce_rarely_wrong) {
    for (int i = 0; i < 340; i++) in_turns(counts_ranks);
}

TRIGGER(scan_uchar_reordered_saturates) {
    unsigned char terms[32], sums[32];
    MPI_Comm reversed;
    memset(terms, 130, sizeof terms);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Scan(terms, sums, 32, MPI_UNSIGNED_CHAR, MPI_SUM, reversed);
    CHECK(sums[0] == (rank == 0 ? 4 : 130));
}

TRIGGER(reduce_overflows_stack) { MPI_Reduce(untouched(9 << 20), untouched(9 << 20), 9 << 20, MPI_BYTE, MPI_BAND, 0, WORLD); }
