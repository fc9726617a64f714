/* The empty, the single and the exactly full, for which stacks have short cuts. */
#include "conformance.h"

static void use_empty_group(void)
{
    MPI_Group all, none;
    MPI_Comm comm;
    int answer = -1;
    AT("MPI_Group_incl");
    MPI_Comm_group(world, &all), MPI_Group_incl(all, 0, &answer, &none);
    MPI_Group_compare(none, MPI_GROUP_EMPTY, &answer), expect("the answer for no members and MPI_GROUP_EMPTY", answer, MPI_IDENT);
    MPI_Group_rank(none, &answer), expect("the rank", answer, MPI_UNDEFINED);
    at("MPI_Comm_create", "with a group for each rank");
    MPI_Group_free(&none), MPI_Group_incl(all, me != 0, &me, &none), MPI_Comm_create(world, none, &comm);
    if (expect("whether it gives MPI_COMM_NULL", comm == MPI_COMM_NULL, me == 0) && me != 0)
        MPI_Comm_size(comm, &answer), expect("the size", answer, 1), MPI_Comm_free(&comm);
    MPI_Group_free(&none), MPI_Group_free(&all);
}

static void use_small_grids(void)
{
    int sizes[3] = {0, 0, 0}, periodic[3] = {0, 0, 1}, kept[3] = {0, 0, 0}, place[3], answer = -1, rank;
    MPI_Comm grid, point;
    at("MPI_Dims_create", "of 1");
    MPI_Dims_create(1, 3, sizes), expect("the dimensions, as digits", 100 * sizes[0] + 10 * sizes[1] + sizes[2], 111);
    at("MPI_Dims_create", "of 24, with 2 given in the middle");
    sizes[0] = sizes[2] = 0, sizes[1] = 2, MPI_Dims_create(24, 3, sizes), expect("the dimensions, as digits", 100 * sizes[0] + 10 * sizes[1] + sizes[2], 423);
    at("MPI_Cart_create", "that may reorder");
    sizes[0] = sizes[2] = 1, sizes[1] = ranks;
    MPI_Cart_map(world, 3, sizes, periodic, &answer), expect("whether MPI_Cart_map gives a rank", answer >= 0 && answer < ranks, 1);
    MPI_Cart_create(world, 3, sizes, periodic, 1, &grid), MPI_Comm_rank(grid, &rank), MPI_Cart_coords(grid, rank, 3, place);
    expect("the coordinates, as digits", 100 * place[0] + 10 * place[1] + place[2], 10 * rank);
    at("MPI_Cart_shift", "in a ring of one");
    MPI_Cart_shift(grid, 2, -1, &place[0], &place[1]), expect("the source", place[0], rank), expect("the destination", place[1], rank);
    at("MPI_Cart_sub", "that keeps no dimension");
    MPI_Cart_sub(grid, kept, &point);
    if (point != MPI_COMM_NULL)
        MPI_Cartdim_get(point, &answer), expect("the number of dimensions", answer, 0), MPI_Comm_free(&point);
    MPI_Comm_free(&grid);
}

/* Rank 0 hears from all and tells none, so no rank has as many sources as destinations. */
static void use_star(void)
{
    int others[MAX_RANKS], got[MAX_RANKS] = {0}, first = 0, in = me ? 0 : ranks - 1, out = me != 0, weighted = 1, value = 100 + me;
    MPI_Comm star;
    for (int i = 0; i < ranks - 1; i++)
        others[i] = ranks - 1 - i;
    at("MPI_Dist_graph_create_adjacent", "of a star without weights");
    MPI_Dist_graph_create_adjacent(world, in, others, MPI_UNWEIGHTED, out, &first, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &star);
    MPI_Dist_graph_neighbors_count(star, &in, &out, &weighted);
    expect("the degrees and whether it is weighted, as digits", 100 * in + 10 * out + !!weighted, me ? 10 : 100 * (ranks - 1));
    for (enum form f = 0; f < 2 * PERSISTENT; f++) {
        enum form form = (enum form)(f % PERSISTENT);
        at(name_in_form(form, f < PERSISTENT ? "Neighbor_allgather" : "Neighbor_alltoall"), "on a star");
        value += 100;
        if (f < PERSISTENT)
            COLLECTIVE(form, Neighbor_allgather, Ineighbor_allgather, &value, 1, MPI_INT, got, 1, MPI_INT, star);
        else
            COLLECTIVE(form, Neighbor_alltoall, Ineighbor_alltoall, &value, 1, MPI_INT, got, 1, MPI_INT, star);
        for (int i = 0; i < ranks; i++)
            expect("a block", got[i], me || i == ranks - 1 ? 0 : value + others[i]);
    }
    MPI_Comm_free(&star);
}

static int deleted_values;
static int add_deleted_value(MPI_Comm comm, int key, void *value, void *state) { return (void)comm, (void)key, (void)state, deleted_values += (int)(intptr_t)value, MPI_SUCCESS; }

/* A key outlives its freeing while an attribute has it, and a stack's table of keys grows in blocks. */
PART(communicators, many_keys)
{
    enum { KEYS = 70 };
    int keys[KEYS], found;
    void *got;
    MPI_Comm comm, copy;
    at("MPI_Comm_get_attr", "with %d keys", KEYS);
    deleted_values = 0, MPI_Comm_dup(MPI_COMM_SELF, &comm);
    for (intptr_t i = 0; i < KEYS; i++)
        MPI_Comm_create_keyval(i % 2 ? MPI_COMM_DUP_FN : MPI_COMM_NULL_COPY_FN, add_deleted_value, &keys[i], NULL), MPI_Comm_set_attr(comm, keys[i], (void *)-i);
    MPI_Comm_dup(comm, &copy);
    for (intptr_t i = 0; i < KEYS; i++)
        MPI_Comm_get_attr(copy, keys[i], &got, &found), expect("what a copy has", found ? (intptr_t)got : 1, i % 2 ? -i : 1);
    at("MPI_Comm_set_attr", "over an earlier value");
    MPI_Comm_set_attr(copy, keys[3], NULL), expect("the value that was deleted", deleted_values, -3);
    at("MPI_Comm_free", "after its attributes' keys were freed");
    for (int i = 0; i < KEYS; i++)
        MPI_Comm_free_keyval(&keys[i]);
    MPI_Comm_free(&copy), MPI_Comm_free(&comm), expect("the sum of the deleted values", -deleted_values, KEYS * (KEYS - 1) / 2 + KEYS * KEYS / 4);
}

static void give_longest_names(void)
{
    char name[MPI_MAX_OBJECT_NAME] = "", *got = new_buffer(MPI_MAX_OBJECT_NAME, 0);
    MPI_Datatype type;
    int length = 0;
    memset(name, 'n', MPI_MAX_OBJECT_NAME - 1);
    at("MPI_Comm_get_name", "of the longest name");
    MPI_Comm_set_name(world, name), MPI_Comm_get_name(world, got, &length), expect_text(got, length, name);
    at("MPI_Type_get_name", "of the longest name");
    MPI_Type_contiguous(2, MPI_INT, &type), MPI_Type_set_name(type, name), MPI_Type_get_name(type, got, &length), expect_text(got, length, name);
    MPI_Type_free(&type), free_buffer(got);
}

static int finalized_values;

static int delete_at_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    int finalized = 1, rank = -1;
    (void)key, (void)state;
    MPI_Finalized(&finalized), MPI_Comm_rank(comm, &rank);
    finalized_values = 10 * finalized_values + (finalized || rank ? 9 : (int)(intptr_t)value);
    return MPI_SUCCESS;
}

static void expect_finalized(void)
{
    int finalized = 0;
    if (MPI_Finalized(&finalized), finalized && finalized_values != 21)
        fail("corrupt", "MPI_Finalize has not deleted MPI_COMM_SELF's attributes first, and in reverse order");
}

/* Libraries clean up this way. */
static void await_finalize(void)
{
    for (intptr_t value = 1; value <= 2; value++) {
        int key;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_at_finalize, &key, NULL), MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)value);
        MPI_Comm_free_keyval(&key);
    }
    atexit(expect_finalized);
}

PART(communicators, corners)
{
    use_empty_group();
    use_small_grids();
    use_star();
    give_longest_names();
    await_finalize();
}

PART(typemaps, empty)
{
    const int zero = 0, five = 5;
    const MPI_Aint far = 40;
    const MPI_Datatype whole = MPI_INT;
    for (enum constructor how = CONTIGUOUS; how <= STRUCT; how++) {
        MPI_Datatype type;
        MPI_Aint lower = -1, extent = -1;
        int size = -1;
        with(constructor_names[how], NULL);
        at("MPI_Type_get_extent", "of no blocks");
        how == CONTIGUOUS       ? MPI_Type_contiguous(0, MPI_INT, &type)
        : how == VECTOR         ? MPI_Type_vector(0, 2, 3, MPI_INT, &type)
        : how == HVECTOR        ? MPI_Type_create_hvector(0, 2, far, MPI_INT, &type)
        : how == INDEXED        ? MPI_Type_indexed(0, &zero, &five, MPI_INT, &type)
        : how == HINDEXED       ? MPI_Type_create_hindexed(0, &zero, &far, MPI_INT, &type)
        : how == INDEXED_BLOCK  ? MPI_Type_create_indexed_block(0, 1, &five, MPI_INT, &type)
        : how == HINDEXED_BLOCK ? MPI_Type_create_hindexed_block(0, 1, &far, MPI_INT, &type)
                                : MPI_Type_create_struct(0, &zero, &far, &whole, &type);
        MPI_Type_commit(&type), MPI_Type_size(type, &size), MPI_Type_get_extent(type, &lower, &extent);
        expect("the size", size, 0), expect("the lower bound", lower, 0), expect("the extent", extent, 0);
        at("MPI_Type_get_true_extent", "of no blocks"), MPI_Type_get_true_extent(type, &lower, &extent), expect("the true extent", extent, 0);
        MPI_Type_free(&type);
    }
    MPI_Datatype type;
    MPI_Aint lower = -1, extent = -1;
    with("indexed", NULL), at("MPI_Type_get_extent", "of blocks that are all empty"), MPI_Type_indexed(2, (int[]){0, 0}, (int[]){0, 0}, MPI_INT, &type);
    MPI_Type_get_extent(type, &lower, &extent), expect("the lower bound", lower, 0), expect("the extent", extent, 0), MPI_Type_free(&type);
}

/* Apart, as it crashes some stacks. */
PART(typemaps, empty_packing)
{
    int data = 7, end = 0, position = 0;
    char packed[64];
    MPI_Datatype type;
    with("contiguous", NULL), MPI_Type_contiguous(0, MPI_INT, &type), MPI_Type_commit(&type);
    at("MPI_Pack", "of no data"), MPI_Pack(&data, 3, type, packed, sizeof packed, &end, world);
    at("MPI_Unpack", "of no data"), MPI_Unpack(packed, sizeof packed, &position, &data, 3, type, world);
    expect("the position", position, end), expect("the buffer", data, 7), MPI_Type_free(&type);
}

/* Apart, as it crashes some stacks. */
PART(typemaps, spare_room)
{
    int integers[8];
    MPI_Aint addresses[8];
    MPI_Datatype type, types[8];
    with("vector", NULL);
    at("MPI_Type_get_contents", "with more room than it needs");
    memset(types, 0x5a, sizeof types), MPI_Type_vector(3, 1, 2, MPI_INT, &type);
    MPI_Type_get_contents(type, COUNT(integers), COUNT(addresses), COUNT(types), integers, addresses, types);
    expect("the stride", integers[2], 2), expect("whether the inner type is MPI_INT", types[0] == MPI_INT, 1);
    MPI_Type_free(&type);
}

/* The standard says how much room is enough, and that it is free again once the messages have gone. */
static void fill_attached_buffer(int count)
{
    enum { MESSAGES = 3 };
    int room = 0;
    double *in = new_buffer(count * sizeof *in, 0);
    MPI_Pack_size(count, MPI_DOUBLE, world, &room), room = MESSAGES * (room + MPI_BSEND_OVERHEAD);
    void *attached = new_buffer(room, 0);
    with("MPI_DOUBLE", NULL);
    at("MPI_Bsend", "%d times %d elements, with just enough room", MESSAGES, count);
    for (int round = 0; round < 2; round++) {
        MPI_Buffer_attach(attached, room);
        for (int i = 0; i < MESSAGES; i++)
            MPI_Bsend(pattern(round + i), count, MPI_DOUBLE, after, i, world);
        for (int i = 0; i < MESSAGES; i++)
            MPI_Recv(in, count, MPI_DOUBLE, before, i, world, MPI_STATUS_IGNORE), expect_bytes("a message", in, pattern(round + i), count * sizeof *in);
        MPI_Buffer_detach(&attached, &room), memset(attached, BLANK, room);
    }
    free_buffer(attached), free_buffer(in);
}

static void complete_nothing(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    int answer = 0, index = 0;
    with(NULL, NULL);
    at("MPI_Testany", "of no requests");
    MPI_Waitall(0, &request, MPI_STATUSES_IGNORE), MPI_Testany(0, &request, &index, &answer, &status);
    expect("the flag", answer != 0, 1), expect("the index", index, MPI_UNDEFINED);
    at("MPI_Request_get_status", "of a null request");
    answer = 0, MPI_Request_get_status(request, &answer, &status), expect("the flag", answer != 0, 1), expect_status(&status, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_INT, 0);
    at("MPI_Probe", "from MPI_PROC_NULL");
    MPI_Probe(MPI_PROC_NULL, 1, world, &status), expect_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0);
    at("MPI_Send_init", "to MPI_PROC_NULL");
    MPI_Send_init(&answer, 1, MPI_INT, MPI_PROC_NULL, 1, world, &request);
    for (int round = 0; round < 2; round++)
        MPI_Start(&request), await(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    at("MPI_Recv_init", "from MPI_PROC_NULL"), MPI_Recv_init(&answer, 1, MPI_INT, MPI_PROC_NULL, 1, world, &request);
    MPI_Start(&request), MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Request_free(&request);
    for (int sends = 0; sends < 2; sends++) {
        at(sends ? "MPI_Send_init" : "MPI_Recv_init", "and waiting for it before any start");
        sends ? MPI_Send_init(&answer, 1, MPI_INT, after, 1, world, &request) : MPI_Recv_init(&answer, 1, MPI_INT, before, 1, world, &request);
        MPI_Wait(&request, &status), expect_status(&status, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_INT, 0);
        MPI_Waitall(1, &request, &status), MPI_Waitsome(1, &request, &answer, &index, &status), expect("MPI_Waitsome's count", answer, MPI_UNDEFINED);
        MPI_Request_free(&request);
    }
    at("MPI_Sendrecv_replace", "from MPI_PROC_NULL");
    answer = 7, MPI_Sendrecv_replace(&answer, 1, MPI_INT, MPI_PROC_NULL, 1, MPI_PROC_NULL, 1, world, &status), expect("the buffer", answer, 7);
}

/* A message to the rank itself has a path of its own. */
static void send_to_self(void)
{
    enum { SIZE = 70001 };
    unsigned char *in = new_buffer(SIZE, 0);
    with("MPI_BYTE", NULL);
    for (int turn = 0; turn < 8; turn++) {
        MPI_Comm comm = turn & 1 ? world : MPI_COMM_SELF;
        MPI_Request request;
        MPI_Status status;
        int self = turn & 1 ? me : 0, size = turn & 2 ? SIZE : 9;
        at(turn & 4 ? "MPI_Ssend" : "MPI_Issend", "%d bytes to the rank itself", size);
        if (turn & 4) {
            MPI_Irecv(in, SIZE, MPI_BYTE, self, turn, comm, &request), MPI_Ssend(pattern(turn), size, MPI_BYTE, self, turn, comm), await(&request, &status);
        } else {
            MPI_Issend(pattern(turn), size, MPI_BYTE, self, turn, comm, &request);
            for (int found = 0; !found; give_way())
                MPI_Iprobe(self, turn, comm, &found, &status);
            expect_status(&status, self, turn, MPI_BYTE, size);
            MPI_Probe(MPI_ANY_SOURCE, turn, comm, &status), expect_status(&status, self, turn, MPI_BYTE, size);
            MPI_Recv(in, SIZE, MPI_BYTE, MPI_ANY_SOURCE, turn, comm, &status), await(&request, MPI_STATUS_IGNORE);
        }
        expect_status(&status, self, turn, MPI_BYTE, size), expect_bytes("the message", in, pattern(turn), size);
        MPI_Message message;
        at("MPI_Improbe", "of %d bytes from the rank itself", size), MPI_Isend(pattern(turn + 1), size, MPI_BYTE, self, turn, comm, &request);
        for (int found = 0; !found; give_way())
            MPI_Improbe(self, turn, comm, &found, &message, &status);
        MPI_Mrecv(in, SIZE, MPI_BYTE, &message, &status), await(&request, MPI_STATUS_IGNORE), expect_bytes("the message", in, pattern(turn + 1), size);
    }
    free_buffer(in);
}

static void send_in_corners(void)
{
    fill_attached_buffer(1), fill_attached_buffer(9001);
    complete_nothing();
    MPI_Barrier(world), send_to_self();
}

PART(messages, corners) { on_a_pair(send_in_corners); }
