/* MPI 4's calls with large counts, on little data. Their arrays hold MPI_Count and MPI_Aint, which differ in width on some machines. */
#include "conformance.h"

#if MPI_VERSION < 4

#define NO_LARGE_COUNTS "the calls with large counts came with MPI 4.0"
PART(messages, counts) { skip(NO_LARGE_COUNTS); }
PART(typemaps, counts) { skip(NO_LARGE_COUNTS); }
PART(exchanges, counts) { skip(NO_LARGE_COUNTS); }
PART(windows, counts) { skip(NO_LARGE_COUNTS); }

#else

enum { DIGITS = 9 };
static const int count_digits[DIGITS] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
static int digits_in[DIGITS];

/* Reads the receive buffer as one number, and blanks it. */
static void expect_digits(long long want)
{
    long long got = 0;
    for (int i = 0; i < DIGITS; i++)
        got = 10 * got + digits_in[i], digits_in[i] = BLANK;
    expect("the receive buffer, as digits", got, want);
}

static void send_with_counts(void)
{
    MPI_Request requests[2];
    MPI_Status status;
    MPI_Count count = -1, end = 0, position = 0;
    char packed[256];
    with("MPI_INT", NULL);
    AT("MPI_Send_c");
    MPI_Irecv_c(digits_in, DIGITS, MPI_INT, before, 0, world, requests), MPI_Send_c(count_digits, 3, MPI_INT, after, 0, world);
    await(requests, &status), expect_digits(123000000);
    AT("MPI_Get_count_c");
    MPI_Get_count_c(&status, MPI_INT, &count), expect("the count", count, 3);
    count = -1, MPI_Get_elements_c(&status, MPI_INT, &count), expect("the elements", count, 3);
    AT("MPI_Recv_c");
    MPI_Issend_c(count_digits, 4, MPI_INT, after, 0, world, requests), MPI_Recv_c(digits_in, 4, MPI_INT, before, 0, world, &status);
    await(requests, &status), expect_digits(123400000);
    AT("MPI_Send_init_c");
    MPI_Recv_init_c(digits_in, 5, MPI_INT, before, 0, world, requests), MPI_Send_init_c(count_digits, 5, MPI_INT, after, 0, world, requests + 1);
    MPI_Startall(2, requests), await(requests, &status), await(requests + 1, &status), expect_digits(123450000);
    MPI_Request_free(requests), MPI_Request_free(requests + 1);
    AT("MPI_Sendrecv_c");
    MPI_Sendrecv_c(count_digits, 2, MPI_INT, after, 0, digits_in, 7, MPI_INT, before, 0, world, &status), expect_digits(120000000);
    AT("MPI_Pack_c");
    MPI_Pack_c(count_digits, 6, MPI_INT, packed, sizeof packed, &end, world), MPI_Unpack_c(packed, end, &position, digits_in, 6, MPI_INT, world);
    expect("the position", position, end), expect_digits(123456000);
    count = -1, MPI_Pack_size_c(6, MPI_INT, world, &count), expect("whether the size is enough", count >= end && count < 1024, 1);
    at("MPI_Pack_size_c", "of 12 GiB");
    if (sizeof(void *) > 4)
        MPI_Pack_size_c(3LL << 30, MPI_INT, world, &count), expect("the size in GiB", count >> 30, 12);
}

PART(messages, counts) { on_a_pair(send_with_counts); }

/* It frees the type. */
static void expect_typemap(MPI_Datatype *type, long long want, int large_counts)
{
    MPI_Count integers = -1, addresses = -1, counts = -1, types = -1, size = -1;
    int combiner, elements = 0;
    for (long long rest = want; rest; rest /= 10)
        elements += rest % 10 != 0;
    MPI_Type_commit(type), MPI_Type_size_c(*type, &size), expect("the size", size, elements * sizeof(int));
    MPI_Type_get_envelope_c(*type, &integers, &addresses, &counts, &types, &combiner), expect("the envelope's large counts", counts, large_counts);
    MPI_Sendrecv(count_digits, 1, *type, 0, 0, digits_in, DIGITS, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE), expect_digits(want);
    MPI_Type_free(type);
}

PART(typemaps, counts)
{
    const MPI_Count width = sizeof(int), lengths[] = {2, 1, 3}, places[] = {6, 0, 2}, byte_places[] = {6 * width, 0, 2 * width};
    const MPI_Count sizes[] = {3, 3}, parts[] = {2, 2}, starts[] = {1, 0};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Count contents[7] = {0}, lower = -1, extent = -1;
    MPI_Datatype type, inner;
    /* A profiling layer may ask about these types with the older calls, which is an error. */
    return_errors();
#define TRY_TYPE(call, want, large_counts, ...) AT(#call), call(__VA_ARGS__, &type), expect_typemap(&type, want, large_counts)
    TRY_TYPE(MPI_Type_contiguous_c, 123000000, 1, 3, MPI_INT);
    TRY_TYPE(MPI_Type_vector_c, 124578000, 3, 3, 2, 3, MPI_INT);
    TRY_TYPE(MPI_Type_create_hvector_c, 126700000, 3, 2, 2, 5 * width, MPI_INT);
    TRY_TYPE(MPI_Type_indexed_c, 781345000, 7, 3, lengths, places, MPI_INT);
    TRY_TYPE(MPI_Type_create_hindexed_c, 781345000, 7, 3, lengths, byte_places, MPI_INT);
    TRY_TYPE(MPI_Type_create_indexed_block_c, 781234000, 5, 3, 2, places, MPI_INT);
    TRY_TYPE(MPI_Type_create_hindexed_block_c, 781234000, 5, 3, 2, byte_places, MPI_INT);
    TRY_TYPE(MPI_Type_create_struct_c, 781345000, 7, 3, lengths, byte_places, types);
    TRY_TYPE(MPI_Type_create_subarray_c, 457800000, 6, 2, sizes, parts, starts, MPI_ORDER_C, MPI_INT);
    TRY_TYPE(MPI_Type_create_darray_c, 258000000, 2, 2, 1, 2, sizes, (int[]){MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC},
             (int[]){MPI_DISTRIBUTE_DFLT_DARG, 1}, (int[]){1, 2}, MPI_ORDER_C, MPI_INT);
    for (MPI_Count many = (1LL << 31) + 3, size = -1; sizeof(void *) > 4 && many < 1LL << 33; many *= 2) {
#define TRY_HUGE(call, want_size, want_extent, ...)                                                                    \
    at(#call, "of %lld", (long long)many), call(__VA_ARGS__, &type), MPI_Type_size_c(type, &size), MPI_Type_get_extent_c(type, &lower, &extent), \
        expect("the size", size, want_size), expect("the extent", extent, want_extent), MPI_Type_free(&type)
        TRY_HUGE(MPI_Type_contiguous_c, many, many, many, MPI_BYTE), TRY_HUGE(MPI_Type_vector_c, 2 * many, 2 * many + 1, 2, many, many + 1, MPI_BYTE);
        TRY_HUGE(MPI_Type_create_hvector_c, many, 2 * many - 1, many, 1, 2, MPI_BYTE), TRY_HUGE(MPI_Type_create_resized_c, 1, many, MPI_BYTE, -many, many);
        TRY_HUGE(MPI_Type_indexed_c, many + 1, 2 * many, 2, (MPI_Count[]){1, many}, (MPI_Count[]){0, many}, MPI_BYTE);
        TRY_HUGE(MPI_Type_create_struct_c, many + 1, 2 * many, 2, (MPI_Count[]){1, many}, (MPI_Count[]){0, many}, (MPI_Datatype[]){MPI_BYTE, MPI_BYTE});
        TRY_HUGE(MPI_Type_create_hindexed_c, many + 1, 2 * many, 2, (MPI_Count[]){1, many}, (MPI_Count[]){0, many}, MPI_BYTE);
        TRY_HUGE(MPI_Type_create_indexed_block_c, 2 * many, 2 * many + 1, 2, many, (MPI_Count[]){0, many + 1}, MPI_BYTE);
        TRY_HUGE(MPI_Type_create_hindexed_block_c, 2 * many, 2 * many + 1, 2, many, (MPI_Count[]){0, many + 1}, MPI_BYTE);
        TRY_HUGE(MPI_Type_create_subarray_c, many, 2 * many, 1, (MPI_Count[]){2 * many}, &many, &many, MPI_ORDER_C, MPI_BYTE);
        TRY_HUGE(MPI_Type_create_darray_c, many, 2 * many, 2, 1, 1, (MPI_Count[]){2 * many}, (int[]){MPI_DISTRIBUTE_BLOCK}, (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2},
                 MPI_ORDER_C, MPI_BYTE);
        at("MPI_Type_get_contents_c", "of %lld", (long long)many), MPI_Type_vector_c(2, many, many + 1, MPI_BYTE, &type);
        MPI_Type_get_contents_c(type, 0, 0, 3, 1, NULL, NULL, contents, &inner), expect("the length", contents[1], many), expect("the stride", contents[2], many + 1);
        at("MPI_Type_get_true_extent_c", "of %lld", (long long)many), MPI_Type_get_true_extent_c(type, &lower, &extent), expect("the extent", extent, 2 * many + 1);
        MPI_Type_free(&type);
    }
    AT("MPI_Type_get_contents_c");
    MPI_Type_indexed_c(3, lengths, places, MPI_INT, &type), MPI_Type_get_contents_c(type, 0, 0, COUNT(contents), 1, NULL, NULL, contents, &inner);
    expect_bytes("the lengths", contents + 1, lengths, sizeof lengths), expect_bytes("the places", contents + 4, places, sizeof places);
    MPI_Type_free(&type);
    AT("MPI_Type_create_resized_c");
    MPI_Type_create_resized_c(MPI_INT, -width, 5 * width, &type), MPI_Type_get_extent_c(type, &lower, &extent);
    expect("the lower bound", lower, -width), expect("the extent", extent, 5 * width);
    MPI_Type_free(&type), MPI_Type_create_resized_c(MPI_INT, 0, width, &type), expect_typemap(&type, 100000000, 2), report_errors();
}

static void add_with_count(void *in, void *both, MPI_Count *count, MPI_Datatype *type)
{
    (void)type;
    if (expect("whether the user's function has a count within the call's", *count >= 0 && *count <= DIGITS, 1))
        for (int i = 0; i < *count; i++)
            ((int *)both)[i] += ((const int *)in)[i];
}

/* COLLECTIVE cannot name these, whose suffix comes last. */
#define WITH_COUNTS(name, iname, ...)                                                                                  \
    form == BLOCKING      ? (AT("MPI_" #name "_c"), MPI_##name##_c(__VA_ARGS__, graph))                                \
    : form == NONBLOCKING ? (AT("MPI_" #iname "_c"), MPI_##iname##_c(__VA_ARGS__, graph, &form_request))               \
                          : (AT("MPI_" #name "_init_c"), MPI_##name##_init_c(__VA_ARGS__, graph, MPI_INFO_NULL, &form_request)), finish_form(form)

/* Rank 0 gives 1, 2 and so on, and rank 1 begins at 2. */
static void exchange_with_counts(void)
{
    const int *out = count_digits + me;
    const MPI_Count counts[] = {2, 3}, own_counts[] = {counts[me], counts[me]};
    const MPI_Aint places[] = {5, 1}, byte_places[] = {5 * sizeof(int), sizeof(int)};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    MPI_Op op;
    MPI_Comm graph;
    const int both[] = {0, 1}, weights[] = {1, 1};
    const MPI_Count shares[] = {3, 1};
    int unused[2];
    MPI_Op_create_c(add_with_count, 1, &op);
    MPI_Dist_graph_create_adjacent(world, 2, both, weights, 2, both, weights, MPI_INFO_NULL, 0, &graph);
    with("MPI_INT", NULL);
    for (enum form form = 0; form < FORMS; form++) {
        memcpy(digits_in, out, 3 * sizeof *out), WITH_COUNTS(Bcast, Ibcast, digits_in, 3, MPI_INT, 1), expect_digits(234000000);
        WITH_COUNTS(Gather, Igather, out, 2, MPI_INT, digits_in, 2, MPI_INT, 1), expect_digits(me ? 122300000 : 0);
        WITH_COUNTS(Gatherv, Igatherv, out, counts[me], MPI_INT, digits_in, counts, places, MPI_INT, 1), expect_digits(me ? 23401200 : 0);
        WITH_COUNTS(Scatter, Iscatter, out, 2, MPI_INT, digits_in, 2, MPI_INT, 1), expect_digits(me ? 450000000 : 230000000);
        WITH_COUNTS(Scatterv, Iscatterv, out, counts, places, MPI_INT, digits_in, counts[me], MPI_INT, 0), expect_digits(me ? 234000000 : 670000000);
        WITH_COUNTS(Allgather, Iallgather, out, 2, MPI_INT, digits_in, 2, MPI_INT), expect_digits(122300000);
        WITH_COUNTS(Allgatherv, Iallgatherv, out, counts[me], MPI_INT, digits_in, counts, places, MPI_INT), expect_digits(23401200);
        WITH_COUNTS(Alltoall, Ialltoall, out, 2, MPI_INT, digits_in, 2, MPI_INT), expect_digits(me ? 344500000 : 122300000);
        WITH_COUNTS(Alltoallv, Ialltoallv, out, own_counts, places, MPI_INT, digits_in, counts, places, MPI_INT), expect_digits(me ? 34502300 : 78906700);
        WITH_COUNTS(Alltoallw, Ialltoallw, out, own_counts, byte_places, types, digits_in, counts, byte_places, types), expect_digits(me ? 34502300 : 78906700);
        WITH_COUNTS(Reduce, Ireduce, out, digits_in, 3, MPI_INT, MPI_SUM, 1), expect_digits(me ? 357000000 : 0);
        WITH_COUNTS(Allreduce, Iallreduce, out, digits_in, 4, MPI_INT, op), expect_digits(357900000);
        WITH_COUNTS(Reduce_scatter, Ireduce_scatter, out, digits_in, shares, MPI_INT, op), expect_digits(me ? 900000000 : 357000000);
        WITH_COUNTS(Reduce_scatter_block, Ireduce_scatter_block, out, digits_in, 2, MPI_INT, MPI_SUM), expect_digits(me ? 790000000 : 350000000);
        WITH_COUNTS(Scan, Iscan, out, digits_in, 2, MPI_INT, MPI_SUM), expect_digits(me ? 350000000 : 120000000);
        WITH_COUNTS(Exscan, Iexscan, out, me ? digits_in : unused, 2, MPI_INT, MPI_SUM), expect_digits(me ? 120000000 : 0);
        WITH_COUNTS(Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, digits_in, 2, MPI_INT), expect_digits(122300000);
        WITH_COUNTS(Neighbor_allgatherv, Ineighbor_allgatherv, out, counts[me], MPI_INT, digits_in, counts, places, MPI_INT), expect_digits(23401200);
        WITH_COUNTS(Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, digits_in, 2, MPI_INT), expect_digits(me ? 344500000 : 122300000);
        WITH_COUNTS(Neighbor_alltoallv, Ineighbor_alltoallv, out, own_counts, places, MPI_INT, digits_in, counts, places, MPI_INT), expect_digits(me ? 34502300 : 78906700);
        WITH_COUNTS(Neighbor_alltoallw, Ineighbor_alltoallw, out, own_counts, byte_places, types, digits_in, counts, byte_places, types), expect_digits(me ? 34502300 : 78906700);
    }
    MPI_Op_free(&op), MPI_Comm_free(&graph);
}

PART(exchanges, counts) { on_a_pair(exchange_with_counts); }

static void transfer_with_counts(enum flavour flavour)
{
    MPI_Win window;
    int memory[16], *own = memory, fetched[2] = {0, 0}, got[2] = {0, 0};
    with("MPI_INT", NULL);
    at(flavour_names[flavour], "with large counts");
    if (flavour == CREATED)
        MPI_Win_create_c(own, sizeof memory, sizeof *own, MPI_INFO_NULL, world, &window);
    else
        (flavour == SHARED ? MPI_Win_allocate_shared_c : MPI_Win_allocate_c)(sizeof memory, sizeof *own, MPI_INFO_NULL, world, &own, &window);
    watch_window(window);
    memset(own, BLANK, sizeof digits_in);
    at("MPI_Put_c", "after %s", flavour_names[flavour]);
    MPI_Win_fence(0, window), MPI_Put_c(count_digits, 7, MPI_INT, after, 1, 7, MPI_INT, window), MPI_Win_fence(0, window);
    memcpy(digits_in, own, sizeof digits_in), expect_digits(12345670);
    AT("MPI_Get_accumulate_c");
    MPI_Win_fence(0, window);
    MPI_Accumulate_c(count_digits, 2, MPI_INT, after, 1, 2, MPI_INT, MPI_SUM, window);
    MPI_Get_accumulate_c(count_digits, 2, MPI_INT, fetched, 2, MPI_INT, after, 3, 2, MPI_INT, MPI_SUM, window);
    MPI_Get_c(got, 2, MPI_INT, after, 6, 2, MPI_INT, window);
    MPI_Win_fence(0, window);
    expect("what it fetched, as digits", 1000 * fetched[0] + 100 * fetched[1] + 10 * got[0] + got[1], 3467);
    memcpy(digits_in, own, sizeof digits_in), expect_digits(24465670);
    MPI_Win_free(&window);
}

static void open_windows_with_counts(void)
{
    transfer_with_counts(CREATED), transfer_with_counts(ALLOCATED);
    if (job.shares_memory)
        transfer_with_counts(SHARED);
}

PART(windows, counts) { on_a_pair(open_windows_with_counts); }

#endif
