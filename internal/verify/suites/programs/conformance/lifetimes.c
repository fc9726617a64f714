/* A handle may be freed while an operation that uses it is under way, and its memory then serves the next. */
#include "conformance.h"

/* An element is the first and the last of three integers. */
enum { SPAN = 3, PER_RANK = 5, INTEGERS = MAX_RANKS * PER_RANK * SPAN };

static struct {
    MPI_Datatype type, next_type;
    MPI_Op op, next_op;
    MPI_Comm comm;
    int frees_communicator;
} lent;

static void add_ends(void *in, void *both, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count * SPAN; i++)
        ((int *)both)[i] += i % SPAN == 1 ? 0 : ((int *)in)[i];
}

static void add_nothing(void *in, void *both, int *count, MPI_Datatype *type) { (void)in, (void)both, (void)count, (void)type; }

static void lend(void)
{
    MPI_Type_vector(2, 1, 2, MPI_INT, &lent.type), MPI_Type_commit(&lent.type);
    MPI_Op_create(add_ends, 1, &lent.op), MPI_Comm_dup(world, &lent.comm);
}

static void take_back(void)
{
    MPI_Type_free(&lent.type), MPI_Op_free(&lent.op);
    if (lent.frees_communicator)
        MPI_Comm_free(&lent.comm);
    MPI_Type_vector(3, 1, 5, MPI_CHAR, &lent.next_type), MPI_Type_commit(&lent.next_type), MPI_Op_create(add_nothing, 1, &lent.next_op);
}

static void forget(void)
{
    MPI_Type_free(&lent.next_type), MPI_Op_free(&lent.next_op);
    if (!lent.frees_communicator)
        MPI_Comm_free(&lent.comm);
}

static void free_under_collectives(void)
{
    int out[INTEGERS];
    for (int i = 0; i < INTEGERS; i++)
        out[i] = 1000 * me + i + 1;
    with("vector", NULL);
    for (int call = 0; call < EXCHANGES + REDUCTIONS; call++) {
        lend();
        struct even_call c = {call, BLOCKING, out, NULL, PER_RANK, PER_RANK, lent.type, lent.type, lent.op, lent.comm};
        compare_forms(c, sizeof out, take_back, "with its handles freed"), forget();
    }
}

static void free_under_transfers(void)
{
    enum { LONG = 30001 };
    int *out = new_buffer(LONG * SPAN * sizeof *out, 0);
    struct window w = open_window(CREATED, LONG * SPAN * sizeof *out, 1);
    for (int i = 0; i < LONG * SPAN; i++)
        out[i] = i % SPAN == 1 ? 0 : i + 1;
    for (int turn = 0; turn < 6; turn++) {
        /* Both long ones are past every eager limit. A stack may make a system call for each block of a put. */
        int way = turn / 2, count = turn % 2 == 0 ? 1 : way ? LONG / 3 : LONG, *in = way == 1 ? (int *)w.base : new_buffer(w.bytes, 0);
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        with("vector", NULL);
        at(way == 0 ? "MPI_Irecv" : way == 1 ? "MPI_Put" : "MPI_Get", "of %d elements, with its handles freed", count);
        lend(), MPI_Win_fence(0, w.handle);
        if (way == 0)
            MPI_Irecv(in, count, lent.type, before, 0, lent.comm, &requests[0]), MPI_Isend(out, count, lent.type, after, 0, lent.comm, &requests[1]);
        else if (way == 1)
            MPI_Put(out, count, lent.type, w.next, 0, count, lent.type, w.handle);
        else
            MPI_Get(in, count, lent.type, w.next, 0, count, lent.type, w.handle);
        take_back();
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), MPI_Win_fence(MPI_MODE_NOSUCCEED, w.handle);
        expect_bytes("what arrived", in, out, count * SPAN * sizeof *out);
        forget();
        if (way != 1)
            free_buffer(in);
    }
    close_window(&w), free_buffer(out);
}

/* A persistent request keeps its handles too, and a message to the rank itself has a path of its own. */
static void free_under_messages(void)
{
    enum { LONG = 30001 };
    int *out = new_buffer(LONG * SPAN * sizeof *out, 0), *in = new_buffer(LONG * SPAN * sizeof *in, 0);
    for (int i = 0; i < LONG * SPAN; i++)
        out[i] = i % SPAN == 1 ? 0 : i + 1;
    with("vector", NULL);
    for (int turn = 0; turn < 8; turn++) {
        int count = turn & 1 ? LONG : 1, peer = turn & 2 ? me : after, is_persistent = turn & 4;
        MPI_Request requests[2];
        at(is_persistent ? "MPI_Send_init" : "MPI_Isend", "of %d elements to rank %d, with its handles freed", count, peer), lend();
        (is_persistent ? MPI_Send_init : MPI_Isend)(out, count, lent.type, peer, 0, lent.comm, &requests[0]);
        (is_persistent ? MPI_Recv_init : MPI_Irecv)(in, count, lent.type, peer, 0, lent.comm, &requests[1]);
        take_back();
        for (int start = 0; start < (is_persistent ? 2 : 1); start++) {
            if (is_persistent)
                MPI_Startall(2, requests);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), expect_bytes("what arrived", in, out, count * SPAN * sizeof *out);
            memset(in, BLANK, count * SPAN * sizeof *in);
        }
        if (is_persistent)
            MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
        forget();
    }
    free_buffer(out), free_buffer(in);
}

PART(messages, lifetimes) { lent.frees_communicator = 1, on_a_pair(free_under_messages); }
PART(exchanges, lifetimes) { lent.frees_communicator = 0, on_a_pair(free_under_collectives); }
PART(windows, lifetimes) { lent.frees_communicator = 1, on_a_pair(free_under_transfers); }

/* Apart, as it crashes some stacks. */
PART(communicators, lifetimes) { lent.frees_communicator = 1, on_a_pair(free_under_collectives); }
