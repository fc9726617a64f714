/* The choice of the fault, and what the chapters share. Nothing here calls MPI in a process that does not. */
#include "fault.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static const char *choice, *marks;

__attribute__((constructor)) static void choose(void) {
    choice = getenv("PLANTED_FAULT");
    marks = getenv("PLANTED_FAULT_MARKS");
}

int chosen(const char *name) { return choice && strcmp(choice, name) == 0; }

void mark(const char *name) {
    char path[PATH_MAX];
    if (!marks) return;
    snprintf(path, sizeof path, "%s/%s", marks, name);
    int fd = open(path, O_WRONLY | O_CREAT, 0644);
    if (fd >= 0) close(fd);
}

int reached(void) {
    static atomic_int marked;
    if (!marked) mark("reached");
    marked = 1;
    return 1;
}

int rank_in(MPI_Comm comm) {
    int rank;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

int size_of(MPI_Comm comm) {
    int size;
    PMPI_Comm_size(comm, &size);
    return size;
}

int is_inter(MPI_Comm comm) {
    int inter;
    PMPI_Comm_test_inter(comm, &inter);
    return inter;
}

int is_uneven(MPI_Comm comm) { return !is_inter(comm) && (size_of(comm) & (size_of(comm) - 1)); }

int topology_of(MPI_Comm comm) {
    int kind;
    PMPI_Topo_test(comm, &kind);
    return kind;
}

int dimensions_of(MPI_Comm comm) {
    int dims = 0;
    if (topology_of(comm) == MPI_CART) PMPI_Cartdim_get(comm, &dims);
    return dims;
}

int reject(MPI_Comm comm, int class) {
    PMPI_Comm_call_errhandler(comm, class);
    return class;
}

void hang(void) {
    for (;;) pause();
}

MPI_Count bytes_of(MPI_Count count, MPI_Datatype type) {
    MPI_Count size = 0;
    if (type != MPI_DATATYPE_NULL) PMPI_Type_size_x(type, &size);
    return count * size;
}

MPI_Aint extent_of(MPI_Datatype type) {
    MPI_Aint lb, extent;
    PMPI_Type_get_extent(type, &lb, &extent);
    return extent;
}

MPI_Aint true_lb_of(MPI_Datatype type) {
    MPI_Aint lb, extent;
    PMPI_Type_get_true_extent(type, &lb, &extent);
    return lb;
}

MPI_Aint true_extent_of(MPI_Datatype type) {
    MPI_Aint lb, extent;
    PMPI_Type_get_true_extent(type, &lb, &extent);
    return extent;
}

struct envelope envelope_of(MPI_Datatype type) {
    struct envelope e = {.combiner = MPI_COMBINER_NAMED};
    if (type == MPI_DATATYPE_NULL) return e;
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(type, &e.integers, &e.addresses, &e.large_counts, &e.types, &e.combiner);
#else
    int integers = 0, addresses = 0, types = 0;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &e.combiner);
    e.integers = integers, e.addresses = addresses, e.types = types;
#endif
    return e;
}

int is_derived(MPI_Datatype type) { return envelope_of(type).combiner != MPI_COMBINER_NAMED; }

int has_gaps(MPI_Datatype type) { return type != MPI_DATATYPE_NULL && extent_of(type) > bytes_of(1, type); }

MPI_Count plain_bytes(MPI_Count count, MPI_Datatype type) { return is_derived(type) || has_gaps(type) ? 0 : bytes_of(count, type); }

MPI_Datatype without_gaps(MPI_Datatype type) {
    PMPI_Type_contiguous(bytes_of(1, type), MPI_BYTE, &type);
    PMPI_Type_commit(&type);
    return type;
}

MPI_Datatype moved_to_zero(MPI_Datatype type) {
    MPI_Aint back = -true_lb_of(type), extent = extent_of(type);
    PMPI_Type_create_hindexed_block(1, 1, &back, type, &type);
    PMPI_Type_create_resized(type, 0, extent, &type);
    PMPI_Type_commit(&type);
    return type;
}

void *copy_of(const void *from, size_t bytes) { return memcpy(malloc(bytes + 1), from, bytes); }

void *zeroed(const void *buf, size_t bytes, size_t from, size_t length) {
    char *copy = copy_of(buf, bytes);
    memset(copy + from, 0, length);
    return copy;
}

void swap_bytes(void *a, void *b, size_t bytes) {
    for (char *x = a, *y = b; bytes > 0; bytes--, x++, y++) {
        char kept = *x;
        *x = *y;
        *y = kept;
    }
}

void reverse_each(void *items, size_t count, size_t width) {
    for (char *item = items; count > 0; count--, item += width)
        for (size_t i = 0; i < width / 2; i++) swap_bytes(item + i, item + width - 1 - i, 1);
}

int is_misaligned(const void *address, int alignment) { return address != MPI_IN_PLACE && (uintptr_t)address % alignment != 0; }

int threads_alternate(void) {
    static atomic_long calls;
    static _Thread_local long mine;
    long before = mine;
    mine = ++calls;
    return before != 0 && mine != before + 1;
}

static _Thread_local enum pending pending;

void set_pending(enum pending kind) { pending = kind; }
int is_pending(enum pending kind) { return pending == kind; }

enum { WATCHED = 4096 };
static atomic_intptr_t watched[WATCHED];
static atomic_uint watches;

void watch(intptr_t handle) { watched[watches++ % WATCHED] = handle; }

void unwatch(intptr_t handle) {
    for (unsigned i = 0; i < watches && i < WATCHED; i++)
        if (watched[i] == handle) watched[i] = 0;
}

int is_watched(intptr_t handle) {
    for (unsigned i = 0; i < watches && i < WATCHED; i++)
        if (watched[i] == handle) return 1;
    return 0;
}
