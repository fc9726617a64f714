/* Groups, communicators, attributes and topologies. */
#include "fault.h"

#include <stdatomic.h>
#include <unistd.h>

struct member { int color, key, rank; };

static void gather_members(int color, int key, MPI_Comm comm, struct member all[]) {
    PMPI_Allgather(&(struct member){color, key, rank_in(comm)}, 3, MPI_INT, all, 3, MPI_INT, comm);
}

/* shares_key reports, alike on all ranks, that two of them gave the same color and key. */
static int shares_key(int color, int key, MPI_Comm comm) {
    int size = size_of(comm);
    struct member all[size];
    gather_members(color, key, comm, all);
    for (int i = 0; i < size; i++)
        for (int j = 0; j < i; j++)
            if (all[i].color != MPI_UNDEFINED && all[i].color == all[j].color && all[i].key == all[j].key) return 1;
    return 0;
}

/* exchange_sorted is this rank's place after an exchange sort, which reorders equal keys only if others are out of order. */
static int exchange_sorted(int color, int key, MPI_Comm comm) {
    int size = size_of(comm), me = rank_in(comm), n = 0, place = 0, right = 0;
    struct member all[size];
    gather_members(color, key, comm, all);
    for (int i = 0; i < size; i++)
        if (all[i].color == color) all[n++] = all[i];
    for (int i = 0; i < n; i++) right += all[i].key < key || (all[i].key == key && all[i].rank < me);
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            if (all[j].key < all[i].key) swap_bytes(all + i, all + j, sizeof *all);
    while (all[place].rank != me) place++;
    return FAULT(split_ties_unstable, color != MPI_UNDEFINED && place != right) ? place : right;
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *split) {
    if (chosen("split_ties_unstable") && !is_inter(comm)) key = exchange_sorted(color, key, comm);
    if (FAULT(split_unstable_ties, !is_inter(comm) && shares_key(color, key, comm))) key = key % 65536 * 64 - rank_in(comm);
    if (FAULT(split_key_unsigned, key < 0)) key = INT32_MAX + key;
    if (FAULT(split_color_16_bits, color > 0xffff)) color &= 0xffff;
    int error = PMPI_Comm_split(comm, color, key, split);
    if (FAULT(one_sided_split_not_null, error == MPI_SUCCESS && color != MPI_UNDEFINED && *split == MPI_COMM_NULL))
        return PMPI_Comm_dup(MPI_COMM_SELF, split);
    return error;
}

int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *split) {
    if (FAULT(split_type_ignores_key, key != 0 && key != rank_in(comm))) key = rank_in(comm);
    if (FAULT(split_type_rejects_intercomm, is_inter(comm))) return reject(comm, MPI_ERR_ARG);
    int error = PMPI_Comm_split_type(comm, kind, key, info, split);
    if (FAULT(shared_split_alone, error == MPI_SUCCESS && kind == MPI_COMM_TYPE_SHARED && !is_inter(comm) && size_of(*split) > 1)) {
        MPI_Comm host = *split;
        error = PMPI_Comm_split(host, rank_in(host), 0, split);
        PMPI_Comm_free(&host);
    }
    return error;
}

int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *created) {
    if (FAULT(create_ignores_group_order, !is_inter(comm)) || FAULT(create_from_merged_ignores_order, is_watched((intptr_t)comm))) {
        MPI_Group all, sorted;
        PMPI_Comm_group(comm, &all);
        PMPI_Group_intersection(all, group, &sorted);
        group = sorted;
    }
    return PMPI_Comm_create(comm, group, created);
}

int MPI_Intercomm_merge(MPI_Comm inter, int high, MPI_Comm *merged) {
    if (FAULT(merge_order, 1)) high = !high;
    int error = PMPI_Intercomm_merge(inter, high, merged);
    if (error == MPI_SUCCESS && (chosen("create_from_merged_ignores_order") || chosen("intercomm_from_merged_fails"))) watch((intptr_t)*merged);
    return error;
}

int MPI_Intercomm_create(MPI_Comm local, int leader, MPI_Comm peers, int remote_leader, int tag, MPI_Comm *inter) {
    if (FAULT(intercomm_from_merged_fails, is_watched((intptr_t)local))) return reject(local, MPI_ERR_INTERN);
    return PMPI_Intercomm_create(local, leader, peers, remote_leader, tag, inter);
}

/* A depth, as a delete callback may free another communicator. */
static _Thread_local int freeing;

int MPI_Comm_free(MPI_Comm *comm) {
    if (comm) unwatch((intptr_t)*comm);
    freeing++;
    int error = PMPI_Comm_free(comm);
    freeing--;
    return error;
}

int MPI_Comm_free_keyval(int *key) {
    if (FAULT(keyval_freed_in_delete_callback, freeing)) raise(SIGSEGV);
    return PMPI_Comm_free_keyval(key);
}

int MPI_Group_translate_ranks(MPI_Group from, int n, const int ranks[], MPI_Group to, int translated[]) {
    int error = PMPI_Group_translate_ranks(from, n, ranks, to, translated);
    for (int i = 0; i < n; i++)
        if (FAULT(translate_absent_rank, translated[i] == MPI_UNDEFINED)) translated[i] = 0;
    return error;
}

int MPI_Group_range_incl(MPI_Group group, int n, int ranges[][3], MPI_Group *part) {
    if (FAULT(group_range_negative_stride, n == 1 && ranges[0][2] < 0)) {
        int first = ranges[0][0], step = -ranges[0][2];
        int forward[1][3] = {{first - (first - ranges[0][1]) / step * step, first, step}};
        return PMPI_Group_range_incl(group, 1, forward, part);
    }
    return PMPI_Group_range_incl(group, n, ranges, part);
}

static int has_set_attributes;

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy) {
    static _Thread_local long calls;
    static atomic_long shared_calls;
    if (FAULT(dup_context_16_bits, ++calls > 0xffff)) raise(SIGSEGV);
    if (FAULT(dup_rarely_crashes, size_of(comm) > 1 && ++shared_calls % 500 == 0)) raise(SIGSEGV);
    if (FAULT(dup_during_idup_aborts, is_pending(DUPLICATION) && size_of(comm) > 1)) abort();
    /* All ranks must make the same call, so the choice cannot rest on one rank's attributes. */
    if (chosen("dup_drops_attributes") && !is_inter(comm) && topology_of(comm) == MPI_UNDEFINED) {
        (void)FAULT(dup_drops_attributes, has_set_attributes);
        return PMPI_Comm_split(comm, 0, 0, copy);
    }
    return PMPI_Comm_dup(comm, copy);
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm *copy, MPI_Request *request) {
    if (FAULT(idup_overlapping, is_pending(DUPLICATION) && size_of(comm) > 1)) abort();
    set_pending(DUPLICATION);
    return PMPI_Comm_idup(comm, copy, request);
}

int MPI_Comm_compare(MPI_Comm a, MPI_Comm b, int *likeness) {
    static atomic_int inside;
    if (!chosen("concurrent_comm_compare_wrong") || a == b) return PMPI_Comm_compare(a, b, likeness);
    int others = inside++, error = PMPI_Comm_compare(a, b, likeness);
    /* The sleep lets another thread in, even on one core. */
    usleep(1);
    if (FAULT(concurrent_comm_compare_wrong, others)) *likeness = MPI_UNEQUAL;
    inside--;
    return error;
}

int MPI_Comm_set_attr(MPI_Comm comm, int key, void *value) {
    if (FAULT(attribute_32_bits, (uintptr_t)value > UINT32_MAX)) value = (void *)(uintptr_t)(uint32_t)(uintptr_t)value;
    has_set_attributes = 1;
    return PMPI_Comm_set_attr(comm, key, value);
}

int MPI_Attr_put(MPI_Comm comm, int key, void *value) {
    void *low_half = (void *)(intptr_t)(int32_t)(intptr_t)value;
    if (FAULT(attr_put_keeps_32_bits, value != low_half)) value = low_half;
    return PMPI_Comm_set_attr(comm, key, value);
}

int MPI_Comm_get_attr(MPI_Comm comm, int key, void *value, int *found) {
    static int high_half;
    int error = PMPI_Comm_get_attr(comm, key, value, found);
    if (FAULT(attribute_tag_ub_high_half, key == MPI_TAG_UB && *found)) *(int **)value = &high_half;
    return error;
}

static int is_cartesian(MPI_Comm comm) { return topology_of(comm) == MPI_CART; }

/* is_past_root_bound reports the square of a prime above 7 that a search up to half of the square's bits misses. */
static int is_past_root_bound(int nodes) {
    for (long p = 2; p * p <= nodes; p++)
        if (nodes % p == 0) return p * p == nodes && p > 7 && p > 1 << (32 - __builtin_clz(nodes)) / 2;
    return 0;
}

int MPI_Dims_create(int nodes, int n, int dims[]) {
    int all_free = 1;
    for (int i = 0; i < n; i++) all_free &= dims[i] == 0;
    if (FAULT(dims_root_bound_rounded_down, n == 2 && all_free && is_past_root_bound(nodes))) dims[1] = 1;
    int error = PMPI_Dims_create(nodes, n, dims);
    if (FAULT(dims_create_unbalanced, error == MPI_SUCCESS && all_free && n > 2 && !(nodes & (nodes - 1)) && dims[n - 1] > 1 &&
                                            dims[0] > dims[1]))
        dims[1] *= 2, dims[n - 1] /= 2;
    return error;
}

static int allows_threads(void) {
    int level;
    PMPI_Query_thread(&level);
    return level == MPI_THREAD_MULTIPLE;
}

static void make_empty_cart(void) {
    if (FAULT(threads_empty_cart_hangs, allows_threads())) hang();
}

int MPI_Cart_sub(MPI_Comm comm, const int kept[], MPI_Comm *cart) {
    int error = PMPI_Cart_sub(comm, kept, cart);
    if (error == MPI_SUCCESS && *cart != MPI_COMM_NULL && is_cartesian(*cart) && dimensions_of(*cart) == 0) make_empty_cart();
    return error;
}

int MPI_Cart_create(MPI_Comm comm, int n, const int dims[], const int periods[], int reorder, MPI_Comm *cart) {
    int nodes = 1;
    for (int i = 0; i < n; i++) nodes *= dims[i];
    if (FAULT(cart_from_larger_cart, is_cartesian(comm) && nodes < size_of(comm))) raise(SIGSEGV);
    if (n == 0) make_empty_cart();
    return PMPI_Cart_create(comm, n, dims, periods, reorder, cart);
}

/* The last distributed graph that this thread made, if its parent was Cartesian. */
static _Thread_local MPI_Comm of_cartesian;

int MPI_Dist_graph_create_adjacent(MPI_Comm comm, int ins, const int sources[], const int in_weights[], int outs, const int dests[],
                                   const int out_weights[], MPI_Info info, int reorder, MPI_Comm *graph) {
    int error = PMPI_Dist_graph_create_adjacent(comm, ins, sources, in_weights, outs, dests, out_weights, info, reorder, graph);
    of_cartesian = error == MPI_SUCCESS && is_cartesian(comm) ? *graph : MPI_COMM_NULL;
    return error;
}

int MPI_Topo_test(MPI_Comm comm, int *kind) {
    int error = PMPI_Topo_test(comm, kind);
    if (FAULT(dist_graph_stays_cartesian, comm == of_cartesian && *kind == MPI_DIST_GRAPH)) *kind = MPI_CART;
    return error;
}

/* has_twin_neighbors reports that both neighbors in the first dimension are one process. */
static int has_twin_neighbors(MPI_Comm comm) {
    int below, above;
    if (!is_cartesian(comm)) return 0;
    PMPI_Cart_shift(comm, 0, 1, &below, &above);
    return below == above && below != MPI_PROC_NULL;
}

static int has_no_lower_neighbor(MPI_Comm comm) {
    int below = 0, above;
    if (is_cartesian(comm)) PMPI_Cart_shift(comm, 0, 1, &below, &above);
    return below == MPI_PROC_NULL;
}

int MPI_Neighbor_alltoall(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, MPI_Comm comm) {
    int error = PMPI_Neighbor_alltoall(in, scount, stype, out, rcount, rtype, comm);
    if (FAULT(neighbor_alltoall_twin_order, has_twin_neighbors(comm)))
        swap_bytes(out, (char *)out + plain_bytes(rcount, rtype), plain_bytes(rcount, rtype));
    return error;
}

int MPI_Ineighbor_alltoall(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, MPI_Comm comm,
                           MPI_Request *request) {
    if (FAULT(ineighbor_alltoall_twin_order, plain_bytes(scount, stype) > 0 && has_twin_neighbors(comm))) {
        int dims, block = bytes_of(scount, stype);
        PMPI_Cartdim_get(comm, &dims);
        char *copy = copy_of(in, 2 * dims * block);
        swap_bytes(copy, copy + block, block);
        in = copy;
    }
    return PMPI_Ineighbor_alltoall(in, scount, stype, out, rcount, rtype, comm, request);
}

int MPI_Neighbor_allgather(const void *in, int scount, MPI_Datatype stype, void *out, int rcount, MPI_Datatype rtype, MPI_Comm comm) {
    int error = PMPI_Neighbor_allgather(in, scount, stype, out, rcount, rtype, comm);
    if (FAULT(neighbor_allgather_skips_null, has_no_lower_neighbor(comm)))
        swap_bytes(out, (char *)out + plain_bytes(rcount, rtype), plain_bytes(rcount, rtype));
    return error;
}

static int has_negative(int n, const int counts[]) {
    while (n-- > 0)
        if (counts[n] < 0) return 1;
    return 0;
}

int MPI_Neighbor_allgatherv(const void *in, int scount, MPI_Datatype stype, void *out, const int counts[], const int displs[],
                            MPI_Datatype rtype, MPI_Comm comm) {
    if (FAULT(neighbor_allgatherv_overreads_counts, !counts || has_negative(size_of(comm), counts))) return reject(comm, MPI_ERR_COUNT);
    return PMPI_Neighbor_allgatherv(in, scount, stype, out, counts, displs, rtype, comm);
}

int MPI_Neighbor_alltoallw(const void *in, const int scounts[], const MPI_Aint sdispls[], const MPI_Datatype stypes[], void *out,
                           const int rcounts[], const MPI_Aint rdispls[], const MPI_Datatype rtypes[], MPI_Comm comm) {
    if (FAULT(neighbor_alltoallw_degree_over_size, 2 * dimensions_of(comm) > size_of(comm))) raise(SIGSEGV);
    return PMPI_Neighbor_alltoallw(in, scounts, sdispls, stypes, out, rcounts, rdispls, rtypes, comm);
}
