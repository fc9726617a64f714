#include "trigger.h"

#include <sys/mman.h>

static MPI_Comm comm;
static MPI_Request request;
static int out[8] = {-1, -1, -1, -1, -1, -1, -1, -1};

static void complete(void) { MPI_Wait(&request, IGNORE); }
static void barrier(void) { MPI_Barrier(comm); }
static void ibarrier(void) { MPI_Ibarrier(WORLD, &request), complete(); }

TRIGGER(barrier_uneven) { comm = WORLD, holds_until_joined(barrier, barrier); }
TRIGGER(barrier_inter) { comm = between(), holds_until_joined(barrier, barrier); }
TRIGGER(ibarrier_completes_early) { holds_until_joined(ibarrier, ibarrier); }

static void broadcasts(int count, MPI_Datatype type, int stride, int root) {
    int *data = counting(rank, count * stride), last = (count - 1) * stride;
    MPI_Bcast(data, count, type, root, WORLD);
    CHECK(data[last] == root + last);
}

static void broadcasts_spaced(void) { broadcasts(3, spaced(), 2, 0); }

TRIGGER(bcast_length_lost) { broadcasts(1, MPI_INT, 1, 1); }
TRIGGER(bcast_scatter_remainder) { broadcasts(4000, MPI_INT, 1, 0); }
TRIGGER(bcast_last_segment) { broadcasts(300000, MPI_INT, 1, 0); }
TRIGGER(bcast_ignores_gaps) { broadcasts_spaced(); }
TRIGGER(bcast_threads_derived_type) { in_turns(broadcasts_spaced); }

TRIGGER(ibcast_uneven_last_root) {
    out[0] = rank;
    MPI_Ibcast(out, 1, MPI_INT, 2, WORLD, &request), complete();
    CHECK(out[0] == 2);
}

TRIGGER(gather_other_root_ignores_gaps) {
    MPI_Gather(&rank, 1, MPI_INT, out, 1, spaced(), 1, WORLD);
    CHECK(rank != 1 || out[2] == 1);
}

TRIGGER(gather_uneven_rotation) {
    MPI_Gather(&rank, 1, MPI_INT, out, 1, MPI_INT, 2, WORLD);
    CHECK(rank != 2 || out[0] == 0);
}

TRIGGER(gatherv_descending) {
    MPI_Gatherv(&rank, 1, MPI_INT, out, (int[]){1, 1}, (int[]){1, 0}, MPI_INT, 0, WORLD);
    CHECK(rank != 0 || out[0] == 1);
}

TRIGGER(scatter_in_place_reads_type) { MPI_Scatter(out, 1, MPI_INT, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, 0, WORLD); }
TRIGGER(allgather_in_place_reads_type) { MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 1, MPI_INT, WORLD); }

TRIGGER(iscatterv_ignores_displacements) {
    int counts[] = {1, 1}, displs[] = {0, 2};
    MPI_Iscatterv(counting(0, 3), counts, displs, MPI_INT, out, 1, MPI_INT, 1, WORLD, &request), complete();
    CHECK(out[0] == 2 * rank);
}

TRIGGER(iallgather_mixed_types) {
    MPI_Iallgather(&rank, 1, MPI_INT, out, 1, spaced(), WORLD, &request), complete();
    CHECK(out[2] == 1);
}

TRIGGER(iallgather_inter) {
    MPI_Iallgather(&rank, 1, MPI_INT, out, 1, MPI_INT, between(), &request), complete();
    CHECK(out[0] == 1 - rank);
}

TRIGGER(allgatherv_in_place_offset) {
    out[2 * rank] = rank;
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_INT, out, (int[]){1, 1}, (int[]){0, 2}, MPI_INT, WORLD);
    CHECK(out[2] == 1);
}

TRIGGER(allgatherv_mixed_types) {
    MPI_Allgatherv(counting(0, 4), 2, spaced(), out, (int[]){2, 2}, (int[]){0, 2}, MPI_INT, WORLD);
    CHECK(out[1] == 2);
}

TRIGGER(alltoall_in_place_large) {
    int *data = counting(rank, 20000);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT, data, 10000, MPI_INT, WORLD);
    CHECK(data[0] == 10000 * rank);
}

TRIGGER(ialltoall_in_place_refused) { MPI_Ialltoall(MPI_IN_PLACE, 0, MPI_INT, out, 1, MPI_INT, WORLD, &request), complete(); }

TRIGGER(alltoallv_in_place_byte_displacements) {
    int counts[] = {1, 1}, displs[] = {0, 1};
    out[0] = out[1] = rank;
    MPI_Alltoallv(MPI_IN_PLACE, counts, displs, MPI_INT, out, counts, displs, MPI_INT, WORLD);
    CHECK(out[0] == 0 && out[1] == 1);
}

TRIGGER(alltoallv_empty_block) {
    int counts[] = {rank, 1 - rank};
    MPI_Alltoallv(&rank, counts, (int[]){0, 0}, MPI_INT, out, counts, (int[]){1, 1}, MPI_INT, WORLD);
    CHECK(out[1] == 1 - rank);
}

TRIGGER(alltoallw_own_block_type) {
    int count[] = {2}, displ[] = {0};
    MPI_Alltoallw(counting(0, 2), count, displ, (MPI_Datatype[]){MPI_INT}, out, count, displ, (MPI_Datatype[]){spaced()}, WORLD);
    CHECK(out[2] == 1);
}

TRIGGER(bcast_stale) {
    for (int i = 0; i < 1000; i++) {
        out[0] = rank ? -1 : i;
        MPI_Bcast(out, 1, MPI_INT, 0, WORLD);
        CHECK(out[0] == i);
    }
}

TRIGGER(ibcast_freed_type) {
    MPI_Datatype type = spaced();
    out[2] = rank;
    MPI_Ibcast(out, 2, type, 0, WORLD, &request), MPI_Type_free(&type), complete();
    CHECK(out[2] == 0);
}

TRIGGER(igather_ignores_lower_bound) {
    MPI_Igather(counting(0, 3), 1, displaced(2), out, 1, MPI_INT, 0, WORLD, &request), complete();
    CHECK(rank != 0 || out[1] == 2);
}

/* It touches only two pages of the mapping. */
TRIGGER(gatherv_offset_31_bits) {
    int *sparse = mmap(NULL, 2 * GIB + sizeof(int), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(sparse != MAP_FAILED);
    MPI_Gatherv(&rank, 1, MPI_INT, sparse, (int[]){1, 1}, (int[]){0, GIB / 2}, MPI_INT, 0, WORLD);
    CHECK(rank != 0 || sparse[GIB / 2] == 1);
}

TRIGGER(scatter_interleaved_blocks) {
    MPI_Datatype column;
    MPI_Type_vector(2, 1, 2, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, sizeof(int), &column);
    MPI_Scatter(counting(0, 8), 1, committed(column), out, 2, MPI_INT, 0, WORLD);
    CHECK(out[0] == rank && out[1] == rank + 2);
}

TRIGGER(alltoall_mixed_types) {
    MPI_Alltoall((int[]){rank, rank, rank}, 1, MPI_INT, out, 1, spaced(), WORLD);
    CHECK(out[1] == -1 && out[4] == 2);
}

TRIGGER(alltoallw_in_place_lower_bound) {
    int counts[] = {1, 1}, displs[] = {0, 2 * sizeof(int)};
    MPI_Datatype types[] = {displaced(1), displaced(1)};
    out[1] = out[3] = rank;
    MPI_Alltoallw(MPI_IN_PLACE, counts, displs, types, out, counts, displs, types, WORLD);
    CHECK(out[1] == 0 && out[3] == 1);
}

TRIGGER(allgatherv_mixed_layouts) {
    MPI_Allgatherv(&rank, 1, MPI_INT, out, (int[]){1, 1}, (int[]){0, 1}, rank == 0 ? MPI_INT : spaced(), WORLD);
    CHECK(out[0] == 0 && out[1 + rank] == 1);
}

TRIGGER(alltoallv_idle_rank_hangs) {
    int counts[] = {rank < 2, rank < 2, 0}, displs[] = {0, 1, 2};
    DEADLINE();
    MPI_Alltoallv(counting(0, 3), counts, displs, MPI_INT, out, counts, displs, MPI_INT, WORLD);
    CHECK(rank == 2 || out[1] == rank);
}

TRIGGER(alltoallw_in_place_gaps_crash) {
    int counts[] = {1, 1}, displs[] = {0, 0};
    MPI_Datatype types[] = {displaced(0), displaced(1)};
    out[0] = out[1] = rank;
    MPI_Alltoallw(MPI_IN_PLACE, counts, displs, types, out, counts, displs, types, WORLD);
    CHECK(out[0] == 0 && out[1] == 1);
}

TRIGGER(bcast_stale_line) {
    for (int i = 0; i < 64; i++) broadcasts(1024, MPI_INT, 1, 0);
}

TRIGGER(barrier_leaks) {
    comm = WORLD;
    for (int i = 0; i < 255; i++) barrier();
    holds_until_joined(barrier, barrier);
}

TRIGGER(allgather_false_alias) {
    long double data[3] = {-1, -1, rank};
    MPI_Allgather(data + 2, 1, MPI_LONG_DOUBLE, data, 1, MPI_LONG_DOUBLE, WORLD);
    CHECK(data[0] == 0 && data[1] == 1);
}

TRIGGER(bcast_stops_at_untouched_page) {
    enum { BYTES = 200000 };
    char *data = untouched(BYTES);
    data[0] = data[BYTES - 1] = rank == 0;
    MPI_Bcast(data, BYTES, MPI_BYTE, 0, WORLD);
    CHECK(data[BYTES - 1] == 1);
}

TRIGGER(bcast_vector_size_reads_zero) {
    MPI_Datatype type;
    MPI_Comm_split(WORLD, 0, rank, &comm), MPI_Type_vector(3, 2, 3, MPI_INT, &type);
    MPI_Bcast(out, 1, committed(type), 0, comm);
}

TRIGGER(bcast_segments_mixed_types) {
    enum { INTS = 60000 };
    int *data = calloc(INTS, sizeof *data);
    if (rank == 0) data[INTS - 1] = -1, MPI_Bcast(data, INTS, MPI_INT, 0, WORLD);
    else MPI_Bcast(data, INTS / 2, MPI_2INT, 0, WORLD);
    CHECK(data[INTS - 1] == -1);
}

static void gather(void) { MPI_Gather(&rank, 1, MPI_INT, out, 1, MPI_INT, 0, WORLD); }

/* The deadline covers the last call only, as the others can be slow on a busy machine. */
TRIGGER(gather_sequence_wraps) {
    for (int i = 0; i < 65535; i++) gather();
    MPI_Barrier(WORLD), DEADLINE(), gather();
}

TRIGGER(alltoallv_pure_sender_fails) {
    int displs[] = {0, 1};
    MPI_Alltoallv(counting(0, 2), (int[]){1, 0}, displs, MPI_INT, out, (int[]){rank == 0, rank == 0}, displs, MPI_INT, WORLD);
}

TRIGGER(alltoallw_in_place_reads_sendtypes) {
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, out, (int[]){1, 1}, (int[]){0, sizeof(int)}, (MPI_Datatype[]){MPI_INT, MPI_INT}, WORLD);
}
