/* Every collective by its number, for what must hold of them all. */
#include "conformance.h"

static const char *name_of_call(const struct even_call *c)
{
    return name_in_form(c->form, c->number < EXCHANGES ? exchange_names[c->number] : reduction_names[c->number - EXCHANGES]);
}

static void call_evenly(const struct even_call *c)
{
    struct { int counts[MAX_RANKS], places[MAX_RANKS], bytes[MAX_RANKS]; MPI_Datatype types[MAX_RANKS]; } out, in;
    MPI_Aint lower, out_extent, in_extent;
    int root = c->number % ranks;
    enum form f = c->form;
    MPI_Type_get_extent(c->out_type, &lower, &out_extent), MPI_Type_get_extent(c->in_type, &lower, &in_extent);
    for (int i = 0; i < ranks; i++) {
        out.counts[i] = c->out_count, out.places[i] = i * c->out_count, out.bytes[i] = out.places[i] * out_extent, out.types[i] = c->out_type;
        in.counts[i] = c->in_count, in.places[i] = i * c->in_count, in.bytes[i] = in.places[i] * in_extent, in.types[i] = c->in_type;
    }
#define ONE_OF(side) c->side, c->side##_count, c->side##_type
#define EACH_OF(side) c->side, side.counts, side.places, c->side##_type
    switch (c->number) {
    case BCAST: COLLECTIVE(f, Bcast, Ibcast, me == root ? (void *)c->out : c->in, c->in_count, c->in_type, root, c->comm); break;
    case GATHER: COLLECTIVE(f, Gather, Igather, ONE_OF(out), ONE_OF(in), root, c->comm); break;
    case GATHERV: COLLECTIVE(f, Gatherv, Igatherv, ONE_OF(out), EACH_OF(in), root, c->comm); break;
    case SCATTER: COLLECTIVE(f, Scatter, Iscatter, ONE_OF(out), ONE_OF(in), root, c->comm); break;
    case SCATTERV: COLLECTIVE(f, Scatterv, Iscatterv, EACH_OF(out), ONE_OF(in), root, c->comm); break;
    case ALLGATHER: COLLECTIVE(f, Allgather, Iallgather, ONE_OF(out), ONE_OF(in), c->comm); break;
    case ALLGATHERV: COLLECTIVE(f, Allgatherv, Iallgatherv, ONE_OF(out), EACH_OF(in), c->comm); break;
    case ALLTOALL: COLLECTIVE(f, Alltoall, Ialltoall, ONE_OF(out), ONE_OF(in), c->comm); break;
    case ALLTOALLV: COLLECTIVE(f, Alltoallv, Ialltoallv, EACH_OF(out), EACH_OF(in), c->comm); break;
    case ALLTOALLW: COLLECTIVE(f, Alltoallw, Ialltoallw, c->out, out.counts, out.bytes, out.types, c->in, in.counts, in.bytes, in.types, c->comm); break;
    case EXCHANGES + REDUCE: COLLECTIVE(f, Reduce, Ireduce, c->out, ONE_OF(in), c->op, root, c->comm); break;
    case EXCHANGES + ALLREDUCE: COLLECTIVE(f, Allreduce, Iallreduce, c->out, ONE_OF(in), c->op, c->comm); break;
    case EXCHANGES + REDUCE_SCATTER: COLLECTIVE(f, Reduce_scatter, Ireduce_scatter, c->out, c->in, in.counts, c->in_type, c->op, c->comm); break;
    case EXCHANGES + REDUCE_SCATTER_BLOCK: COLLECTIVE(f, Reduce_scatter_block, Ireduce_scatter_block, c->out, ONE_OF(in), c->op, c->comm); break;
    case EXCHANGES + SCAN: COLLECTIVE(f, Scan, Iscan, c->out, ONE_OF(in), c->op, c->comm); break;
    default: COLLECTIVE(f, Exscan, Iexscan, c->out, ONE_OF(in), c->op, c->comm);
    }
}

void compare_forms(struct even_call c, size_t bytes, void (*meanwhile)(void), const char *circumstance)
{
    void *want = new_buffer(bytes, 0), *got = new_buffer(bytes, 0);
    c.form = BLOCKING, c.in = want, AT(name_of_call(&c)), call_evenly(&c);
    c.form = NONBLOCKING, c.in = got, at(name_of_call(&c), "%s", circumstance);
    before_waiting = meanwhile, call_evenly(&c), before_waiting = NULL;
    if (me > 0 || c.number != EXCHANGES + EXSCAN)
        expect_bytes("the result", got, want, bytes);
    free_buffer(want), free_buffer(got);
}

static void expect_ranks_in_step(void)
{
    int sum = 0, value = me ? 0 : 7;
    MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, world), MPI_Bcast(&value, 1, MPI_INT, 0, world), MPI_Barrier(world);
    expect("a blocking sum", sum, ranks * (ranks - 1) / 2), expect("a blocking broadcast", value, 7);
}

/* A program that has no data gives null pointers, which are then the same buffer too. */
PART(exchanges, null_buffers)
{
    struct even_call c = {.out_type = MPI_INT, .in_type = MPI_INT, .op = MPI_SUM, .comm = world};
    with("MPI_INT", NULL);
    for (c.number = 0; c.number < EXCHANGES + REDUCTIONS; c.number++)
        for (c.form = 0; c.form < PERSISTENT; c.form++)
            at(name_of_call(&c), "of no elements, at NULL"), call_evenly(&c);
    expect_ranks_in_step();
}

/* Some of an empty datatype are as much as none of another, so a stack must not go by the count. */
PART(exchanges, empty_layouts)
{
    int out = 1, in = 2;
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty), MPI_Type_commit(&empty), with("empty", NULL);
    for (int turn = 0; turn < 2 * PERSISTENT * EXCHANGES; turn++) {
        int receives_empty = turn % 2, sends_empty = !receives_empty;
        struct even_call c = {turn / 4, turn / 2 % 2, &out, &in, 3 * sends_empty, 3 * receives_empty, sends_empty ? empty : MPI_INT, receives_empty ? empty : MPI_INT, MPI_SUM, world};
        at(name_of_call(&c), "with 3 of an empty datatype to %s, and a count of 0 on the other side", sends_empty ? "send" : "receive");
        if (!is_avoided())
            call_evenly(&c), expect("the receive buffer", in, 2), expect_ranks_in_step();
    }
    MPI_Type_free(&empty);
}

PART(exchanges, interleaved)
{
    enum { EACH = 3 };
    int out[MAX_RANKS * EACH];
    struct even_call c = {.out = out, .out_count = EACH, .in_count = EACH, .out_type = MPI_INT, .in_type = MPI_INT, .op = MPI_SUM, .comm = world};
    for (int i = 0; i < COUNT(out); i++)
        out[i] = 1000 * me + i + 1;
    with("MPI_INT", NULL);
    for (c.number = 0; c.number < EXCHANGES + REDUCTIONS; c.number++)
        compare_forms(c, sizeof out, expect_ranks_in_step, "with blocking collectives while it is under way");
}

/* The displacements, or the datatypes, hold the addresses, so both buffers are MPI_BOTTOM. */
static void exchange_at_bottom(void)
{
    const int ones[] = {1, 1}, zeros[] = {0, 0}, both[] = {0, 1};
    const MPI_Datatype integers[] = {MPI_INT, MPI_INT};
    volatile int data[4];
    MPI_Aint addresses[4];
    MPI_Datatype types[4];
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(world, 2, both, ones, 2, both, ones, MPI_INFO_NULL, 0, &graph), with("absolute", NULL);
    for (int i = 0; i < 4; i++)
        MPI_Get_address((int *)&data[i], &addresses[i]), MPI_Type_create_hindexed_block(1, 1, &addresses[i], MPI_INT, &types[i]), MPI_Type_commit(&types[i]);
    for (int turn = 0; turn < 2 * PERSISTENT; turn++) {
        enum form f = turn % 2;
        at(name_in_form(f, turn / 2 ? "Neighbor_alltoallw" : "Alltoallw"), "from and to MPI_BOTTOM");
        data[0] = 10 * me + 1, data[1] = 10 * me + 2, data[2] = data[3] = 0;
        if (turn / 2)
            COLLECTIVE(f, Neighbor_alltoallw, Ineighbor_alltoallw, MPI_BOTTOM, ones, addresses, integers, MPI_BOTTOM, ones, addresses + 2, integers, graph);
        else
            COLLECTIVE(f, Alltoallw, Ialltoallw, MPI_BOTTOM, ones, zeros, types, MPI_BOTTOM, ones, zeros, types + 2, world);
        expect("rank 0's block", data[2], me + 1), expect("rank 1's block", data[3], me + 11);
    }
    for (int i = 0; i < 4; i++)
        MPI_Type_free(&types[i]);
    MPI_Comm_free(&graph);
}

PART(exchanges, at_bottom) { on_a_pair(exchange_at_bottom); }
