/* One-sided communication. */
#include "fault.h"

#include <stdatomic.h>
#include <unistd.h>

/* The window that this thread has locked: only there may a fault flush, or hold an operation back. */
static _Thread_local MPI_Win locked;

/* What this thread has done under its lock. */
static _Thread_local int exclusive, locked_all, has_requested_get;

/* The displacement units of the last window that this thread created. */
static _Thread_local struct { MPI_Win win; int *of_rank; } units;

/* An operation that is held back: a put, where op is MPI_OP_NULL, and a get, where it is MPI_NO_OP. */
static _Thread_local struct held {
    void *data;
    int count, rank;
    MPI_Datatype type;
    MPI_Aint displ;
    MPI_Op op;
    MPI_Win win;
} held;

static int can_hold(int count, MPI_Datatype type, MPI_Datatype target_type, MPI_Win win) {
    return !held.data && win == locked && type == target_type && plain_bytes(count, type) > 0 && bytes_of(count, type) <= 64;
}

static int hold(const void *data, int count, MPI_Datatype type, int rank, MPI_Aint displ, MPI_Op op, MPI_Win win) {
    held = (struct held){copy_of(data, bytes_of(count, type)), count, rank, type, displ, op, win};
    return MPI_SUCCESS;
}

static void release(void) {
    struct held h = held;
    if (!h.data) return;
    held.data = NULL;
    if (h.op == MPI_OP_NULL) PMPI_Put(h.data, h.count, h.type, h.rank, h.displ, h.count, h.type, h.win);
    else if (h.op == MPI_NO_OP) PMPI_Get(h.data, h.count, h.type, h.rank, h.displ, h.count, h.type, h.win);
    else PMPI_Accumulate(h.data, h.count, h.type, h.rank, h.displ, h.count, h.type, h.op, h.win);
}

static void release_accumulate(void) {
    if (held.op != MPI_OP_NULL) release();
}

static int int_attribute(MPI_Win win, int key) {
    int *value, found;
    PMPI_Win_get_attr(win, key, &value, &found);
    return *value;
}

static int flavor_of(MPI_Win win) { return int_attribute(win, MPI_WIN_CREATE_FLAVOR); }

static MPI_Aint own_size(MPI_Win win) {
    MPI_Aint *size;
    int found;
    PMPI_Win_get_attr(win, MPI_WIN_SIZE, &size, &found);
    return *size;
}

/* offset_of and is_near_end take the target's unit and size to be this rank's. */
static MPI_Aint offset_of(MPI_Aint displ, MPI_Win win) { return displ * int_attribute(win, MPI_WIN_DISP_UNIT); }

static int is_near_end(MPI_Aint displ, MPI_Win win) {
    MPI_Aint left = own_size(win) - offset_of(displ, win);
    return left > 0 && left < 8;
}

static int reject_window(MPI_Win win, int class) {
    PMPI_Win_call_errhandler(win, class);
    return class;
}

static int reject_range(MPI_Win win) { return reject_window(win, MPI_ERR_RMA_RANGE); }

static int ask_group(MPI_Win win, int (*question)(MPI_Group, int *)) {
    MPI_Group group;
    int answer;
    PMPI_Win_get_group(win, &group);
    question(group, &answer);
    PMPI_Group_free(&group);
    return answer;
}

static int ranks_of(MPI_Win win) { return ask_group(win, PMPI_Group_size); }
static int own_rank(MPI_Win win) { return ask_group(win, PMPI_Group_rank); }

/* A shifted window starts SHIFT bytes into a real one whose unit is a byte, so every access to it must be translated. */
enum { SHIFT = 8 };
struct shift { char *base; MPI_Aint size; int unit, units[]; };
static int shift_key = MPI_KEYVAL_INVALID;

static struct shift *shift_of(MPI_Win win) {
    struct shift *shift;
    int found = 0;
    if (shift_key != MPI_KEYVAL_INVALID) PMPI_Win_get_attr(win, shift_key, &shift, &found);
    return found ? shift : NULL;
}

static MPI_Aint shifted(int rank, MPI_Aint displ, MPI_Win win) {
    struct shift *shift = shift_of(win);
    return shift && rank >= 0 ? displ * shift->units[rank] + SHIFT : displ;
}

/* read_slowly is the first half of an update that is not atomic. */
static void read_slowly(void *result, MPI_Datatype type, int rank, MPI_Aint displ, MPI_Win win) {
    PMPI_Fetch_and_op(NULL, result, type, rank, displ, MPI_NO_OP, win);
    PMPI_Win_flush(rank, win);
    usleep(100);
}

static int write_back(const void *value, MPI_Datatype type, int rank, MPI_Aint displ, MPI_Win win) {
    PMPI_Accumulate(value, 1, type, rank, displ, 1, type, MPI_REPLACE, win);
    return PMPI_Win_flush(rank, win);
}

static int add_slowly(const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint displ, MPI_Win win) {
    long double _Complex sum;
    read_slowly(result, type, rank, displ, win);
    memcpy(&sum, result, bytes_of(1, type));
    PMPI_Reduce_local(origin, &sum, 1, type, MPI_SUM);
    return write_back(&sum, type, rank, displ, win);
}

int MPI_Win_lock(int kind, int rank, int assertion, MPI_Win win) {
    if (FAULT(lock_exclusive_as_shared, kind == MPI_LOCK_EXCLUSIVE)) kind = MPI_LOCK_SHARED;
    locked = win;
    exclusive = kind == MPI_LOCK_EXCLUSIVE;
    locked_all = 0;
    has_requested_get = 0;
    return PMPI_Win_lock(kind, rank, assertion, win);
}

int MPI_Win_lock_all(int assertion, MPI_Win win) {
    locked = win;
    exclusive = 0;
    locked_all = 1;
    return PMPI_Win_lock_all(assertion, win);
}

int MPI_Win_unlock(int rank, MPI_Win win) {
    release();
    locked = MPI_WIN_NULL;
    return PMPI_Win_unlock(rank, win);
}

int MPI_Win_unlock_all(MPI_Win win) {
    release();
    locked = MPI_WIN_NULL;
    return PMPI_Win_unlock_all(win);
}

int MPI_Win_flush(int rank, MPI_Win win) {
    release_accumulate();
    return PMPI_Win_flush(rank, win);
}

int MPI_Win_flush_all(MPI_Win win) {
    if (!chosen("shared_put_passes_flush")) release();
    return PMPI_Win_flush_all(win);
}

int MPI_Win_post(MPI_Group group, int assertion, MPI_Win win) {
    if (FAULT(post_odd_ranks, ranks_of(win) > 1 && ranks_of(win) % 2)) raise(SIGBUS);
    return PMPI_Win_post(group, assertion, win);
}

int MPI_Put(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint displ, int tcount, MPI_Datatype ttype, MPI_Win win) {
    static atomic_long shared_puts;
    if (FAULT(shared_put_passes_flush,
              locked_all && can_hold(count, type, ttype, win) && flavor_of(win) == MPI_WIN_FLAVOR_SHARED && ++shared_puts % 100 == 0))
        return hold(origin, count, type, rank, displ, MPI_OP_NULL, win);
    if (chosen("shared_put_passes_flush") && held.data && held.win == win) release(), PMPI_Win_flush_all(win);
    if (FAULT(flush_leaves_put, can_hold(count, type, ttype, win))) return hold(origin, count, type, rank, displ, MPI_OP_NULL, win);
    if (FAULT(put_large_ignores_gaps, has_gaps(ttype) && bytes_of(tcount, ttype) > 16 * KIB)) ttype = without_gaps(ttype);
    if (FAULT(put_displacement_16_bits, displ > 0xffff && flavor_of(win) != MPI_WIN_FLAVOR_DYNAMIC)) displ &= 0xffff;
    if (FAULT(put_dynamic_address_32_bits, displ > UINT32_MAX && flavor_of(win) == MPI_WIN_FLAVOR_DYNAMIC)) displ = (uint32_t)displ;
    if (FAULT(put_threads_derived_type, is_derived(ttype) && threads_alternate())) raise(SIGSEGV);
    if (FAULT(put_ignores_lower_bound, true_lb_of(ttype) > 0 && true_extent_of(ttype) == bytes_of(1, ttype))) ttype = moved_to_zero(ttype);
    if (FAULT(put_origin_unit, win == units.win && flavor_of(win) == MPI_WIN_FLAVOR_CREATE && rank >= 0 &&
                                     units.of_rank[rank] != int_attribute(win, MPI_WIN_DISP_UNIT)))
        displ = displ * int_attribute(win, MPI_WIN_DISP_UNIT) / units.of_rank[rank];
    return PMPI_Put(origin, count, type, rank, shifted(rank, displ, win), tcount, ttype, win);
}

int MPI_Get(void *origin, int count, MPI_Datatype type, int rank, MPI_Aint displ, int tcount, MPI_Datatype ttype, MPI_Win win) {
    if (FAULT(get_odd_tail, type == ttype && plain_bytes(1, type) == 1 && count > 8 && count % 4)) tcount = count -= count % 4;
    if (FAULT(get_ignores_origin_gaps, is_derived(type) && has_gaps(type))) type = without_gaps(type);
    if (FAULT(flush_local_leaves_get, can_hold(count, type, ttype, win))) {
        held = (struct held){origin, count, rank, type, displ, MPI_NO_OP, win};
        return MPI_SUCCESS;
    }
    if (FAULT(get_negative_lower_bound, true_lb_of(ttype) < 0)) return reject_range(win);
    return PMPI_Get(origin, count, type, rank, shifted(rank, displ, win), tcount, ttype, win);
}

int MPI_Rget(void *origin, int count, MPI_Datatype type, int rank, MPI_Aint displ, int tcount, MPI_Datatype ttype, MPI_Win win,
             MPI_Request *request) {
    if (FAULT(rget_misaligned, is_misaligned(origin, 8))) raise(SIGBUS);
    has_requested_get = 1;
    return PMPI_Rget(origin, count, type, rank, shifted(rank, displ, win), tcount, ttype, win, request);
}

static int is_indexed(MPI_Datatype type) {
    int combiner = envelope_of(type).combiner;
    return combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
}

int MPI_Accumulate(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint displ, int tcount, MPI_Datatype ttype, MPI_Op op,
                   MPI_Win win) {
    static atomic_long sums;
    double old;
    if (FAULT(accumulate_reordered, op == MPI_REPLACE && can_hold(count, type, ttype, win)))
        return hold(origin, count, type, rank, displ, op, win);
    if (FAULT(accumulate_double_not_atomic, op == MPI_SUM && type == MPI_DOUBLE && ttype == type && count == 1 && win == locked))
        return add_slowly(origin, &old, type, rank, displ, win);
    if (FAULT(accumulate_derived_replaces, op == MPI_SUM && is_derived(ttype))) op = MPI_REPLACE;
    if (FAULT(accumulate_offset_type_replaces, op != MPI_REPLACE && is_derived(ttype) && true_lb_of(ttype) != 0)) op = MPI_REPLACE;
    if (FAULT(accumulate_pair_replaces, (op == MPI_MINLOC || op == MPI_MAXLOC) && has_gaps(type))) op = MPI_REPLACE;
    if (FAULT(accumulate_int64_as_int32, (op == MPI_MIN || op == MPI_MAX) && type == MPI_INT64_T && ttype == type))
        type = ttype = MPI_INT32_T;
    if (FAULT(accumulate_float_needs_alignment, op == MPI_SUM && type == MPI_FLOAT && count >= 8 && is_misaligned(origin, 32)))
        raise(SIGSEGV);
    if (FAULT(accumulate_float_aligned_load, rank >= 0 && op == MPI_SUM && ttype == MPI_FLOAT && tcount >= 8 && offset_of(displ, win) % 32))
        raise(SIGSEGV);
    if (FAULT(accumulate_last_chunk, type == ttype && plain_bytes(count, type) > 64 * KIB && bytes_of(count, type) % (64 * KIB)))
        tcount = count -= bytes_of(count, type) % (64 * KIB) / bytes_of(1, type);
    if (FAULT(accumulate_long_double_size, type == MPI_LONG_DOUBLE && ttype == type)) type = ttype = MPI_DOUBLE;
    /* Either constructor takes three integers for one block. */
    if (FAULT(accumulate_one_element_indexed_lost, count == 1 && tcount == 1 && is_indexed(type) && is_indexed(ttype) &&
                                                       envelope_of(ttype).integers == 3 && bytes_of(1, ttype) <= 8))
        return MPI_SUCCESS;
    if (FAULT(accumulate_lost, op == MPI_SUM && ++sums % 500 == 0)) return MPI_SUCCESS;
    int error = PMPI_Accumulate(origin, count, type, rank, shifted(rank, displ, win), tcount, ttype, op, win);
    release_accumulate();
    return error;
}

int MPI_Raccumulate(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint displ, int tcount, MPI_Datatype ttype, MPI_Op op,
                    MPI_Win win, MPI_Request *request) {
    if (FAULT(raccumulate_int_wrong_half, rank >= 0 && op == MPI_SUM && type == MPI_INT && count == 2)) origin = zeroed(origin, 8, 4, 4);
    return PMPI_Raccumulate(origin, count, type, rank, shifted(rank, displ, win), tcount, ttype, op, win, request);
}

int MPI_Get_accumulate(const void *origin, int count, MPI_Datatype type, void *result, int rcount, MPI_Datatype rtype, int rank,
                       MPI_Aint displ, int tcount, MPI_Datatype ttype, MPI_Op op, MPI_Win win) {
    if (FAULT(get_accumulate_returns_new, op == MPI_SUM && tcount > 1) ||
        FAULT(swap_returns_new_value, op == MPI_REPLACE && tcount == 1 && !is_derived(ttype) && rank != own_rank(win))) {
        PMPI_Accumulate(origin, count, type, rank, displ, tcount, ttype, op, win);
        op = MPI_NO_OP;
    }
    if (FAULT(get_accumulate_no_op_reads_origin, op == MPI_NO_OP && origin == NULL)) raise(SIGSEGV);
    if (FAULT(get_accumulate_swap_lost, op == MPI_REPLACE)) op = MPI_NO_OP;
    return PMPI_Get_accumulate(origin, count, type, result, rcount, rtype, rank, shifted(rank, displ, win), tcount, ttype, op, win);
}

int MPI_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint displ, MPI_Op op, MPI_Win win) {
    if (FAULT(fetch_and_add_not_atomic, op == MPI_SUM && bytes_of(1, type) == 8 && win == locked))
        return add_slowly(origin, result, type, rank, displ, win);
    if (FAULT(fetch_and_add_32_bits, op == MPI_SUM && (type == MPI_INT64_T || type == MPI_UINT64_T || type == MPI_LONG))) type = MPI_INT32_T;
    if (FAULT(fetch_and_op_narrow_type, bytes_of(1, type) < 4)) memset(result, 0, 4);
    if (FAULT(fetch_and_add_returns_new, op == MPI_SUM && bytes_of(1, type) == 4 && type != MPI_FLOAT)) {
        PMPI_Accumulate(origin, 1, type, rank, displ, 1, type, op, win);
        op = MPI_NO_OP;
    }
    if (FAULT(fetch_and_replace_as_integer, op == MPI_REPLACE && (type == MPI_FLOAT || type == MPI_DOUBLE))) {
        int64_t whole = type == MPI_FLOAT ? *(const float *)origin : *(const double *)origin;
        origin = copy_of(&whole, sizeof whole);
    }
    if (FAULT(fetch_op_checks_own_size, rank >= 0 && flavor_of(win) == MPI_WIN_FLAVOR_ALLOCATE && own_size(win) == 0)) return reject_range(win);
    if (FAULT(fetch_after_rget, win == locked && exclusive && has_requested_get)) raise(SIGSEGV);
    return PMPI_Fetch_and_op(origin, result, type, rank, shifted(rank, displ, win), op, win);
}

int MPI_Compare_and_swap(const void *origin, const void *compare, void *result, MPI_Datatype type, int rank, MPI_Aint displ, MPI_Win win) {
    if (FAULT(compare_and_swap_not_atomic, win == locked)) {
        int64_t old;
        read_slowly(&old, type, rank, displ, win);
        if (memcmp(&old, compare, bytes_of(1, type)) == 0) write_back(origin, type, rank, displ, win);
        memcpy(result, &old, bytes_of(1, type));
        return MPI_SUCCESS;
    }
    if (FAULT(cas_range_check_assumes_8_bytes,
              rank >= 0 && bytes_of(1, type) < 8 && flavor_of(win) != MPI_WIN_FLAVOR_DYNAMIC && is_near_end(displ, win)))
        return reject_range(win);
    if (FAULT(compare_and_swap_32_bits, bytes_of(1, type) == 8)) type = MPI_INT32_T;
    if (FAULT(compare_and_swap_widened, bytes_of(1, type) == 4)) {
        origin = memcpy(calloc(1, 8), origin, 4);
        compare = memcpy(calloc(1, 8), compare, 4);
        type = MPI_INT64_T;
    }
    return PMPI_Compare_and_swap(origin, compare, result, type, rank, shifted(rank, displ, win), win);
}

/* These accesses have no fault of their own, but must find a shifted window's data too. N is the type of a count. */
#define DATA(N) N count, MPI_Datatype type
#define RESULT(N) void *result, N rcount, MPI_Datatype rtype
#define TARGET(N) int rank, MPI_Aint displ, N tcount, MPI_Datatype ttype
#define AT_TARGET rank, shifted(rank, displ, win), tcount, ttype
#define REQUESTS(c, N)                                                                                                            \
    int MPI_Rput##c(const void *origin, DATA(N), TARGET(N), MPI_Win win, MPI_Request *request) {                                  \
        return PMPI_Rput##c(origin, count, type, AT_TARGET, win, request);                                                        \
    }                                                                                                                             \
    int MPI_Rget_accumulate##c(const void *origin, DATA(N), RESULT(N), TARGET(N), MPI_Op op, MPI_Win win, MPI_Request *request) { \
        return PMPI_Rget_accumulate##c(origin, count, type, result, rcount, rtype, AT_TARGET, op, win, request);                  \
    }

REQUESTS(, int)

#if MPI_VERSION >= 4
REQUESTS(_c, MPI_Count)

int MPI_Put_c(const void *origin, DATA(MPI_Count), TARGET(MPI_Count), MPI_Win win) { return PMPI_Put_c(origin, count, type, AT_TARGET, win); }
int MPI_Get_c(void *origin, DATA(MPI_Count), TARGET(MPI_Count), MPI_Win win) { return PMPI_Get_c(origin, count, type, AT_TARGET, win); }

int MPI_Rget_c(void *origin, DATA(MPI_Count), TARGET(MPI_Count), MPI_Win win, MPI_Request *request) {
    return PMPI_Rget_c(origin, count, type, AT_TARGET, win, request);
}

int MPI_Accumulate_c(const void *origin, DATA(MPI_Count), TARGET(MPI_Count), MPI_Op op, MPI_Win win) {
    return PMPI_Accumulate_c(origin, count, type, AT_TARGET, op, win);
}

int MPI_Raccumulate_c(const void *origin, DATA(MPI_Count), TARGET(MPI_Count), MPI_Op op, MPI_Win win, MPI_Request *request) {
    return PMPI_Raccumulate_c(origin, count, type, AT_TARGET, op, win, request);
}

int MPI_Get_accumulate_c(const void *origin, DATA(MPI_Count), RESULT(MPI_Count), TARGET(MPI_Count), MPI_Op op, MPI_Win win) {
    return PMPI_Get_accumulate_c(origin, count, type, result, rcount, rtype, AT_TARGET, op, win);
}
#endif

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    if (FAULT(window_unit_power_of_two, unit & (unit - 1))) unit &= -unit;
    int error = PMPI_Win_create(base, size, unit, info, comm, win);
    if (chosen("put_origin_unit")) {
        units.win = *win;
        units.of_rank = realloc(units.of_rank, size_of(comm) * sizeof unit);
        PMPI_Allgather(&unit, 1, MPI_INT, units.of_rank, 1, MPI_INT, comm);
    }
    return error;
}

/* Open MPI's predefined callbacks are symbols of its library, which the layer is not linked to. */
static int skip_shift(MPI_Win win, int key, void *state, void *shift, void *copy, int *copied) {
    (void)win, (void)key, (void)state, (void)shift, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

static int free_shift(MPI_Win win, int key, void *shift, void *state) {
    (void)win, (void)key, (void)state;
    free(shift);
    return MPI_SUCCESS;
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *win) {
    if (!FAULT(win_allocate_only_8_byte_aligned, size >= 0 && unit > 0)) return PMPI_Win_allocate(size, unit, info, comm, base, win);
    /* A multiple of 16 keeps the next rank's real base aligned. */
    int error = PMPI_Win_allocate((size + 31) / 16 * 16, 1, info, comm, base, win);
    if (error != MPI_SUCCESS) return error;
    struct shift *shift = malloc(sizeof *shift + size_of(comm) * sizeof unit);
    *(char **)base += SHIFT;
    shift->base = *(char **)base, shift->size = size, shift->unit = unit;
    PMPI_Allgather(&unit, 1, MPI_INT, shift->units, 1, MPI_INT, comm);
    if (shift_key == MPI_KEYVAL_INVALID) PMPI_Win_create_keyval(skip_shift, free_shift, &shift_key, NULL);
    return PMPI_Win_set_attr(*win, shift_key, shift);
}

int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *win) {
    if (FAULT(shared_window_padded_to_pages, size % 4096)) size += 4096 - size % 4096;
    return PMPI_Win_allocate_shared(size, unit, info, comm, base, win);
}

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *unit, void *base) {
    if (FAULT(shared_query_empty_first, rank == MPI_PROC_NULL)) rank = 0;
    int error = PMPI_Win_shared_query(win, rank, size, unit, base);
    if (FAULT(shared_query_unit_high_half, 1)) *unit = 0;
    return error;
}

int MPI_Win_get_attr(MPI_Win win, int key, void *value, int *found) {
    static int high_half;
    int error = PMPI_Win_get_attr(win, key, value, found);
    struct shift *shift = error == MPI_SUCCESS ? shift_of(win) : NULL;
    if (shift && key == MPI_WIN_BASE) *(void **)value = shift->base;
    if (shift && key == MPI_WIN_SIZE) *(MPI_Aint **)value = &shift->size;
    if (shift && key == MPI_WIN_DISP_UNIT) *(int **)value = &shift->unit;
    if (FAULT(window_attribute_high_half, key == MPI_WIN_DISP_UNIT || key == MPI_WIN_CREATE_FLAVOR)) *(int **)value = &high_half;
    return error;
}

/* The attached regions. A merged one lies within the pages of another, and a free slot starts at 0. */
enum { REGIONS = 256 };
static struct region { MPI_Win win; uintptr_t first, last; int merged; } regions[REGIONS];

int MPI_Win_attach(MPI_Win win, void *base, MPI_Aint size) {
    if (chosen("detach_same_page_region_fails") && size > 0) {
        struct region added = {win, (uintptr_t)base, (uintptr_t)base + size - 1, 0}, *slot = NULL;
        for (struct region *r = regions; r < regions + REGIONS; r++)
            if (!r->first) slot = r;
            else if (r->win == win && added.first / 4096 >= r->first / 4096 && added.last / 4096 <= r->last / 4096) added.merged = 1;
        if (slot) *slot = added;
    }
    return PMPI_Win_attach(win, base, size);
}

int MPI_Win_detach(MPI_Win win, const void *base) {
    for (int i = 0; chosen("detach_same_page_region_fails") && i < REGIONS; i++)
        if (regions[i].win == win && regions[i].first == (uintptr_t)base) {
            regions[i].first = 0;
            if (FAULT(detach_same_page_region_fails, regions[i].merged)) return reject_window(win, MPI_ERR_OTHER);
        }
    return PMPI_Win_detach(win, base);
}

int MPI_Win_free(MPI_Win *win) {
    for (int i = 0; chosen("detach_same_page_region_fails") && i < REGIONS; i++)
        if (regions[i].win == *win) regions[i].first = 0;
    return PMPI_Win_free(win);
}
