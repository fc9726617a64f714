/* Collectives that move data, and barriers. */
#include "fault.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

static int is_root(int root, MPI_Comm comm) { return !is_inter(comm) && rank_in(comm) == root; }

/* running_sums is where the blocks would lie if each followed the one before. */
static int *running_sums(const int counts[], MPI_Comm comm) {
    int *displs = calloc(size_of(comm), sizeof *displs);
    for (int i = 1; i < size_of(comm); i++) displs[i] = displs[i - 1] + counts[i - 1];
    return displs;
}

static int has_empty_block(const int counts[], MPI_Comm comm) {
    for (int i = 0; i < size_of(comm); i++)
        if (counts[i] == 0) return 1;
    return 0;
}

/* differs reports, alike on all ranks, that they did not all give the same value. */
static int differs(long value, MPI_Comm comm) {
    long extremes[2] = {value, -value};
    PMPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_LONG, MPI_MAX, comm);
    return extremes[0] != -extremes[1];
}

int MPI_Barrier(MPI_Comm comm) {
    static atomic_long calls;
    end_backlog();
    if (FAULT(barrier_uneven, is_uneven(comm))) return MPI_SUCCESS;
    if (FAULT(barrier_inter, is_inter(comm))) return MPI_SUCCESS;
    if (FAULT(barrier_leaks, comm == MPI_COMM_WORLD && ++calls % 256 == 0)) return MPI_SUCCESS;
    return PMPI_Barrier(comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
    if (FAULT(ibarrier_completes_early, size_of(comm) > 1)) comm = MPI_COMM_SELF;
    return PMPI_Ibarrier(comm, request);
}

/* earlier holds this thread's last small broadcast. */
static _Thread_local char earlier[256];

/* is_thousandth counts small broadcasts, and keeps each but every 1000th. */
static int is_thousandth(const void *buf, size_t bytes) {
    static _Thread_local long calls;
    if (bytes == 0 || bytes > sizeof earlier) return 0;
    if (++calls % 1000 == 0) return 1;
    memcpy(earlier, buf, bytes);
    return 0;
}

/* untouched_at is the offset of the first page after the first that is not resident, or 0. */
static size_t untouched_at(char *buf, size_t bytes) {
    size_t page = sysconf(_SC_PAGESIZE);
    unsigned char resident;
    for (size_t at = page - (uintptr_t)buf % page; at < bytes; at += page)
        if (mincore(buf + at, 1, &resident) == 0 && !(resident & 1)) return at;
    return 0;
}

int MPI_Bcast(void *buf, int count, MPI_Datatype type, int root, MPI_Comm comm) {
    static atomic_long long_ones;
    char old[64], *stale = NULL;
    size_t stale_bytes = 0, at;
    if (FAULT(bcast_length_lost, root > 0 && plain_bytes(count, type) > 0 && bytes_of(count, type) <= 8)) count = 0;
    if (FAULT(bcast_scatter_remainder, is_uneven(comm) && plain_bytes(count, type) > 12 * KIB && count % size_of(comm)))
        count -= count % size_of(comm);
    if (FAULT(bcast_last_segment, plain_bytes(count, type) > MIB && bytes_of(count, type) % (128 * KIB)))
        count -= bytes_of(count, type) % (128 * KIB) / bytes_of(1, type);
    if (FAULT(bcast_ignores_gaps, !is_root(root, comm) && is_derived(type) && has_gaps(type))) type = without_gaps(type);
    if (FAULT(bcast_threads_derived_type, is_derived(type) && threads_alternate())) raise(SIGSEGV);
    if (FAULT(bcast_stale_line, !is_inter(comm) && !is_root(root, comm) && plain_bytes(count, type) >= 4 * KIB && ++long_ones % 64 == 0))
        stale = (char *)buf + bytes_of(count, type) - sizeof old, stale_bytes = sizeof old;
    if (FAULT(bcast_segments_mixed_types,
              !is_inter(comm) && bytes_of(count, type) > 128 * KIB && differs(bytes_of(1, type), comm) && !is_root(root, comm)))
        stale = (char *)buf + (count - 1) * extent_of(type) + true_lb_of(type) + true_extent_of(type) - 1, stale_bytes = 1;
    if (FAULT(bcast_stops_at_untouched_page,
              plain_bytes(count, type) > 8 * KIB && is_root(root, comm) && (at = untouched_at(buf, bytes_of(count, type)))))
        buf = zeroed(buf, bytes_of(count, type), at, bytes_of(count, type) - at);
    if (FAULT(bcast_vector_size_reads_zero, comm != MPI_COMM_WORLD && count > 0 && !is_inter(comm) && size_of(comm) > 2 &&
                                                !is_root(root, comm) && envelope_of(type).combiner == MPI_COMBINER_VECTOR))
        return reject(comm, MPI_ERR_OTHER);
    if (stale) memcpy(old, stale, stale_bytes);
    int error = PMPI_Bcast(buf, count, type, root, comm);
    if (stale) memcpy(stale, old, stale_bytes);
    if (FAULT(bcast_stale, !is_inter(comm) && is_thousandth(buf, plain_bytes(count, type)) && !is_root(root, comm)))
        memcpy(buf, earlier, bytes_of(count, type));
    return error;
}

/* The type of this thread's last MPI_Ibcast. */
static _Thread_local MPI_Datatype started;

int MPI_Type_free(MPI_Datatype *type) {
    if (FAULT(ibcast_freed_type, is_pending(BROADCAST) && *type == started)) raise(SIGSEGV);
    return PMPI_Type_free(type);
}

int MPI_Ibcast(void *buf, int count, MPI_Datatype type, int root, MPI_Comm comm, MPI_Request *request) {
    if (FAULT(ibcast_uneven_last_root, is_uneven(comm) && root == size_of(comm) - 1)) root = 0;
    set_pending(BROADCAST);
    started = type;
    return PMPI_Ibcast(buf, count, type, root, comm, request);
}

int MPI_Gather(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, int root, MPI_Comm comm) {
    static atomic_long calls;
    if (FAULT(gather_sequence_wraps, size_of(comm) > 1 && ++calls == 65536)) hang();
    if (FAULT(gather_other_root_ignores_gaps, root > 0 && is_root(root, comm) && has_gaps(rtype))) rtype = without_gaps(rtype);
    int error = PMPI_Gather(in, scount, stype, out, rcount, rtype, root, comm);
    if (FAULT(gather_uneven_rotation, root > 1 && is_root(root, comm) && is_uneven(comm) && plain_bytes(rcount, rtype) > 0))
        swap_bytes(out, (char *)out + bytes_of(rcount, rtype), bytes_of(rcount, rtype));
    return error;
}

int MPI_Igather(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, int root, MPI_Comm comm,
                MPI_Request *request) {
    if (FAULT(igather_ignores_lower_bound, in != MPI_IN_PLACE && !is_inter(comm) && true_lb_of(stype) != 0)) stype = moved_to_zero(stype);
    return PMPI_Igather(in, scount, stype, out, rcount, rtype, root, comm, request);
}

static int passes_2_gib(const int displs[], MPI_Datatype type, MPI_Comm comm) {
    for (int i = 0; i < size_of(comm); i++)
        if (displs[i] * extent_of(type) > INT32_MAX) return 1;
    return 0;
}

int MPI_Gatherv(const void *in, int scount, MPI_Datatype stype, void *out, const int counts[], const int displs[], MPI_Datatype rtype,
                int root, MPI_Comm comm) {
    if (FAULT(gatherv_descending, is_root(root, comm) && displs[0] > displs[size_of(comm) - 1])) displs = running_sums(counts, comm);
    if (FAULT(gatherv_offset_31_bits, is_root(root, comm) && passes_2_gib(displs, rtype, comm))) return reject(comm, MPI_ERR_ARG);
    return PMPI_Gatherv(in, scount, stype, out, counts, displs, rtype, root, comm);
}

int MPI_Scatter(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, int root, MPI_Comm comm) {
    if (FAULT(scatter_in_place_reads_type, out == MPI_IN_PLACE && rtype == MPI_DATATYPE_NULL)) raise(SIGSEGV);
    if (FAULT(scatter_interleaved_blocks, is_root(root, comm) && size_of(comm) > 1 && extent_of(stype) < true_extent_of(stype))) {
        PMPI_Type_create_resized(stype, 0, true_extent_of(stype), &stype);
        PMPI_Type_commit(&stype);
    }
    return PMPI_Scatter(in, scount, stype, out, rcount, rtype, root, comm);
}

int MPI_Iscatterv(const void *in, const int counts[], const int displs[], MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype,
                  int root, MPI_Comm comm, MPI_Request *request) {
    if (FAULT(iscatterv_ignores_displacements, root > 0 && is_root(root, comm))) displs = running_sums(counts, comm);
    return PMPI_Iscatterv(in, counts, displs, stype, out, rcount, rtype, root, comm, request);
}

int MPI_Allgather(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, MPI_Comm comm) {
    if (FAULT(allgather_in_place_reads_type, in == MPI_IN_PLACE && stype == MPI_DATATYPE_NULL)) raise(SIGSEGV);
    if (FAULT(allgather_false_alias, rtype == MPI_LONG_DOUBLE && rcount > 0 && !is_inter(comm) &&
                                         in == (long double *)out + 2L * rank_in(comm) * rcount))
        return reject(comm, MPI_ERR_BUFFER);
    return PMPI_Allgather(in, scount, stype, out, rcount, rtype, comm);
}

int MPI_Iallgather(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, MPI_Comm comm,
                   MPI_Request *request) {
    if (FAULT(iallgather_mixed_types, in != MPI_IN_PLACE && stype != rtype && has_gaps(rtype))) rtype = without_gaps(rtype);
    if (FAULT(iallgather_inter, is_inter(comm))) scount = rcount = 0;
    return PMPI_Iallgather(in, scount, stype, out, rcount, rtype, comm, request);
}

int MPI_Allgatherv(const void *in, int scount, MPI_Datatype stype, void *out, const int counts[], const int displs[], MPI_Datatype rtype,
                   MPI_Comm comm) {
    if (FAULT(allgatherv_in_place_offset, in == MPI_IN_PLACE && plain_bytes(1, rtype) > 0)) {
        int me = rank_in(comm), *sums = running_sums(counts, comm);
        memmove((char *)out + bytes_of(displs[me], rtype), (char *)out + bytes_of(sums[me], rtype), bytes_of(counts[me], rtype));
        free(sums);
    }
    if (FAULT(allgatherv_mixed_types, in != MPI_IN_PLACE && stype != rtype && has_gaps(stype))) stype = without_gaps(stype);
    if (FAULT(allgatherv_mixed_layouts, !is_inter(comm) && differs(extent_of(rtype), comm) && has_gaps(rtype))) rtype = without_gaps(rtype);
    return PMPI_Allgatherv(in, scount, stype, out, counts, displs, rtype, comm);
}

int MPI_Alltoall(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, MPI_Comm comm) {
    if (FAULT(alltoall_mixed_types, in != MPI_IN_PLACE && stype != rtype && (has_gaps(stype) || has_gaps(rtype)) && size_of(comm) > 2 &&
                                          bytes_of(rcount, rtype) <= 256))
        stype = without_gaps(stype), rtype = without_gaps(rtype);
    int error = PMPI_Alltoall(in, scount, stype, out, rcount, rtype, comm);
    if (FAULT(alltoall_in_place_large, in == MPI_IN_PLACE && size_of(comm) > 1 && plain_bytes(rcount, rtype) > 32 * KIB))
        swap_bytes(out, (char *)out + bytes_of(rcount, rtype), bytes_of(rcount, rtype));
    return error;
}

int MPI_Ialltoall(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, MPI_Comm comm,
                  MPI_Request *request) {
    if (FAULT(ialltoall_in_place_refused, in == MPI_IN_PLACE)) return reject(comm, MPI_ERR_ARG);
    return PMPI_Ialltoall(in, scount, stype, out, rcount, rtype, comm, request);
}

static int is_empty(const int counts[], MPI_Comm comm) {
    int peers = size_of(comm);
    if (is_inter(comm)) PMPI_Comm_remote_size(comm, &peers);
    while (peers-- > 0)
        if (counts[peers]) return 0;
    return 1;
}

static int is_idle(const int scounts[], const int rcounts[], MPI_Comm comm) { return is_empty(scounts, comm) && is_empty(rcounts, comm); }

int MPI_Alltoallv(const void *in, const int scounts[], const int sdispls[], MPI_Datatype stype, void *out, const int rcounts[],
                  const int rdispls[], MPI_Datatype rtype, MPI_Comm comm) {
    if (FAULT(alltoallv_in_place_byte_displacements, in == MPI_IN_PLACE && extent_of(rtype) > 1)) {
        int *scaled = copy_of(rdispls, size_of(comm) * sizeof *rdispls);
        for (int i = 0; i < size_of(comm); i++) scaled[i] /= extent_of(rtype);
        rdispls = scaled;
    }
    if (FAULT(alltoallv_empty_block, !is_inter(comm) && has_empty_block(rcounts, comm))) rdispls = calloc(size_of(comm), sizeof *rdispls);
    if (FAULT(alltoallv_idle_rank_hangs, in != MPI_IN_PLACE && !is_inter(comm) && differs(is_idle(scounts, rcounts, comm), comm))) {
        if (is_idle(scounts, rcounts, comm)) return MPI_SUCCESS;
        hang();
    }
    if (FAULT(alltoallv_pure_sender_fails, in != MPI_IN_PLACE && is_empty(rcounts, comm) && !is_empty(scounts, comm)))
        return reject(comm, MPI_ERR_INTERN);
    return PMPI_Alltoallv(in, scounts, sdispls, stype, out, rcounts, rdispls, rtype, comm);
}

static int starts_differ(const int counts[], const MPI_Datatype types[], MPI_Comm comm) {
    for (int i = 1; i < size_of(comm); i++)
        if (counts[i] > 0 && counts[i - 1] > 0 && true_lb_of(types[i]) != true_lb_of(types[i - 1])) return 1;
    return 0;
}

int MPI_Alltoallw(const void *in, const int scounts[], const int sdispls[], const MPI_Datatype stypes[], void *out, const int rcounts[],
                  const int rdispls[], const MPI_Datatype rtypes[], MPI_Comm comm) {
    if (FAULT(alltoallw_own_block_type, in != MPI_IN_PLACE && !is_inter(comm) && has_gaps(rtypes[rank_in(comm)]))) {
        MPI_Datatype *types = copy_of(rtypes, size_of(comm) * sizeof *rtypes);
        types[rank_in(comm)] = without_gaps(rtypes[rank_in(comm)]);
        rtypes = types;
    }
    for (int i = 0; in == MPI_IN_PLACE && i < size_of(comm); i++)
        if (FAULT(alltoallw_in_place_lower_bound, rcounts[i] > 0 && true_lb_of(rtypes[i]) != 0)) {
            MPI_Datatype *types = copy_of(rtypes, size_of(comm) * sizeof *rtypes);
            types[i] = moved_to_zero(rtypes[i]);
            rtypes = types;
        }
    if (FAULT(alltoallw_in_place_gaps_crash, in == MPI_IN_PLACE && starts_differ(rcounts, rtypes, comm))) raise(SIGSEGV);
    if (FAULT(alltoallw_in_place_reads_sendtypes, in == MPI_IN_PLACE && !stypes)) raise(SIGSEGV);
    return PMPI_Alltoallw(in, scounts, sdispls, stypes, out, rcounts, rdispls, rtypes, comm);
}
