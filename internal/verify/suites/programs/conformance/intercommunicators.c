/* Messages and reductions between two groups, in which a rank means one of the other group. */
#include "conformance.h"

struct groups {
    MPI_Comm comm;
    int upper, rank, size, peers;
};

static struct groups two_groups(void)
{
    struct groups g = {join_groups(), me >= ranks / 2, 0, 0, 0};
    MPI_Comm_rank(g.comm, &g.rank), MPI_Comm_size(g.comm, &g.size), MPI_Comm_remote_size(g.comm, &g.peers);
    return g;
}

/* Every rank sends to each of the other group, so a long message competes with others for its receiver. */
static void send_to_each_peer(MPI_Comm comm, int rank, int peers, int way, int size, const char *where)
{
    static const char *const names[] = {"MPI_Recv", "MPI_Probe", "MPI_Mprobe", "MPI_Recv_init"};
    unsigned char *in = new_buffer(size, 0);
    unsigned seen = 0;
    MPI_Request sends[MAX_RANKS], request;
    with("MPI_BYTE", NULL);
    at(names[way], "of %d bytes from each rank %s", size, where);
    for (int peer = 0; peer < peers; peer++)
        (way % 2 ? MPI_Issend : MPI_Isend)(pattern(rank * MAX_RANKS + peer), size - rank, MPI_BYTE, peer, way, comm, &sends[peer]);
    for (int i = 0; i < peers; i++) {
        MPI_Status status;
        MPI_Message message;
        int wanted = size < 100 ? peers - 1 - i : MPI_ANY_SOURCE;
        if (way == 0)
            MPI_Recv(in, size, MPI_BYTE, wanted, way, comm, &status);
        else if (way == 1)
            MPI_Probe(wanted, way, comm, &status), MPI_Recv(in, size, MPI_BYTE, status.MPI_SOURCE, way, comm, MPI_STATUS_IGNORE);
        else if (way == 2)
            MPI_Mprobe(wanted, way, comm, &message, MPI_STATUS_IGNORE), MPI_Mrecv(in, size, MPI_BYTE, &message, &status);
        else
            MPI_Recv_init(in, size, MPI_BYTE, peers - 1 - i, way, comm, &request), MPI_Start(&request), await(&request, &status), MPI_Request_free(&request);
        int source = (unsigned)status.MPI_SOURCE % peers;
        expect_status(&status, source, way, MPI_BYTE, size - source), expect_bytes("a message", in, pattern(source * MAX_RANKS + rank), size - source);
        seen |= 1u << source;
    }
    expect("the set of senders", seen, (1u << peers) - 1);
    for (int peer = 0; peer < peers; peer++)
        await(&sends[peer], MPI_STATUS_IGNORE);
    free_buffer(in);
}

PART(messages, all_to_all)
{
    struct groups g = two_groups();
    for (int turn = 0; turn < 8; turn++) {
        int size = turn < 4 ? 24 : 70001;
        send_to_each_peer(g.comm, g.rank, g.peers, turn % 4, size, "of another group"), send_to_each_peer(world, me, ranks, turn % 4, size, "at once");
    }
    MPI_Comm_free(&g.comm);
}

/* Both groups give the terms of their ranks, so each gets the result over as many as the other has. */
static void reduce_across(const struct groups *g, const struct terms *terms, int count, enum form form, int turn)
{
    MPI_Datatype type = terms->type->handle;
    MPI_Op op = terms->op->handle;
    void *out = new_buffer(count * terms->type->extent, 0), *in = new_buffer(count * terms->type->extent, 0);
    int has_root = g->upper == turn % 2, root = turn / 2 % (has_root ? g->size : g->peers), is_root = has_root && g->rank == root;
    fill_with_terms(terms, g->rank, out, count);
    at(name_in_form(form, "Reduce"), "%d elements between two groups, root %d", count, root);
    COLLECTIVE(form, Reduce, Ireduce, out, in, count, type, op, !has_root ? root : is_root ? MPI_ROOT : MPI_PROC_NULL, g->comm);
    expect_result(terms, g->peers - 1, in, 0, is_root * count);
    at(name_in_form(form, "Allreduce"), "%d elements between two groups", count);
    COLLECTIVE(form, Allreduce, Iallreduce, out, memset(in, BLANK, count * terms->type->extent), count, type, op, g->comm);
    expect_result(terms, g->peers - 1, in, 0, count);
    int block = count / (g->size * g->peers) * g->peers;
    at(name_in_form(form, "Reduce_scatter_block"), "%d elements between two groups", block);
    COLLECTIVE(form, Reduce_scatter_block, Ireduce_scatter_block, out, memset(in, BLANK, count * terms->type->extent), block, type, op, g->comm);
    expect_result(terms, g->peers - 1, in, g->rank * block, block);
    free_buffer(out), free_buffer(in);
}

PART(reductions, inter)
{
    static const struct {
        const char *type;
        int op, count;
    } tries[] = {{"MPI_DOUBLE", SUM, 17}, {"MPI_DOUBLE_INT", MINLOC, 33}, {"MPI_INT64_T", MAX, 9001}, {"MPI_BYTE", BXOR, 301}, {"MPI_C_DOUBLE_COMPLEX", PROD, 19}, {"MPI_FLOAT", SUM, 1025}};
    static struct terms terms;
    struct groups g = two_groups();
    for (int i = 0; i < COUNT(tries); i++) {
        make_terms(&terms, type_named(tries[i].type), predefined_ops() + tries[i].op, ranks, FULL_RANGE);
        for (enum form form = 0; form < PERSISTENT; form++)
            reduce_across(&g, &terms, tries[i].count, form, i + 3 * form);
    }
    MPI_Comm_free(&g.comm);
}
