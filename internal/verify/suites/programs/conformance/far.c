/* Data that lies more than 4 GiB from its buffer's address, in an address range that takes no memory.
 * A product of a displacement and an extent then overflows 32 bits. */
#include "conformance.h"

#include <sys/mman.h>

enum { PATCH = 1 << 16 };
/* In elements of 8 bytes. The first is past 2 GiB, and the second past 4. */
static const int far_places[2] = {(1 << 28) + PATCH, (1 << 29) + 2 * PATCH};
int64_t *far_out, *far_in;

static size_t far_bytes(void) { return ((size_t)far_places[1] + PATCH) * sizeof *far_in; }

/* The start can be touched too, so that an offset that has wrapped there is a wrong result and no crash. */
static int64_t *map_far(void)
{
    int64_t *start = mmap(NULL, far_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (int i = -1; i < 2 && start != MAP_FAILED; i++)
        mprotect(i < 0 ? start : start + far_places[i], i < 0 ? 3 * PATCH * sizeof *start : PATCH, PROT_READ | PROT_WRITE);
    return start;
}

int64_t far_value(int rank, int block, int i) { return (int64_t)random_of(100 * rank + 10 * block + i); }

void begin_far(const char *call, const char *type)
{
    with(type, NULL);
    at(call, "with data past 2 and 4 GiB from the buffer's address");
    for (int i = 0; i < 2 * FAR_COUNT; i++) {
        far_out[far_places[i % 2] + i / 2] = far_value(me, i % 2, i / 2);
        far_in[far_places[i % 2] + i / 2] = 0;
    }
}

void expect_far(int slot, int rank, int block)
{
    for (int i = 0; i < FAR_COUNT; i++)
        expect("an element", far_in[far_places[slot] + i], far_value(rank, block, i));
}

static void exchange_far(enum form f)
{
    const int counts[] = {FAR_COUNT, FAR_COUNT};
    int64_t *own = far_out + far_places[0];
    begin_far(name_in_form(f, "Gatherv"), "MPI_INT64_T");
    COLLECTIVE(f, Gatherv, Igatherv, own, FAR_COUNT, MPI_INT64_T, far_in, counts, far_places, MPI_INT64_T, 1, world);
    if (me == 1)
        expect_far(0, 0, 0), expect_far(1, 1, 0);
    begin_far(name_in_form(f, "Scatterv"), "MPI_INT64_T");
    COLLECTIVE(f, Scatterv, Iscatterv, far_out, counts, far_places, MPI_INT64_T, far_in + far_places[0], FAR_COUNT, MPI_INT64_T, 0, world);
    expect_far(0, 0, me);
    begin_far(name_in_form(f, "Allgatherv"), "MPI_INT64_T");
    COLLECTIVE(f, Allgatherv, Iallgatherv, own, FAR_COUNT, MPI_INT64_T, far_in, counts, far_places, MPI_INT64_T, world);
    expect_far(0, 0, 0), expect_far(1, 1, 0);
    begin_far(name_in_form(f, "Alltoallv"), "MPI_INT64_T");
    COLLECTIVE(f, Alltoallv, Ialltoallv, far_out, counts, far_places, MPI_INT64_T, far_in, counts, far_places, MPI_INT64_T, world);
    expect_far(0, 0, me), expect_far(1, 1, me);
}

/* A rank's block lies an extent after the one before. */
static void exchange_far_extents(enum form f)
{
    int64_t *out = far_out + far_places[0], *in = far_in + far_places[0];
    MPI_Datatype block, type;
    MPI_Type_contiguous(FAR_COUNT, MPI_INT64_T, &block), MPI_Type_create_resized(block, 0, (MPI_Aint)(far_places[1] - far_places[0]) * 8, &type);
    MPI_Type_commit(&type);
    begin_far(name_in_form(f, "Gather"), "resized");
    COLLECTIVE(f, Gather, Igather, out, FAR_COUNT, MPI_INT64_T, in, 1, type, 0, world);
    if (me == 0)
        expect_far(0, 0, 0), expect_far(1, 1, 0);
    begin_far(name_in_form(f, "Scatter"), "resized");
    COLLECTIVE(f, Scatter, Iscatter, out, 1, type, in, FAR_COUNT, MPI_INT64_T, 0, world), expect_far(0, 0, me);
    begin_far(name_in_form(f, "Allgather"), "resized");
    COLLECTIVE(f, Allgather, Iallgather, out, FAR_COUNT, MPI_INT64_T, in, 1, type, world), expect_far(0, 0, 0), expect_far(1, 1, 0);
    begin_far(name_in_form(f, "Alltoall"), "resized");
    COLLECTIVE(f, Alltoall, Ialltoall, out, 1, type, in, 1, type, world), expect_far(0, 0, me), expect_far(1, 1, me);
    MPI_Type_free(&type), MPI_Type_free(&block);
}

static void exchange_far_with_neighbours(enum form f)
{
    const int counts[] = {FAR_COUNT, FAR_COUNT}, both[] = {0, 1};
    const MPI_Aint places[] = {far_places[0], far_places[1]}, bytes[] = {8 * places[0], 8 * places[1]};
    const MPI_Datatype types[] = {MPI_INT64_T, MPI_INT64_T};
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(world, 2, both, counts, 2, both, counts, MPI_INFO_NULL, 0, &graph);
#define FAR_BLOCKS(name, block, ...) begin_far(name, "MPI_INT64_T"), __VA_ARGS__, expect_far(0, 0, block), expect_far(1, 1, block)
#define FAR_IN_FORM(block, name, iname, ...) FAR_BLOCKS(name_in_form(f, #name), block, COLLECTIVE(f, name, iname, __VA_ARGS__, graph))
    FAR_IN_FORM(0, Neighbor_allgatherv, Ineighbor_allgatherv, far_out + far_places[0], FAR_COUNT, *types, far_in, counts, far_places, *types);
    FAR_IN_FORM(me, Neighbor_alltoallv, Ineighbor_alltoallv, far_out, counts, far_places, *types, far_in, counts, far_places, *types);
    FAR_IN_FORM(me, Neighbor_alltoallw, Ineighbor_alltoallw, far_out, counts, bytes, types, far_in, counts, bytes, types);
#if MPI_VERSION >= 4
    /* In bytes, the displacements themselves pass 32 bits. */
    const MPI_Count sizes[] = {8 * FAR_COUNT, 8 * FAR_COUNT};
    const MPI_Datatype plain[] = {MPI_BYTE, MPI_BYTE};
#define FAR_WITH_COUNTS(block, name, iname, ...)                                                                       \
    FAR_BLOCKS(name_in_form(f, #name "_c"), block, f ? MPI_##iname##_c(__VA_ARGS__, world, &form_request) : MPI_##name##_c(__VA_ARGS__, world), finish_form(f))
    FAR_WITH_COUNTS(0, Allgatherv, Iallgatherv, far_out + far_places[0], *sizes, MPI_BYTE, far_in, sizes, bytes, MPI_BYTE);
    FAR_WITH_COUNTS(me, Alltoallv, Ialltoallv, far_out, sizes, bytes, MPI_BYTE, far_in, sizes, bytes, MPI_BYTE);
    FAR_WITH_COUNTS(me, Alltoallw, Ialltoallw, far_out, sizes, bytes, plain, far_in, sizes, bytes, plain);
#endif
    MPI_Comm_free(&graph);
}

MPI_Datatype far_type(enum constructor how, int *from)
{
    const int distance = far_places[1] - far_places[0], lengths[] = {FAR_COUNT, FAR_COUNT};
    const MPI_Aint step = (MPI_Aint)distance * 8, places[] = {(MPI_Aint)far_places[0] * 8, (MPI_Aint)far_places[1] * 8};
    MPI_Datatype type, block, types[] = {MPI_INT64_T, MPI_INT64_T};
    if (from)
        *from = how == VECTOR || how == HVECTOR || how == RESIZED ? far_places[0] : 0;
    MPI_Type_contiguous(FAR_COUNT, MPI_INT64_T, &block);
    how == VECTOR           ? MPI_Type_vector(2, FAR_COUNT, distance, MPI_INT64_T, &type)
    : how == HVECTOR        ? MPI_Type_create_hvector(2, FAR_COUNT, step, MPI_INT64_T, &type)
    : how == INDEXED        ? MPI_Type_indexed(2, lengths, far_places, MPI_INT64_T, &type)
    : how == HINDEXED       ? MPI_Type_create_hindexed(2, lengths, places, MPI_INT64_T, &type)
    : how == INDEXED_BLOCK  ? MPI_Type_create_indexed_block(2, FAR_COUNT, far_places, MPI_INT64_T, &type)
    : how == HINDEXED_BLOCK ? MPI_Type_create_hindexed_block(2, FAR_COUNT, places, MPI_INT64_T, &type)
    : how == STRUCT         ? MPI_Type_create_struct(2, lengths, places, types, &type)
                            : MPI_Type_create_resized(block, 0, step, &type);
    MPI_Type_commit(&type), MPI_Type_free(&block);
    return type;
}

#define FAR_OUT far_out + from, count, type
#define FAR_IN far_in + from, count, type
#define MOVE_FAR(call, source, ...) begin_far(call, constructor_names[how]), __VA_ARGS__, expect_far(0, source, 0), expect_far(1, source, 1)

static void send_far(enum constructor how)
{
    int from, count = how == RESIZED ? 2 : 1, end = 0, position = 0, room = 256 + MPI_BSEND_OVERHEAD;
    MPI_Datatype type = far_type(how, &from);
    MPI_Request send, receive;
    char packed[256], *attached = allocate(room);
    MOVE_FAR("MPI_Sendrecv", before, MPI_Sendrecv(FAR_OUT, after, 0, FAR_IN, before, 0, world, MPI_STATUS_IGNORE));
    MOVE_FAR("MPI_Pack", me, MPI_Pack(FAR_OUT, packed, sizeof packed, &end, world), MPI_Unpack(packed, end, &position, FAR_IN, world));
    MOVE_FAR("MPI_Recv", before, MPI_Isend(FAR_OUT, after, 0, world, &send), MPI_Recv(FAR_IN, before, 0, world, MPI_STATUS_IGNORE), await(&send, MPI_STATUS_IGNORE));
    for (enum mode mode = 0; mode < READY; mode++) {
        MPI_Buffer_attach(attached, room);
        MOVE_FAR(send_names[mode][BLOCKING], before, MPI_Irecv(FAR_IN, before, 0, world, &receive), send_in_mode(mode, BLOCKING, FAR_OUT, 0, &send), await(&receive, MPI_STATUS_IGNORE));
        MPI_Buffer_detach(&attached, &room);
    }
    for (enum form form = 0; form < PERSISTENT; form++) {
        begin_far(name_in_form(form, "Bcast"), constructor_names[how]), COLLECTIVE(form, Bcast, Ibcast, (me ? far_in : far_out) + from, count, type, 0, world);
        if (me)
            expect_far(0, 0, 0), expect_far(1, 0, 1);
    }
    MPI_Type_free(&type), free(attached);
}

static void reach_far(void)
{
    for (enum form form = 0; form < PERSISTENT; form++)
        exchange_far(form), exchange_far_extents(form), exchange_far_with_neighbours(form);
    for (enum constructor how = VECTOR; how <= RESIZED; how++)
        send_far(how);
}

/* The window is near, and holds the two blocks side by side. */
static void transfer_from_far(void)
{
    struct window w = open_window(CREATED, 64, 1);
    for (enum constructor how = VECTOR; how <= RESIZED; how++) {
        int from, count = how == RESIZED ? 2 : 1;
        MPI_Datatype type = far_type(how, &from);
#define NEAR w.next, 0, 2 * FAR_COUNT, MPI_INT64_T
#define AND_BACK(...) begin_epoch(&w, LOCK), __VA_ARGS__, MPI_Win_flush(w.next, w.handle), MPI_Get(FAR_IN, NEAR, w.handle), end_epoch(&w, LOCK)
#define FORGET() begin_own(&w), memset(w.base, BLANK, w.bytes), end_own(&w)
        FORGET(), MOVE_FAR("MPI_Put", me, AND_BACK(MPI_Put(FAR_OUT, NEAR, w.handle))), MPI_Barrier(w.comm);
        if (how != STRUCT)
            FORGET(), MOVE_FAR("MPI_Accumulate", me, AND_BACK(MPI_Accumulate(FAR_OUT, NEAR, MPI_SUM, w.handle))), MPI_Barrier(w.comm);
        MPI_Type_free(&type);
    }
    close_window(&w);
}

static void (*far_check)(void);

static void map_and_check(void)
{
    int mapped = (far_out = map_far()) != MAP_FAILED && (far_in = map_far()) != MAP_FAILED;
    MPI_Allreduce(MPI_IN_PLACE, &mapped, 1, MPI_INT, MPI_MIN, world);
    if (mapped)
        far_check(), munmap(far_out, far_bytes()), munmap(far_in, far_bytes());
    else
        skip("a process cannot reserve 8 GiB of addresses; see ulimit -v");
}

void with_far_memory(void (*check)(void)) { sizeof(void *) > 4 ? far_check = check, on_a_pair(map_and_check) : skip("addresses have 32 bits"); }

PART(buffers, far) { with_far_memory(reach_far); }
PART(windows, far_origin) { with_far_memory(transfer_from_far); }
