/* Each way to come by a communicator, under each kind of call. A stack keeps other tables of ranks for each. */
#include "conformance.h"

const char *const communicator_names[] = {"MPI_Comm_dup",    "MPI_Comm_idup",  "MPI_Comm_split",   "MPI_Comm_create",                "MPI_Comm_create_group",
                                          "MPI_Cart_create", "MPI_Cart_sub",   "MPI_Graph_create", "MPI_Dist_graph_create_adjacent", "MPI_Intercomm_merge"};

MPI_Comm join_groups(void)
{
    MPI_Comm group, inter;
    int upper = me >= ranks / 2;
    AT("MPI_Intercomm_create");
    MPI_Comm_split(world, upper, me, &group);
    MPI_Intercomm_create(group, 0, world, upper ? 0 : ranks / 2, 0, &inter);
    MPI_Comm_free(&group);
    return inter;
}

/* The two groups, then copied, split or created anew, as the turn has it. */
static MPI_Comm join_groups_again(int turn)
{
    MPI_Comm first = join_groups(), made;
    MPI_Group group;
    at(turn % 3 == 0 ? "MPI_Comm_dup" : turn % 3 == 1 ? "MPI_Comm_split" : "MPI_Comm_create", "of an intercommunicator"), MPI_Comm_group(first, &group);
    turn % 3 == 0 ? MPI_Comm_dup(first, &made) : turn % 3 == 1 ? MPI_Comm_split(first, 0, 0, &made) : MPI_Comm_create(first, group, &made);
    MPI_Group_free(&group), MPI_Comm_free(&first);
    return made;
}

MPI_Comm make_communicator(int kind)
{
    int order[MAX_RANKS], ends[MAX_RANKS], one = 1, rank = 0;
    MPI_Comm made, parent = MPI_COMM_NULL;
    MPI_Group all, shuffled;
    MPI_Request request;
    for (int i = 0; i < ranks; i++)
        order[i] = i % 2 ? i / 2 : ranks - 1 - i / 2, ends[i] = i + 1;
    with(NULL, NULL);
    AT(communicator_names[kind]);
    MPI_Comm_group(world, &all), MPI_Group_incl(all, ranks, order, &shuffled);
    switch (kind) {
    case BY_DUP: MPI_Comm_dup(world, &made); break;
    case BY_IDUP: MPI_Comm_idup(world, &made, &request), await(&request, MPI_STATUS_IGNORE); break;
    case BY_SPLIT: MPI_Comm_split(world, 0, after, &made); break;
    case BY_CREATE: MPI_Comm_create(world, shuffled, &made); break;
    case BY_CREATE_GROUP: MPI_Comm_create_group(world, shuffled, 32767, &made); break;
    case BY_CART: MPI_Cart_create(world, 1, &ranks, &one, 0, &made); break;
    case BY_CART_SUB: MPI_Cart_create(world, 2, (int[]){1, ranks}, (int[]){0, 0}, 0, &parent), MPI_Cart_sub(parent, (int[]){0, 1}, &made); break;
    case BY_GRAPH: MPI_Graph_create(world, ranks, ends, order, 0, &made); break;
    case BY_DIST_GRAPH: MPI_Dist_graph_create_adjacent(world, 1, &before, &one, 1, &after, &one, MPI_INFO_NULL, 0, &made); break;
    default: MPI_Intercomm_merge(parent = join_groups(), me < ranks / 2, &made);
    }
    if (parent != MPI_COMM_NULL)
        MPI_Comm_free(&parent);
    MPI_Group_free(&all), MPI_Group_free(&shuffled), MPI_Comm_rank(made, &rank);
    if (kind == BY_CREATE || kind == BY_CREATE_GROUP)
        expect("the rank that the group has in this one's place", order[rank], me);
    else
        expect("the rank", rank, kind == BY_SPLIT ? after : kind == BY_MERGE ? (me + ranks - ranks / 2) % ranks : me);
    return made;
}

static void pass_round(const char *kind)
{
    MPI_Status status;
    MPI_Group group, all;
    int got = -1, want = -1;
    with("MPI_INT", NULL);
    at("MPI_Sendrecv", "after %s", kind);
    MPI_Sendrecv(&job.rank, 1, MPI_INT, after, me, &got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status);
    expect_status(&status, before, before, MPI_INT, 1);
    at("MPI_Comm_group", "after %s", kind);
    MPI_Comm_group(world, &group), MPI_Comm_group(MPI_COMM_WORLD, &all), MPI_Group_translate_ranks(group, 1, &before, all, &want);
    expect("the sender's rank in MPI_COMM_WORLD", want, got);
    MPI_Group_free(&all), MPI_Comm_group(MPI_COMM_SELF, &all), MPI_Group_translate_ranks(group, 1, &before, all, &want);
    expect("its rank in MPI_COMM_SELF", want, before == me ? 0 : MPI_UNDEFINED);
    MPI_Group_free(&group), MPI_Group_free(&all);
}

static void on_each_kind(void (*check)(int kind))
{
    MPI_Comm whole = world;
    for (int kind = 0; kind < COMMUNICATOR_KINDS; kind++) {
        MPI_Comm comm = make_communicator(kind);
        join_world(comm), check(kind), join_world(whole), MPI_Comm_free(&comm);
    }
}

static void communicate_on_kind(int kind) { pass_round(communicator_names[kind]), exchange_briefly(world, kind), reduce_briefly(world, kind); }

PART(communicators, kinds) { on_each_kind(communicate_on_kind); }

static void pass_round_on_kind(int kind) { pass_round(communicator_names[kind]); }
static void make_each_kind(int kind) { (void)kind, on_each_kind(pass_round_on_kind); }
static void make_each_of_each(void) { on_each_kind(make_each_kind); }

/* Each half of the world makes the kind, and its rank 0 leads it. */
static void join_each_kind(void)
{
    MPI_Comm whole = world, half, inter;
    int upper = me >= ranks / 2, remote = upper ? ranks / 2 : ranks - ranks / 2;
    MPI_Comm_split(world, upper, me, &half);
    for (int kind = 0; kind < COMMUNICATOR_KINDS; kind++) {
        int rank, leaders[2] = {0, 0}, count = 0;
        join_world(half);
        MPI_Comm local = make_communicator(kind);
        join_world(whole), at("MPI_Intercomm_create", "after %s", communicator_names[kind]);
        MPI_Comm_rank(local, &rank), leaders[upper] = rank ? 0 : me, MPI_Allreduce(MPI_IN_PLACE, leaders, 2, MPI_INT, MPI_MAX, world);
        MPI_Intercomm_create(local, 0, world, leaders[!upper], kind, &inter), MPI_Allreduce(&ranks, &count, 1, MPI_INT, MPI_SUM, inter);
        expect("a sum over the other group", count, ranks * remote), MPI_Comm_free(&inter), MPI_Comm_free(&local);
    }
    MPI_Comm_free(&half);
}

/* The groups differ in size, and each call must tell one from the other. */
PART(communicators, between_groups)
{
    for (int turn = 0; turn < 3; turn++) {
        MPI_Comm inter = join_groups_again(turn);
        int upper = me >= ranks / 2, first = upper ? 0 : ranks / 2, peers, got[MAX_RANKS], sum = 0;
        MPI_Comm_remote_size(inter, &peers), expect("the remote size", peers, upper ? ranks / 2 : ranks - ranks / 2);
        for (enum form f = 0; f < PERSISTENT; f++) {
            at(name_in_form(f, "Barrier"), "between two groups"), COLLECTIVE(f, Barrier, Ibarrier, inter);
            at(name_in_form(f, "Allgather"), "between two groups"), COLLECTIVE(f, Allgather, Iallgather, &me, 1, MPI_INT, got, 1, MPI_INT, inter);
            expect("the last block", got[peers - 1], first + peers - 1);
            at(name_in_form(f, "Allreduce"), "between two groups"), COLLECTIVE(f, Allreduce, Iallreduce, &ranks, &sum, 1, MPI_INT, MPI_SUM, inter);
            expect("the sum", sum, peers * ranks);
        }
        MPI_Comm_free(&inter);
    }
}

/* Only a copy inherits attributes. Stacks make the others' parts by copying too. */
static void inherit_attributes(void)
{
    int key, found;
    void *value;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL), MPI_Comm_set_attr(world, key, &key);
    for (int kind = 0; kind < COMMUNICATOR_KINDS; kind++) {
        MPI_Comm made = make_communicator(kind);
        MPI_Comm_get_attr(made, key, &value, &found), expect("whether it has its parent's attribute", found != 0, kind <= BY_IDUP), MPI_Comm_free(&made);
    }
    MPI_Comm_delete_attr(world, key), MPI_Comm_free_keyval(&key);
}

PART(communicators, inheritance) { on_a_pair(inherit_attributes); }

PART(communicators, descendants)
{
    on_a_pair(make_each_of_each);
    if (ranks >= 4)
        join_each_kind();
}

/* Apart, as it crashes some stacks: the arrays have an entry for each rank, and not for each of the more numerous neighbours. */
PART(exchanges, on_a_grid)
{
    MPI_Datatype *types = memset(new_buffer(2 * MAX_RANKS * sizeof *types, 0), 0x5a, 2 * MAX_RANKS * sizeof *types);
    int ones[MAX_RANKS], places[MAX_RANKS], out[MAX_RANKS], in[MAX_RANKS];
    MPI_Comm grid;
    for (int i = 0; i < ranks; i++)
        ones[i] = 1, places[i] = i * sizeof(int), types[i] = MPI_INT, out[i] = 10 * me + i;
    MPI_Cart_create(world, 5, (int[]){1, ranks, 1, 1, 1}, (int[]){0, 1, 1, 0, 0}, 0, &grid);
    with("MPI_INT", NULL);
    for (enum form form = 0; form < FORMS; form++) {
        at(name_in_form(form, "Alltoallw"), "on a grid of 5 dimensions");
        COLLECTIVE(form, Alltoallw, Ialltoallw, out, ones, places, types, memset(in, -1, sizeof in), ones, places, types, grid);
        for (int i = 0; i < ranks; i++)
            expect("a block", in[i], 10 * i + me);
    }
    MPI_Comm_free(&grid), free_buffer(types);
}

static void open_on_kind(int kind)
{
    struct window w = open_window(kind % 4, 64, 1);
    with("MPI_BYTE", NULL);
    for (enum epoch epoch = 0; epoch < EPOCHS; epoch++) {
        at("MPI_Put", "after %s, %s and %s", communicator_names[kind], flavour_names[w.flavour], epoch_names[epoch]);
        begin_epoch(&w, epoch), MPI_Put(pattern(w.rank) + epoch, 1, MPI_BYTE, w.next, displacement(&w, w.next, epoch), 1, MPI_BYTE, w.handle), end_epoch(&w, epoch);
        MPI_Barrier(w.comm);
    }
    begin_own(&w), expect_bytes("the window", w.base, pattern(w.previous), EPOCHS), end_own(&w);
    close_window(&w);
}

static void open_windows_on_kinds(void) { on_each_kind(open_on_kind); }

PART(windows, kinds) { on_a_pair(open_windows_on_kinds); }

#ifndef MPI_MODE_CREATE

PART(files, kinds) { skip(NO_MPI_IO); }

#else

static void write_on_kind(int kind)
{
    struct file f = {MPI_FILE_NULL, world, "smoke-kinds", me, ranks, 1};
    if (!open_file(&f, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
        return;
    with("MPI_BYTE", NULL);
    at("MPI_File_write_ordered", "after %s", communicator_names[kind]);
    TRY(MPI_File_write_ordered, f.handle, pattern(kind) + 9 * me, 9, MPI_BYTE, MPI_STATUS_IGNORE), expect_written(&f, 0, pattern(kind), 9 * ranks);
    at("MPI_File_write_at_all", "after %s", communicator_names[kind]);
    TRY(MPI_File_write_at_all, f.handle, 9 * after, pattern(kind + 1) + 9 * after, 9, MPI_BYTE, MPI_STATUS_IGNORE), expect_written(&f, 0, pattern(kind + 1), 9 * ranks);
    TRY(MPI_File_close, &f.handle), MPI_Barrier(world);
}

static void open_files_on_kinds(void) { on_each_kind(write_on_kind); }

PART(files, kinds) { job.ranks == job.ranks_per_host ? on_a_pair(open_files_on_kinds) : skip("the hosts may share no file system"); }

#endif
