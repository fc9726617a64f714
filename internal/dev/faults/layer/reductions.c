/* Collective reductions. A fault in arithmetic is a user operation that stands in for the predefined one. */
#include "fault.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdatomic.h>

typedef struct { double value; int index; } double_int;
typedef struct { long value; int index; } long_int;
typedef struct { short value; int index; } short_int;
typedef struct { long double value; int index; } long_double_int;

/* KERNEL defines an operation by its result for the operands a and b, at index i of n. Buffers may be misaligned. */
#define KERNEL(name, T, result)                                      \
    static void name(void *in, void *inout, int *n, MPI_Datatype *type) { \
        (void)type;                                                  \
        for (int i = 0; i < *n; i++) {                               \
            T a, b;                                                  \
            memcpy(&a, (char *)in + i * sizeof a, sizeof a);         \
            memcpy(&b, (char *)inout + i * sizeof b, sizeof b);      \
            b = (result);                                            \
            memcpy((char *)inout + i * sizeof b, &b, sizeof b);      \
        }                                                            \
    }

/* PAIR_KERNEL defines MINLOC or MAXLOC by when a wins. It leaves the padding alone, which the last pair may lack. */
#define PAIR_KERNEL(name, T, wins)                                   \
    static void name(void *in, void *inout, int *n, MPI_Datatype *type) { \
        (void)type;                                                  \
        T *a = in, *b = inout;                                       \
        for (int i = 0; i < *n; i++, a++, b++)                       \
            if (wins) b->value = a->value, b->index = a->index;      \
    }

static int at_most(int value, int high) { return value > high ? high : value; }
static float flushed(float value) { return fabsf(value) < FLT_MIN ? 0 : value; }

KERNEL(max_of_low_halves, unsigned long, (uint32_t)a > (uint32_t)b ? a : b)
KERNEL(unsigned_min, unsigned long, a < b ? a : b)
KERNEL(unsigned_max, uint64_t, a > b ? a : b)
KERNEL(unsigned_byte_max, uint8_t, a > b ? a : b)
KERNEL(short_sum_saturated, uint16_t, at_most(a + b, UINT16_MAX))
KERNEL(byte_sum_saturated, uint8_t, at_most(a + b, UINT8_MAX))
KERNEL(byte_vectors_saturated, uint8_t, i < *n / 16 * 16 ? at_most(a + b, UINT8_MAX) : a + b)
KERNEL(sum_without_carry, uint64_t, ((a >> 32) + (b >> 32)) << 32 | (uint32_t)(a + b))
KERNEL(product_of_low_halves, int64_t, (int64_t)(int32_t)a * (int32_t)b)
KERNEL(xor_of_low_halves, uint64_t, (uint32_t)a ^ b)
KERNEL(and_of_low_halves, long, (int32_t)a && (int32_t)b)
KERNEL(xor_of_values, int, a != b)
KERNEL(sum_as_double, long double, (double)a + (double)b)
KERNEL(max_as_double, long double, (double)a > (double)b ? (double)a : (double)b)
KERNEL(complex_sum_as_double, long double complex, (double complex)a + (double complex)b)
KERNEL(product_by_parts, double complex, CMPLX(creal(a) * creal(b), cimag(a) * cimag(b)))
KERNEL(max_flushed, float, flushed(a > b ? a : b))
KERNEL(min_of_bits, int64_t, a < b ? a : b)
KERNEL(sum_without_remainder, float, i < *n / 16 * 16 ? a + b : b)
KERNEL(sum_of_first_half, int64_t, i < *n / 2 ? a + b : i * 2 < *n ? (b & ~0xffffffffLL) | (uint32_t)(a + b) : b)
PAIR_KERNEL(maxloc_last_tie, double_int, a->value > b->value || (a->value == b->value && a->index > b->index))
PAIR_KERNEL(minloc_low_half, long_int, (int)a->value < (int)b->value || ((int)a->value == (int)b->value && a->index < b->index))
PAIR_KERNEL(minloc_unsigned, short_int, (uint16_t)a->value < (uint16_t)b->value || (a->value == b->value && a->index < b->index))
PAIR_KERNEL(maxloc_as_double, long_double_int,
            (double)a->value > (double)b->value || ((double)a->value == (double)b->value && a->index < b->index))

/* The size of an element, which an operation may not ask MPI for. */
static _Thread_local size_t width;

static void and_without_remainder(void *in, void *inout, int *n, MPI_Datatype *type) {
    (void)type;
    for (size_t i = 0; i < *n * width / 32 * 32; i++) ((char *)inout)[i] &= ((char *)in)[i];
}

/* op_of makes the operation once, as only one fault is ever chosen. */
static MPI_Op op_of(MPI_User_function *function, int commutes) {
    static _Thread_local MPI_Op op;
    if (!op) PMPI_Op_create(function, commutes, &op);
    return op;
}

static MPI_Op faulty_op(int count, MPI_Datatype type, MPI_Op op) {
    MPI_User_function *f = NULL;
    if (FAULT(max_unsigned_long_low_half, op == MPI_MAX && type == MPI_UNSIGNED_LONG)) f = max_of_low_halves;
    if (FAULT(min_long_as_unsigned, op == MPI_MIN && type == MPI_LONG)) f = unsigned_min;
    if (FAULT(offset_as_unsigned, op == MPI_MAX && type == MPI_OFFSET)) f = unsigned_max;
    if (FAULT(signed_char_as_unsigned, op == MPI_MAX && type == MPI_SIGNED_CHAR)) f = unsigned_byte_max;
    if (FAULT(sum_unsigned_short_saturates, op == MPI_SUM && type == MPI_UNSIGNED_SHORT && count >= 8)) f = short_sum_saturated;
    if (FAULT(sum_uint8_saturates, op == MPI_SUM && type == MPI_UINT8_T && count >= 16)) f = byte_sum_saturated;
    if (FAULT(sum_uint64_loses_carry, op == MPI_SUM && type == MPI_UINT64_T)) f = sum_without_carry;
    if (FAULT(prod_int64_low_halves, op == MPI_PROD && type == MPI_INT64_T)) f = product_of_low_halves;
    if (FAULT(bxor_uint64_low_half, op == MPI_BXOR && type == MPI_UINT64_T)) f = xor_of_low_halves;
    if (FAULT(land_long_low_half, op == MPI_LAND && type == MPI_LONG)) f = and_of_low_halves;
    if (FAULT(lxor_compares_values, op == MPI_LXOR && type == MPI_INT)) f = xor_of_values;
    if (FAULT(sum_long_double_as_double, op == MPI_SUM && type == MPI_LONG_DOUBLE)) f = sum_as_double;
    if (FAULT(max_long_double_as_double, op == MPI_MAX && type == MPI_LONG_DOUBLE)) f = max_as_double;
    if (FAULT(sum_long_double_complex_as_double, op == MPI_SUM && type == MPI_C_LONG_DOUBLE_COMPLEX)) f = complex_sum_as_double;
    if (FAULT(prod_complex_by_parts, op == MPI_PROD && type == MPI_C_DOUBLE_COMPLEX)) f = product_by_parts;
    if (FAULT(max_float_flushes_subnormals, op == MPI_MAX && type == MPI_FLOAT)) f = max_flushed;
    if (FAULT(min_double_as_integer, op == MPI_MIN && type == MPI_DOUBLE)) f = min_of_bits;
    if (FAULT(sum_float_skips_remainder, op == MPI_SUM && type == MPI_FLOAT && count > 64 && count % 16)) f = sum_without_remainder;
    if (FAULT(maxloc_tie_takes_last, op == MPI_MAXLOC && type == MPI_DOUBLE_INT)) f = maxloc_last_tie;
    if (FAULT(minloc_long_low_half, op == MPI_MINLOC && type == MPI_LONG_INT)) f = minloc_low_half;
    if (FAULT(minloc_short_as_unsigned, op == MPI_MINLOC && type == MPI_SHORT_INT)) f = minloc_unsigned;
    if (FAULT(maxloc_long_double_as_double, op == MPI_MAXLOC && type == MPI_LONG_DOUBLE_INT)) f = maxloc_as_double;
    if (FAULT(sum_aint_as_32_bits, op == MPI_SUM && type == MPI_AINT)) f = sum_of_first_half;
    if (FAULT(band_skips_remainder, op == MPI_BAND && plain_bytes(count, type) > 32 && bytes_of(count, type) % 32))
        f = and_without_remainder, width = bytes_of(1, type);
    if (FAULT(lor_bool_refused, op == MPI_LOR && type == MPI_C_BOOL)) return MPI_OP_NULL;
    return f ? op_of(f, 1) : op;
}

/* shared_arithmetic plants the faults that every reduction shares. */
static void shared_arithmetic(const void *in, int count, MPI_Datatype type, MPI_Op *op) {
    if (FAULT(sum_float_needs_alignment, *op == MPI_SUM && type == MPI_FLOAT && count >= 8 && is_misaligned(in, 16))) raise(SIGSEGV);
    *op = faulty_op(count, type, *op);
}

/* arithmetic adds the fault that spares the reductions that scatter. */
static void arithmetic(const void *in, int count, MPI_Datatype type, MPI_Op *op) {
    shared_arithmetic(in, count, type, op);
    if (FAULT(cxx_bool_logical_rejected, type == MPI_CXX_BOOL && (*op == MPI_LAND || *op == MPI_LOR || *op == MPI_LXOR))) *op = MPI_OP_NULL;
}

/* The operations that the program has said do not commute. */
static struct { MPI_Op op; MPI_User_function *function; } ordered[16];
static unsigned ordered_count;

int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op) {
    int error = PMPI_Op_create(function, commutes, op);
    for (int i = 0; i < 16; i++)
        if (ordered[i].op == *op) ordered[i].op = MPI_OP_NULL;
    if (!commutes) {
        unsigned slot = ordered_count++ % 16;
        ordered[slot].op = *op;
        ordered[slot].function = function;
    }
    return error;
}

/* The operation that reversed calls, and its type's layout, which an operation may not ask MPI for. */
static MPI_User_function *forward;
static MPI_Aint forward_extent, forward_true_extent;

static void reversed(void *in, void *inout, int *n, MPI_Datatype *type) {
    if (*n == 0) return;
    size_t span = (*n - 1) * forward_extent + forward_true_extent;
    void *result = memcpy(calloc(1, span + forward_extent), in, span);
    forward(inout, result, n, type);
    memcpy(inout, result, span);
    free(result);
}

/* can_reverse reports an operation that does not commute, and readies reversed for it. */
static int can_reverse(MPI_Op op, MPI_Datatype type) {
    for (int i = 0; i < 16; i++)
        if (ordered[i].op == op && true_lb_of(type) == 0) {
            forward = ordered[i].function;
            forward_extent = extent_of(type);
            forward_true_extent = true_extent_of(type);
            return 1;
        }
    return 0;
}

int MPI_Reduce_local(const void *in, void *inout, int count, MPI_Datatype type, MPI_Op op) {
    arithmetic(in, count, type, &op);
    if (FAULT(reduce_local_order, can_reverse(op, type))) op = op_of(reversed, 0);
    return PMPI_Reduce_local(in, inout, count, type, op);
}

int MPI_Reduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
    arithmetic(in, count, type, &op);
    if (FAULT(reduce_order_other_root, root > 0 && can_reverse(op, type))) op = op_of(reversed, 0);
    if (FAULT(reduce_large_derived_type, is_derived(type) && bytes_of(1, type) > 8 * KIB)) raise(SIGFPE);
    if (FAULT(reduce_overflows_stack, bytes_of(count, type) > 8 * MIB)) raise(SIGSEGV);
    if (FAULT(reduce_in_place_other_root, in == MPI_IN_PLACE && root > 0)) memset(out, 0, plain_bytes(count, type));
    return PMPI_Reduce(in, out, count, type, op, root, comm);
}

int MPI_Ireduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm, MPI_Request *request) {
    if (FAULT(ireduce_in_place_pair, in == MPI_IN_PLACE && type == MPI_LONG_DOUBLE_INT)) raise(SIGSEGV);
    if (FAULT(ireduce_padded_pair_crash, type == MPI_LONG_DOUBLE_INT && count > 0 && size_of(comm) > 2)) raise(SIGSEGV);
    if (FAULT(ireduce_in_place_large, in == MPI_IN_PLACE && plain_bytes(count, type) >= 64 * KIB && size_of(comm) > 1 && size_of(comm) <= 4))
        memset(out, 0, bytes_of(count, type));
    if (FAULT(ireduce_lower_bound, count > 0 && size_of(comm) > 1 && true_lb_of(type) != 0)) raise(SIGSEGV);
    arithmetic(in, count, type, &op);
    if (FAULT(ireduce_order, can_reverse(op, type))) op = op_of(reversed, 0);
    return PMPI_Ireduce(in, out, count, type, op, root, comm, request);
}

/* sum_from_own_rank adds every rank's operand, in an order that starts with this rank's. */
static int sum_from_own_rank(const void *in, void *out, int count, MPI_Datatype type, MPI_Comm comm) {
    int size = size_of(comm), me = rank_in(comm), bytes = bytes_of(count, type);
    char *all = malloc(size * bytes);
    int error = PMPI_Allgather(in == MPI_IN_PLACE ? out : in, count, type, all, count, type, comm);
    memcpy(out, all + me * bytes, bytes);
    for (int i = 1; i < size; i++) PMPI_Reduce_local(all + (me + i) % size * bytes, out, count, type, MPI_SUM);
    free(all);
    return error;
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    static atomic_long handovers;
    if (FAULT(allreduce_leading_gap_crash, in == MPI_IN_PLACE && count > 0 && size_of(comm) > 1 && true_lb_of(type) > 0)) raise(SIGSEGV);
    arithmetic(in, count, type, &op);
    if (FAULT(allreduce_order_uneven, is_uneven(comm) && can_reverse(op, type))) op = op_of(reversed, 0);
    if (FAULT(allreduce_ring_remainder, bytes_of(count, type) > 64 * KIB && !is_inter(comm) && count > size_of(comm) && count % size_of(comm)))
        count -= count % size_of(comm);
    if (FAULT(allreduce_ranks_disagree, op == MPI_SUM && (type == MPI_FLOAT || type == MPI_DOUBLE) && count > 0 &&
                                              bytes_of(count, type) <= 2 * KIB && !is_inter(comm) && size_of(comm) > 2))
        return sum_from_own_rank(in, out, count, type, comm);
    void *own = NULL;
    if (FAULT(threaded_allreduce_rarely_wrong,
              plain_bytes(count, type) > 0 && !is_inter(comm) && size_of(comm) > 1 && threads_alternate() && ++handovers % 1000 == 0))
        own = copy_of(in == MPI_IN_PLACE ? out : in, bytes_of(count, type));
    int error = PMPI_Allreduce(in, out, count, type, op, comm);
    if (own) memcpy(out, own, bytes_of(count, type)), free(own);
    if (FAULT(allreduce_inter_own_data, is_inter(comm) && rank_in(comm) == 0)) memcpy(out, in, plain_bytes(count, type));
    if (FAULT(allreduce_threads_race, plain_bytes(count, type) > 0 && threads_alternate())) *(char *)out ^= 1;
    if (FAULT(allreduce_overwrites_operand, in != MPI_IN_PLACE && is_uneven(comm) && plain_bytes(count, type) > 16 * KIB))
        memcpy((void *)in, out, bytes_of(count / 2, type));
    if (FAULT(threaded_allreduce_wrong, error == MPI_SUCCESS && plain_bytes(count, type) > 0 && threads_alternate() && ++handovers % 200 == 0))
        memset(out, 0, bytes_of(1, type));
    return error;
}

/* The operation of this thread's last MPI_Iallreduce. */
static _Thread_local MPI_Op started;

int MPI_Op_free(MPI_Op *op) {
    if (FAULT(iallreduce_freed_op, is_pending(REDUCTION) && *op == started)) raise(SIGSEGV);
    return PMPI_Op_free(op);
}

int MPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request *request) {
    arithmetic(in, count, type, &op);
    if (FAULT(iallreduce_order_uneven, is_uneven(comm) && can_reverse(op, type))) op = op_of(reversed, 0);
    set_pending(REDUCTION);
    started = op;
    return PMPI_Iallreduce(in, out, count, type, op, comm, request);
}

int MPI_Reduce_scatter(const void *in, void *out, const int counts[], MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    shared_arithmetic(in, counts[0], type, &op);
    if (FAULT(reduce_scatter_order, can_reverse(op, type))) op = op_of(reversed, 0);
    if (FAULT(reduce_scatter_in_place_offset, in == MPI_IN_PLACE && plain_bytes(1, type) > 0 && size_of(comm) > 1)) {
        MPI_Count offset = 0, total = 0;
        for (int i = 0; i < size_of(comm); total += bytes_of(counts[i++], type))
            if (i == rank_in(comm)) offset = total;
        in = copy_of(out, total);
        out = (char *)out + offset;
    }
    return PMPI_Reduce_scatter(in, out, counts, type, op, comm);
}

int MPI_Reduce_scatter_block(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    shared_arithmetic(in, count, type, &op);
    if (FAULT(reduce_scatter_block_order, can_reverse(op, type))) op = op_of(reversed, 0);
    return PMPI_Reduce_scatter_block(in, out, count, type, op, comm);
}

int MPI_Ireduce_scatter_block(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request *request) {
    shared_arithmetic(in, count, type, &op);
    if (FAULT(ireduce_scatter_block_overruns, in != MPI_IN_PLACE && plain_bytes(count, type) > 0 && size_of(comm) > 1 && rank_in(comm) == 0))
        memcpy((char *)out + bytes_of(count, type), in, bytes_of(1, type));
    return PMPI_Ireduce_scatter_block(in, out, count, type, op, comm, request);
}

static int reorders_world(MPI_Comm comm) {
    int likeness;
    PMPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness);
    return likeness == MPI_SIMILAR;
}

int MPI_Scan(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    arithmetic(in, count, type, &op);
    if (FAULT(scan_unsigned_char_saturates, op == MPI_SUM && type == MPI_UNSIGNED_CHAR)) op = op_of(byte_sum_saturated, 1);
    if (FAULT(scan_uchar_reordered_saturates, op == MPI_SUM && type == MPI_UNSIGNED_CHAR && reorders_world(comm)))
        op = op_of(byte_vectors_saturated, 1);
    if (FAULT(scan_order, can_reverse(op, type))) op = op_of(reversed, 0);
    return PMPI_Scan(in, out, count, type, op, comm);
}

int MPI_Exscan(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    arithmetic(in, count, type, &op);
    if (FAULT(exscan_in_place_inclusive, in == MPI_IN_PLACE)) return PMPI_Scan(in, out, count, type, op, comm);
    return PMPI_Exscan(in, out, count, type, op, comm);
}
