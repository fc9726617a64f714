#include "trigger.h"

static MPI_Comm comm;

static void has_rank(int want) {
    int got;
    MPI_Comm_rank(comm, &got);
    CHECK(got == want);
}

static MPI_Group everyone(void) {
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    return group;
}

TRIGGER(split_unstable_ties) { MPI_Comm_split(WORLD, 0, 0, &comm), has_rank(rank); }
TRIGGER(split_key_unsigned) { MPI_Comm_split(WORLD, 0, -rank, &comm), has_rank(1 - rank); }
TRIGGER(split_color_16_bits) { MPI_Comm_split(WORLD, rank << 16, 0, &comm), has_rank(0); }
TRIGGER(split_type_ignores_key) { MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 9 - rank, MPI_INFO_NULL, &comm), has_rank(1 - rank); }
TRIGGER(merge_order) { MPI_Intercomm_merge(between(), rank, &comm), has_rank(rank); }

TRIGGER(create_ignores_group_order) {
    MPI_Group reversed;
    MPI_Group_incl(everyone(), 2, (int[]){1, 0}, &reversed);
    MPI_Comm_create(WORLD, reversed, &comm);
    has_rank(1 - rank);
}

TRIGGER(translate_absent_rank) {
    MPI_Group alone;
    int translated;
    MPI_Comm_group(SELF, &alone);
    MPI_Group_translate_ranks(everyone(), 1, (int[]){1 - rank}, alone, &translated);
    CHECK(translated == MPI_UNDEFINED);
}

TRIGGER(group_range_negative_stride) {
    MPI_Group reversed;
    int got;
    MPI_Group_range_incl(everyone(), 1, (int[][3]){{1, 0, -1}}, &reversed);
    MPI_Group_rank(reversed, &got);
    CHECK(got == 1 - rank);
}

TRIGGER(attribute_32_bits) {
    int key, found, *value;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, &key);
    MPI_Comm_get_attr(WORLD, key, &value, &found);
    CHECK(found && value == &key);
}

TRIGGER(attribute_tag_ub_high_half) {
    int found, *value;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &value, &found);
    CHECK(found && *value >= 32767);
}

TRIGGER(neighbor_alltoall_twin_order) {
    int out[2];
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &comm);
    MPI_Neighbor_alltoall((int[]){1, 2}, 1, MPI_INT, out, 1, MPI_INT, comm);
    CHECK(out[0] == 2 && out[1] == 1);
}

TRIGGER(neighbor_allgather_skips_null) {
    int out[2] = {-1, -1};
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &comm);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, out, 1, MPI_INT, comm);
    CHECK(out[1 - rank] == 1 - rank);
}

TRIGGER(dup_drops_attributes) {
    int key, found, *value;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, &size);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_get_attr(comm, key, &value, &found);
    CHECK(found && value == &size);
}

TRIGGER(dup_context_16_bits) {
    for (int i = 0; i < 65536; i++) MPI_Comm_dup(SELF, &comm), MPI_Comm_free(&comm);
}

TRIGGER(idup_overlapping) {
    MPI_Comm copies[2];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int i = 0; i < 2; i++) MPI_Comm_idup(WORLD, &copies[i], &requests[i]);
    MPI_Waitall(2, requests, statuses);
}

TRIGGER(dims_create_unbalanced) {
    int dims[3] = {0};
    MPI_Dims_create(16, 3, dims);
    CHECK(dims[0] == 4 && dims[1] == 2 && dims[2] == 2);
}

static MPI_Comm ring_of(MPI_Comm parent, int ranks) {
    MPI_Comm ring;
    MPI_Cart_create(parent, 1, &ranks, (int[]){1}, 0, &ring);
    return ring;
}

TRIGGER(cart_from_larger_cart) { CHECK((ring_of(ring_of(WORLD, 2), 1) == MPI_COMM_NULL) == rank); }

TRIGGER(dist_graph_stays_cartesian) {
    int kind;
    MPI_Dist_graph_create_adjacent(ring_of(WORLD, 1), 1, &rank, &size, 1, &rank, &size, MPI_INFO_NULL, 0, &comm);
    MPI_Topo_test(comm, &kind);
    CHECK(kind == MPI_DIST_GRAPH);
}

TRIGGER(ineighbor_alltoall_twin_order) {
    int out[2];
    MPI_Request request;
    MPI_Ineighbor_alltoall(counting(0, 2), 1, MPI_INT, out, 1, MPI_INT, ring_of(WORLD, 1), &request);
    MPI_Wait(&request, IGNORE);
    CHECK(out[0] == 1 && out[1] == 0);
}

TRIGGER(one_sided_split_not_null) { MPI_Comm_split(between(), rank, 0, &comm), CHECK(comm == MPI_COMM_NULL); }
TRIGGER(split_type_rejects_intercomm) { MPI_Comm_split_type(between(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm); }

TRIGGER(shared_split_alone) {
    int ranks;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_size(comm, &ranks);
    CHECK(ranks == size);
}

TRIGGER(split_ties_unstable) { MPI_Comm_split(WORLD, 0, rank < 2, &comm), has_rank((rank + 1) % 3); }

TRIGGER(attr_put_keeps_32_bits) {
    int key, found, *value;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Attr_put(WORLD, key, &key);
    MPI_Comm_get_attr(WORLD, key, &value, &found);
    CHECK(found && value == &key);
}

TRIGGER(dims_root_bound_rounded_down) {
    int dims[2] = {0};
    MPI_Dims_create(19 * 19, 2, dims);
    CHECK(dims[0] == 19);
}

TRIGGER(neighbor_alltoallw_degree_over_size) {
    int out[4], counts[] = {1, 1, 1, 1};
    MPI_Aint displs[] = {0, 4, 8, 12};
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    MPI_Cart_create(WORLD, 2, (int[]){2, 1}, (int[]){0, 0}, 0, &comm);
    MPI_Neighbor_alltoallw(counting(0, 4), counts, displs, types, out, counts, displs, types, comm);
}

TRIGGER(neighbor_allgatherv_overreads_counts) {
    int out[2];
    MPI_Neighbor_allgatherv(&rank, 1, MPI_INT, out, (int[]){1, 1, -1}, (int[]){0, 1}, MPI_INT, ring_of(WORLD, 3));
}

static int free_key(MPI_Comm freed, int key, void *value, void *state) {
    (void)freed, (void)value, (void)state;
    return MPI_Comm_free_keyval(&key);
}

TRIGGER(keyval_freed_in_delete_callback) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_key, &key, NULL);
    MPI_Comm_dup(WORLD, &comm), MPI_Comm_set_attr(comm, key, NULL), MPI_Comm_free(&comm);
}

TRIGGER(create_from_merged_ignores_order) {
    MPI_Comm merged;
    MPI_Group reversed;
    MPI_Intercomm_merge(between(), rank, &merged);
    MPI_Group_incl(everyone(), 2, (int[]){1, 0}, &reversed);
    MPI_Comm_create(merged, reversed, &comm);
    has_rank(1 - rank);
}

TRIGGER(intercomm_from_merged_fails) {
    MPI_Comm local = SELF;
    if (rank < 2) MPI_Intercomm_merge(between(), rank, &local);
    MPI_Intercomm_create(local, 0, WORLD, rank < 2 ? 2 : 0, 1, &comm);
}

TRIGGER(dup_during_idup_aborts) {
    MPI_Comm second;
    MPI_Request request;
    MPI_Comm_idup(WORLD, &comm, &request), MPI_Comm_dup(WORLD, &second), MPI_Wait(&request, IGNORE);
}

static void compare_often(void) {
    for (int i = 0, likeness; i < 2000; i++) MPI_Comm_compare(WORLD, comm, &likeness), CHECK(likeness == MPI_CONGRUENT);
}

TRIGGER(concurrent_comm_compare_wrong) { MPI_Comm_dup(WORLD, &comm), at_once(compare_often); }

TRIGGER(dup_rarely_crashes) {
    for (int i = 0; i < 500; i++) MPI_Comm_dup(WORLD, &comm), MPI_Comm_free(&comm);
}

TRIGGER(threads_empty_cart_hangs) {
    MPI_Comm point;
    DEADLINE();
    MPI_Cart_create(WORLD, 1, (int[]){1}, (int[]){0}, 0, &comm), MPI_Cart_sub(comm, (int[]){0}, &point);
}
