/* Groups, communicators, topologies, and what is cached on them. */
#include "conformance.h"

static void expect_members(const char *call, MPI_Group group, MPI_Group all, int count, const int *want)
{
    int size = -1, rank = -1, own = MPI_UNDEFINED, places[MAX_RANKS], members[MAX_RANKS];
    AT(call);
    MPI_Group_size(group, &size), MPI_Group_rank(group, &rank);
    if (!expect("the group's size", size, count) || !count)
        return;
    for (int i = 0; i < count; i++)
        places[i] = i, own = want[i] == me ? i : own;
    MPI_Group_translate_ranks(group, count, places, all, members);
    for (int i = 0; i < count; i++)
        expect("a member", members[i], want[i]);
    expect("the rank", rank, own);
}

PART(communicators, groups)
{
    int down[MAX_RANKS], every_other[MAX_RANKS], rest[MAX_RANKS], joined[MAX_RANKS], others = 0, left = 0, answer;
    int range[1][3] = {{ranks - 1, 0, -2}}, asked[2] = {MPI_PROC_NULL, ranks - 2}, translated[2];
    MPI_Group all, reversed, some, made;
    for (int i = 0; i < ranks; i++) {
        down[i] = ranks - 1 - i;
        if (i % 2 == 0)
            joined[others] = every_other[others] = down[i], others++;
        if ((ranks - 1 - i) % 2)
            rest[left++] = i;
    }
    memcpy(joined + others, rest, left * sizeof *rest);
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, ranks, down, &reversed), expect_members("MPI_Group_incl", reversed, all, ranks, down);
    MPI_Group_range_incl(all, 1, range, &some), expect_members("MPI_Group_range_incl", some, all, others, every_other);
#define EXPECT_MADE(call, count, want, ...) call(__VA_ARGS__, &made), expect_members(#call, made, all, count, want), MPI_Group_free(&made)
    EXPECT_MADE(MPI_Group_excl, left, rest, all, others, every_other);
    EXPECT_MADE(MPI_Group_range_excl, left, rest, all, 1, range);
    EXPECT_MADE(MPI_Group_difference, left, rest, all, some);
    EXPECT_MADE(MPI_Group_intersection, others, every_other, reversed, some);
    EXPECT_MADE(MPI_Group_union, ranks, joined, some, all);
    AT("MPI_Group_translate_ranks");
    MPI_Group_translate_ranks(all, 2, asked, some, translated);
    expect("MPI_PROC_NULL", translated[0], MPI_PROC_NULL), expect("a rank that is no member", translated[1], MPI_UNDEFINED);
    AT("MPI_Group_compare");
    MPI_Group_compare(all, all, &answer), expect("the answer for one group", answer, MPI_IDENT);
    MPI_Group_compare(all, reversed, &answer), expect("the answer for another order", answer, MPI_SIMILAR);
    MPI_Group_compare(all, some, &answer), expect("the answer for other members", answer, MPI_UNEQUAL);
    MPI_Group_free(&all), MPI_Group_free(&reversed), MPI_Group_free(&some);
}

/* Checks who is in a communicator by asking them, and frees it. count is 0 on a rank that gets none. */
static void expect_communicator(MPI_Comm *comm, int count, const int *want)
{
    int size, rank, members[MAX_RANKS];
    if (!expect("whether it gives MPI_COMM_NULL", *comm == MPI_COMM_NULL, !count) || !count)
        return;
    MPI_Comm_size(*comm, &size), MPI_Comm_rank(*comm, &rank);
    MPI_Allgather(&me, 1, MPI_INT, members, 1, MPI_INT, *comm);
    for (int i = 0; expect("the size", size, count) && i < count; i++)
        if (expect("a member", members[i], want[i]) && want[i] == me)
            expect("the rank", rank, i);
    MPI_Comm_free(comm);
}

static void split_by(const int *colours, const int *keys)
{
    int want[MAX_RANKS], count = 0;
    MPI_Comm comm;
    for (int rank = 0; rank < ranks && colours[me] != MPI_UNDEFINED; rank++) {
        int place = count;
        if (colours[rank] != colours[me])
            continue;
        for (count++; place > 0 && keys[want[place - 1]] > keys[rank]; place--)
            want[place] = want[place - 1];
        want[place] = rank;
    }
    at("MPI_Comm_split", "with the colour %d and the key %d", colours[me], keys[me]);
    MPI_Comm_split(world, colours[me], keys[me], &comm);
    expect_communicator(&comm, count, want);
}

/* Splitting reverses both groups, and creating keeps the first rank of each. */
static void divide_two_groups(MPI_Comm inter, int upper)
{
    int lower_size = ranks / 2, peers = upper ? lower_size : ranks - lower_size, first = 0, want[MAX_RANKS], got[MAX_RANKS], rank;
    MPI_Group all, remote, local, leader;
    MPI_Comm made;
    for (int i = 0; i < peers; i++)
        want[i] = (upper ? 0 : lower_size) + i;
    MPI_Comm_group(world, &all), MPI_Comm_remote_group(inter, &remote), expect_members("MPI_Comm_remote_group", remote, all, peers, want);
    at("MPI_Comm_split", "of an intercommunicator");
    MPI_Comm_split(inter, 7, -me, &made), MPI_Allgather(&me, 1, MPI_INT, got, 1, MPI_INT, made), MPI_Comm_free(&made);
    for (int i = 0; i < peers; i++)
        expect("a member of the other group", got[i], want[peers - 1 - i]);
    at("MPI_Comm_split", "of an intercommunicator, with a colour that one group alone has");
    MPI_Comm_split(inter, me == ranks - 1, 0, &made);
    if (expect("whether it gives MPI_COMM_NULL", made == MPI_COMM_NULL, me == ranks - 1 || ranks == 2) && made != MPI_COMM_NULL)
        MPI_Comm_remote_size(made, &rank), expect("the remote size", rank, peers - !upper), MPI_Comm_free(&made);
    at("MPI_Comm_dup", "of an intercommunicator");
    MPI_Comm_dup(inter, &made), MPI_Comm_compare(inter, made, &rank), expect("MPI_Comm_compare", rank, MPI_CONGRUENT), MPI_Comm_free(&made);
    at("MPI_Comm_create", "of an intercommunicator");
    MPI_Comm_rank(inter, &rank), MPI_Comm_group(inter, &local), MPI_Group_incl(local, 1, &first, &leader), MPI_Comm_create(inter, leader, &made);
    if (expect("whether it gives MPI_COMM_NULL", made == MPI_COMM_NULL, rank != 0) && rank == 0)
        MPI_Allgather(&me, 1, MPI_INT, got, 1, MPI_INT, made), expect("the other leader", got[0], want[0]), MPI_Comm_free(&made);
    MPI_Group_free(&all), MPI_Group_free(&remote), MPI_Group_free(&local), MPI_Group_free(&leader);
}

static void join_two_groups(void)
{
    int upper = me >= ranks / 2, lower_size = ranks / 2, want[MAX_RANKS], answer, got = -1;
    MPI_Comm group, inter, merged;
    MPI_Status status;
    AT("MPI_Intercomm_create");
    MPI_Comm_split(world, upper, 0, &group);
    MPI_Intercomm_create(group, 0, world, upper ? 0 : lower_size, 77, &inter);
    MPI_Comm_test_inter(inter, &answer), expect("whether it is an intercommunicator", answer != 0, 1);
    MPI_Comm_remote_size(inter, &answer), expect("the remote size", answer, upper ? lower_size : ranks - lower_size);
    if (me == lower_size - 1 || me == ranks - 1) {
        at("MPI_Sendrecv", "between two groups");
        MPI_Sendrecv(&me, 1, MPI_INT, answer - 1, 1, &got, 1, MPI_INT, MPI_ANY_SOURCE, 1, inter, &status);
        expect_status(&status, answer - 1, 1, MPI_INT, 1), expect("the message", got, upper ? lower_size - 1 : ranks - 1);
    }
    for (int upper_first = 0; upper_first < 2; upper_first++) {
        at("MPI_Intercomm_merge", "with the %s group high", upper_first ? "first" : "second");
        MPI_Intercomm_merge(inter, upper != upper_first, &merged);
        for (int i = 0; i < ranks; i++)
            want[i] = (i + upper_first * lower_size) % ranks;
        expect_communicator(&merged, ranks, want);
    }
    divide_two_groups(inter, upper);
    MPI_Comm_free(&inter), MPI_Comm_free(&group);
}

/* Each has a context of its own, past the first words of a mask of contexts. */
static void keep_contexts_apart(void)
{
    enum { COPIES = 70 };
    MPI_Comm copies[COPIES];
    MPI_Request requests[COPIES];
    int numbers[COPIES], got;
    for (int i = 0; i < COPIES; i++) {
        at(i % 8 ? "MPI_Comm_dup" : "MPI_Comm_idup", "number %d", i);
        i % 8 ? MPI_Comm_dup(world, &copies[i]) : (MPI_Comm_idup(world, &copies[i], &requests[i]), await(&requests[i], MPI_STATUS_IGNORE), 0);
    }
    for (int i = 0; i < COPIES; i++)
        numbers[i] = i, MPI_Isend(&numbers[i], 1, MPI_INT, after, 0, copies[i], &requests[i]);
    for (int i = COPIES - 1; i >= 0; i--) {
        at("MPI_Recv", "on copy %d of a communicator", i);
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copies[i], MPI_STATUS_IGNORE);
        expect("the copy that the message was sent on", got, i);
    }
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    AT("MPI_Comm_compare");
    MPI_Comm_compare(world, world, &got), expect("the answer for one communicator", got, MPI_IDENT);
    MPI_Comm_compare(world, copies[1], &got), expect("the answer for a copy", got, MPI_CONGRUENT);
    MPI_Comm_compare(world, MPI_COMM_SELF, &got), expect("the answer for other members", got, MPI_UNEQUAL);
    for (int i = 0; i < COPIES; i++)
        MPI_Comm_free(&copies[i]);
}

PART(communicators, creation)
{
    const int colours[][MAX_RANKS] = {{0}, {0, 1, 0, 1, 0, 1, 0, 1}, {INT_MAX, MPI_UNDEFINED, INT_MAX, 65536, 0, 256, 0, 65536}, {256, 0, 65536, 0, 256}};
    const int keys[][MAX_RANKS] = {{0}, {INT_MAX, INT_MIN, -1, 0, INT_MAX - 1, 1, 1, -1}, {65536, 256, 1, -256, 256, 0, 3, 2}};
    int down[MAX_RANKS], answer, on_host, rank;
    MPI_Group all, some;
    MPI_Comm comm;
    for (int i = 0; i < COUNT(colours) * COUNT(keys); i++)
        split_by(colours[i / COUNT(keys)], keys[i % COUNT(keys)]);
    for (int turn = 0; turn < 12; turn++) { /* Ties among keys that are out of order. */
        int few[MAX_RANKS];
        for (int i = 0; i < ranks; i++)
            few[i] = turn < 2 ? (i == ranks - 1 - turn ? 0 : 1) : random_of(turn * MAX_RANKS + i) % 3;
        split_by(colours[0], few);
    }
    for (int i = 0; i < ranks; i++)
        down[i] = ranks - 1 - i;
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, ranks - 1, down, &some);
    AT("MPI_Comm_create");
    MPI_Comm_create(world, some, &comm);
    expect_communicator(&comm, me ? ranks - 1 : 0, down);
    AT("MPI_Comm_create_group");
    if (me)
        MPI_Comm_create_group(world, some, 5, &comm), expect_communicator(&comm, ranks - 1, down);
    MPI_Group_free(&some), MPI_Group_free(&all);
    AT("MPI_Comm_compare");
    MPI_Comm_split(world, 0, -me, &comm);
    MPI_Comm_compare(world, comm, &answer), expect("the answer for another order", answer, MPI_SIMILAR);
    MPI_Comm_free(&comm);
    /* Another transport may treat every rank as remote. */
    AT("MPI_Comm_split_type");
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, -me, MPI_INFO_NULL, &comm);
    MPI_Comm_size(comm, &on_host), MPI_Comm_rank(comm, &rank);
    if (job.shares_memory)
        expect("the size", on_host, job.ranks_per_host);
    MPI_Allreduce(&me, &answer, 1, MPI_INT, MPI_MAX, comm);
    expect("whether the rank with the least key is first", rank == 0, answer == me);
    MPI_Comm_free(&comm);
    at("MPI_Comm_split_type", "with MPI_UNDEFINED");
    MPI_Comm_split_type(world, MPI_UNDEFINED, 0, MPI_INFO_NULL, &comm), expect_communicator(&comm, 0, NULL);
    at("MPI_Comm_split_type", "with MPI_UNDEFINED on rank 0"), MPI_Comm_split_type(world, me ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, 0, MPI_INFO_NULL, &comm);
    if (expect("whether it gives MPI_COMM_NULL", comm == MPI_COMM_NULL, me == 0) && me)
        MPI_Comm_free(&comm);
    join_two_groups();
    keep_contexts_apart();
}

static void use_grid(void)
{
    int columns = ranks / 2, sizes[2] = {2, columns}, periodic[2] = {0, 1}, kept[2] = {0, 1}, want[MAX_RANKS];
    int row = me / columns, column = me % columns, place[2], got_sizes[2], got_periodic[2], source, target;
    MPI_Comm grid, line;
    AT("MPI_Cart_create");
    MPI_Cart_create(world, 2, sizes, periodic, 0, &grid);
    if (!expect("whether it gives MPI_COMM_NULL", grid == MPI_COMM_NULL, row > 1) || row > 1)
        return;
    MPI_Topo_test(grid, &source), expect("the topology", source, MPI_CART);
    AT("MPI_Cart_get");
    MPI_Cartdim_get(grid, &source), expect("the number of dimensions", source, 2);
    MPI_Cart_get(grid, 2, got_sizes, got_periodic, place);
    expect("the columns", got_sizes[1], columns), expect("the periods", 2 * !!got_periodic[0] + !!got_periodic[1], 1);
    expect("the row", place[0], row), expect("the column", place[1], column);
    AT("MPI_Cart_coords");
    MPI_Cart_coords(grid, me, 2, place);
    expect("the row", place[0], row), expect("the column", place[1], column);
    for (int step = -7; step <= 7; step++) {
        int there = row * columns + (column + step + 8 * columns) % columns, back = row * columns + (column - step + 8 * columns) % columns;
        at("MPI_Cart_rank", "%d columns on", step);
        place[0] = row, place[1] = column + step;
        MPI_Cart_rank(grid, place, &target), expect("the rank", target, there);
        at("MPI_Cart_shift", "by %d", step);
        MPI_Cart_shift(grid, 1, step, &source, &target);
        expect("the source", source, back), expect("the destination", target, there);
        MPI_Cart_shift(grid, 0, step, &source, &target);
        expect("the destination across the edge", target, row + step == 0 || row + step == 1 ? me + step * columns : MPI_PROC_NULL);
    }
    at("MPI_Cart_sub", "of a copy");
    MPI_Comm copy;
    MPI_Comm_dup(grid, &copy), MPI_Cart_sub(copy, (int[]){1, 0}, &line), MPI_Comm_free(&copy);
    expect_communicator(&line, 2, (int[]){column, columns + column});
    AT("MPI_Cart_sub");
    MPI_Cart_sub(grid, kept, &line);
    for (int i = 0; i < columns; i++)
        want[i] = row * columns + i;
    expect_communicator(&line, columns, want);
    MPI_Comm_free(&grid);
}

static void use_graphs(void)
{
    int ends[MAX_RANKS], edges[2 * MAX_RANKS], got[2], weights[2], one = 1, weight = 100 + me, in, out, weighted;
    int got_ends[MAX_RANKS], got_edges[2 * MAX_RANKS];
    MPI_Comm graph;
    for (int i = 0; i < ranks; i++)
        ends[i] = 2 * i + 2, edges[2 * i] = (i + 1) % ranks, edges[2 * i + 1] = (i + ranks - 1) % ranks;
    AT("MPI_Graph_neighbors");
    MPI_Graph_create(world, ranks, ends, edges, 0, &graph);
    MPI_Graph_neighbors_count(graph, me, &out), expect("their number", out, 2);
    MPI_Graph_neighbors(graph, me, 2, got), expect("the first", got[0], after), expect("the second", got[1], before);
    AT("MPI_Graph_get");
    MPI_Graphdims_get(graph, &in, &out), expect("the nodes", in, ranks), expect("the edges", out, 2 * ranks);
    MPI_Graph_get(graph, ranks, 2 * ranks, got_ends, got_edges);
    expect_bytes("the index", got_ends, ends, ranks * sizeof *ends), expect_bytes("the edges", got_edges, edges, 2 * ranks * sizeof *edges);
    MPI_Comm_free(&graph);
    AT("MPI_Dist_graph_create");
    MPI_Dist_graph_create(world, 1, &me, &one, &after, &weight, MPI_INFO_NULL, 0, &graph);
    AT("MPI_Dist_graph_neighbors");
    MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
    expect("the degrees and whether it is weighted, as digits", 100 * in + 10 * out + !!weighted, 111);
    MPI_Dist_graph_neighbors(graph, 1, &got[0], &weights[0], 1, &got[1], &weights[1]);
    expect("the source", got[0], before), expect("its weight", weights[0], 100 + before);
    expect("the destination", got[1], after), expect("its weight", weights[1], weight);
    at("MPI_Dist_graph_neighbors", "without its weights"), MPI_Dist_graph_neighbors(graph, 1, &got[1], MPI_UNWEIGHTED, 1, &got[0], MPI_UNWEIGHTED);
    expect("the source", got[1], before), MPI_Comm_free(&graph);
}

PART(communicators, topologies)
{
    /* Only those whose best shape is beyond dispute. */
    static const int shapes[][4] = {{6, 3, 2, 1}, {7, 7, 1, 1}, {8, 2, 2, 2}, {27, 3, 3, 3}, {60, 5, 4, 3}, {1 << 30, 1024, 1024, 1024}, {65537, 65537, 1, 1}};
    for (int i = 0; i < COUNT(shapes); i++) {
        int sizes[3] = {0, 0, i % 2 ? shapes[i][3] : 0};
        at("MPI_Dims_create", "of %d", shapes[i][0]);
        MPI_Dims_create(shapes[i][0], 3, sizes);
        for (int k = 0; k < 3; k++)
            expect("a dimension", sizes[k], shapes[i][k + 1]);
    }
    for (int nodes = 2; nodes <= 1 << 16; nodes *= 2)
        for (int dimensions = 2; dimensions <= 5; dimensions++) {
            int sizes[5] = {0}, product = 1;
            at("MPI_Dims_create", "of %d in %d dimensions", nodes, dimensions);
            MPI_Dims_create(nodes, dimensions, sizes);
            for (int k = 0; k < dimensions; k++)
                product *= sizes[k], expect("whether a dimension is the first, or half of it", sizes[k] == sizes[0] || 2 * sizes[k] == sizes[0], 1);
            expect("the product", product, nodes);
        }
    use_grid();
    use_graphs();
}

static int attributes_deleted;

static int copy_attribute(MPI_Comm comm, int key, void *state, void *value, void *copy, int *wanted)
{
    (void)comm, (void)key;
    expect("whether the callback has its state", state == &attributes_deleted, 1);
    *(void **)copy = (char *)value + 1, *wanted = 1;
    return MPI_SUCCESS;
}

static int delete_attribute(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return attributes_deleted++, MPI_SUCCESS;
}

/* The value is an address on the stack, which takes all of a pointer's bits. */
static void cache_attributes(void)
{
    char value[2], *got = NULL;
    int key, found = 0;
    MPI_Comm copy;
    MPI_Datatype type, type_copy;
    attributes_deleted = 0;
    AT("MPI_Comm_get_attr");
    MPI_Comm_create_keyval(copy_attribute, delete_attribute, &key, &attributes_deleted);
    MPI_Comm_set_attr(world, key, value);
    MPI_Comm_get_attr(world, key, &got, &found), expect("whether it gives what was set", found && got == value, 1);
    for (int blocking = 0; blocking < 2; blocking++) {
        MPI_Request request;
        at(blocking ? "MPI_Comm_dup" : "MPI_Comm_idup", "with an attribute");
        blocking ? MPI_Comm_dup(world, &copy) : (MPI_Comm_idup(world, &copy, &request), await(&request, MPI_STATUS_IGNORE), 0);
        MPI_Comm_get_attr(copy, key, &got, &found), expect("whether the copy has the callback's value", found && got == value + 1, 1);
        MPI_Comm_free(&copy);
    }
    AT("MPI_Comm_delete_attr");
    MPI_Comm_delete_attr(world, key);
    MPI_Comm_get_attr(world, key, &got, &found), expect("whether it is still there", found, 0);
    expect("the number of deletions", attributes_deleted, 3);
    MPI_Comm_free_keyval(&key);
    AT("MPI_Type_get_attr");
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Type_set_attr(type, key, value);
    MPI_Type_get_attr(type, key, &got, &found), expect("whether it gives what was set", found && got == value, 1);
    MPI_Type_dup(type, &type_copy);
    MPI_Type_get_attr(type_copy, key, &got, &found), expect("whether a copy has it", found && got == value, 1);
    MPI_Type_delete_attr(type, key), MPI_Type_get_attr(type, key, &got, &found), expect("whether it is still there", found, 0);
    MPI_Type_free(&type), MPI_Type_free(&type_copy), MPI_Type_free_keyval(&key);
}

/* The texts have bytes that are negative as a signed char. */
static void keep_texts(void)
{
    static const char text[] = "n\xc5\x93ud 7";
    char got[MPI_MAX_ERROR_STRING + MPI_MAX_PROCESSOR_NAME + MPI_MAX_INFO_KEY + MPI_MAX_OBJECT_NAME] = "";
    int length = 0, found = 0, class, code;
    MPI_Info info, copy;
    AT("MPI_Comm_get_name");
    MPI_Comm_get_name(MPI_COMM_WORLD, got, &length), expect_text(got, length, "MPI_COMM_WORLD");
    MPI_Comm_set_name(world, text), MPI_Comm_get_name(world, got, &length), expect_text(got, length, text);
    AT("MPI_Type_get_name");
    MPI_Type_get_name(MPI_UNSIGNED_LONG, got, &length), expect_text(got, length, "MPI_UNSIGNED_LONG");
    AT("MPI_Get_processor_name");
    MPI_Get_processor_name(got, &length), expect_text(got, length, got);
    AT("MPI_Info_get");
    MPI_Info_create(&info);
    MPI_Info_set(info, "one", "1"), MPI_Info_set(info, "two", "2"), MPI_Info_set(info, "two", text);
    MPI_Info_dup(info, &copy), MPI_Info_delete(copy, "one");
    MPI_Info_get_nkeys(copy, &length), expect("the number of keys", length, 1);
    MPI_Info_get_valuelen(copy, "two", &length, &found), MPI_Info_get(copy, "two", 100, got, &found), expect_text(got, length, text);
    MPI_Info_free(&info), MPI_Info_free(&copy);
    AT("MPI_Add_error_code");
    MPI_Add_error_class(&class), MPI_Add_error_code(class, &code);
    MPI_Error_string(code, got, &length), expect_text(got, length, ""), MPI_Add_error_string(code, text);
    MPI_Error_string(code, got, &length), expect_text(got, length, text);
    expect_class(code, class);
}

PART(communicators, caching)
{
    cache_attributes();
    keep_texts();
}
