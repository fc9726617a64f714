/* Each kind of request in each call that completes one, and what is left of the ways to send. */
#include "conformance.h"

enum { MIXED = 300, COMPLETIONS = 8 };

static int query_nothing(void *state, MPI_Status *status) { return (void)state, MPI_Status_set_elements(status, MPI_BYTE, 0), MPI_Status_set_cancelled(status, 0); }
static int count_freeing(void *state) { return ++*(int *)state, MPI_SUCCESS; }
static int note_cancelling(void *state, int complete) { return *(int *)state += complete ? 100 : 10, MPI_SUCCESS; }

/* Returns how many of the requests it has completed. The calls on one request take the first that is left. */
static int complete_mixed(int way, MPI_Request *requests, int first, int *indices, MPI_Status *statuses)
{
    int done = 1, count = 1;
    indices[0] = first;
    switch (way) {
    case 0: MPI_Wait(requests + first, statuses); break;
    case 1: MPI_Test(requests + first, &done, statuses); break;
    case 2: MPI_Waitany(MIXED, requests, indices, statuses); break;
    case 3: MPI_Testany(MIXED, requests, indices, &done, statuses); break;
    case 4: MPI_Waitsome(MIXED, requests, &count, indices, statuses); break;
    case 5: MPI_Testsome(MIXED, requests, &count, indices, statuses); break;
    default:
        way == 6 ? MPI_Waitall(MIXED, requests, statuses) : MPI_Testall(MIXED, requests, &done, statuses);
        for (count = 0; count < MIXED; count++)
            indices[count] = count;
    }
    return done ? count : 0;
}

/* The first few are of other kinds, and then receives and sends alternate. */
static void mix_requests(const struct window *w, int way, int ignores_statuses)
{
    static const char *const names[] = {"MPI_Wait", "MPI_Test", "MPI_Waitany", "MPI_Testany", "MPI_Waitsome", "MPI_Testsome", "MPI_Waitall", "MPI_Testall"};
    enum { PERSISTENT_RECEIVE, PERSISTENT_SEND, REDUCTION, BARRIER, REMOTE_GET, USERS_OWN, OTHERS };
    static MPI_Status statuses[MIXED];
    MPI_Request requests[MIXED];
    int values[MIXED] = {0}, indices[MIXED], finished[MIXED] = {0}, freed = 0;
    at(names[way], "of %d requests of all kinds%s", MIXED, ignores_statuses ? ", without statuses" : "");
    for (int i = 1; i < MIXED; i += 2)
        values[i] = i - 1;
    values[PERSISTENT_SEND] = 77;
    MPI_Recv_init(&values[PERSISTENT_RECEIVE], 1, MPI_INT, before, 0, world, requests), MPI_Ssend_init(&values[PERSISTENT_SEND], 1, MPI_INT, after, 0, world, requests + 1);
    MPI_Startall(2, requests), MPI_Iallreduce(&ranks, &values[REDUCTION], 1, MPI_INT, MPI_SUM, world, &requests[REDUCTION]), MPI_Ibarrier(world, &requests[BARRIER]);
    MPI_Rget(&values[REMOTE_GET], 1, MPI_INT, w->next, 0, 1, MPI_INT, w->handle, &requests[REMOTE_GET]);
    MPI_Grequest_start(query_nothing, count_freeing, note_cancelling, &freed, &requests[USERS_OWN]), MPI_Cancel(&requests[USERS_OWN]), MPI_Grequest_complete(requests[USERS_OWN]);
    for (int i = OTHERS; i < MIXED; i++)
        i % 2 ? MPI_Isend(&values[i], 1, MPI_INT, after, i - 1, world, &requests[i]) : MPI_Irecv(&values[i], 1, MPI_INT, before, i, world, &requests[i]);
    for (int left = MIXED, count; left > 0; left -= count) {
        count = complete_mixed(way, requests, MIXED - left, indices, ignores_statuses ? way < 4 ? MPI_STATUS_IGNORE : MPI_STATUSES_IGNORE : statuses);
        if (!expect("whether the count is of the requests that are left", count >= 0 && count <= left, 1))
            return;
        for (int k = 0; k < count; k++) {
            int i = indices[k];
            if (!expect("whether an index is that of a pending request", i >= 0 && i < MIXED && !finished[i]++, 1))
                return;
            expect("whether the request is gone", requests[i] == MPI_REQUEST_NULL, i > PERSISTENT_SEND);
            if (i % 2 == 0)
                expect("the value", values[i], i == PERSISTENT_RECEIVE ? 77 : i == REDUCTION ? ranks * ranks : i == REMOTE_GET ? 55 : i);
            if (i % 2 == 0 && (i >= OTHERS || i == PERSISTENT_RECEIVE) && !ignores_statuses)
                expect_status(&statuses[k], before, i, MPI_INT, 1);
        }
        if (!count)
            give_way();
    }
    expect("the calls that cancel and that free the user's request, as digits", freed, 11);
    MPI_Request_free(requests), MPI_Request_free(requests + 1);
}

static void complete_in_turns(int first, int end)
{
    struct window w = open_window(CREATED, 64, 1);
    begin_own(&w), *(int *)w.base = 55, end_own(&w);
    with("MPI_INT", NULL), begin_epoch(&w, LOCK_ALL);
    for (int turn = first; turn < end; turn++)
        mix_requests(&w, turn / 2, turn % 2);
    end_epoch(&w, LOCK_ALL), close_window(&w);
}

static void complete_all_kinds(void) { complete_in_turns(0, 2 * COMPLETIONS - 1); }
static void test_all_kinds(void) { complete_in_turns(2 * COMPLETIONS - 1, 2 * COMPLETIONS); }

/* Over TCP a stack may have no windows at all, so these are among their tests. The second is apart, as it crashes some stacks. */
PART(windows, mixed_requests) { on_a_pair(complete_all_kinds); }
PART(windows, mixed_testall) { on_a_pair(test_all_kinds); }

static void send_to_nobody(void)
{
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    int value = 7, real_after = after;
    after = MPI_PROC_NULL;
    for (int turn = 0; turn < 3 * MODES; turn++) {
        at(send_names[turn / 3][turn % 3], "to MPI_PROC_NULL"), send_in_mode(turn / 3, turn % 3, &value, 1, MPI_INT, 0, &request);
        if (turn % 3 == PERSISTENT)
            MPI_Start(&request);
        await(&request, MPI_STATUS_IGNORE);
        if (turn % 3 == PERSISTENT)
            MPI_Request_free(&request);
    }
    after = real_after;
    at("MPI_Mrecv", "of MPI_MESSAGE_NO_PROC"), MPI_Mprobe(MPI_PROC_NULL, 0, world, &message, &status), MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    expect_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0), expect("the buffer", value, 7);
    at("MPI_Iprobe", "from MPI_PROC_NULL"), value = 0, MPI_Iprobe(MPI_PROC_NULL, 0, world, &value, &status);
    expect("the flag", value != 0, 1), expect_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0);
}

/* The attached buffer is a ring, whose room is reused many times. The last message must leave it before it is given back. */
static void buffer_in_a_ring(void)
{
    enum { MOST = 20001, ROOM = 4 * (MOST + MPI_BSEND_OVERHEAD) + 1, ROUNDS = 300 };
    unsigned char *attached = new_buffer(ROOM, 0), *in = new_buffer(MOST, 0);
    MPI_Request receive;
    int room;
    with("MPI_BYTE", NULL), MPI_Buffer_attach(attached, ROOM);
    for (int round = 1; round <= ROUNDS; round++) {
        int size = round == ROUNDS ? MOST : random_of(round) % 3001;
        at("MPI_Bsend", "%d bytes, in round %d", size, round);
        MPI_Bsend(pattern(round), size, MPI_BYTE, after, 0, world);
        if (round == ROUNDS && me)
            pause_for(0.001);
        MPI_Irecv(in, size, MPI_BYTE, before, 0, world, &receive);
        if (round == ROUNDS)
            MPI_Buffer_detach(&attached, &room), memset(attached, BLANK, ROOM);
        await(&receive, MPI_STATUS_IGNORE), expect_bytes("the message", in, pattern(round), size);
    }
    free_buffer(attached), free_buffer(in);
}

/* A message that ends inside the receive's datatype leaves the rest alone, even if its request was freed. */
static void receive_less(int count)
{
    int *in = new_buffer(4 * count * sizeof *in, 0), *want = new_buffer(4 * count * sizeof *in, 0);
    MPI_Datatype spaced;
    MPI_Request send;
    MPI_Status status;
    with("vector", NULL), at("MPI_Recv", "of %d elements, with room for %d", count, 2 * count);
    MPI_Type_vector(2 * count, 1, 2, MPI_INT, &spaced), MPI_Type_commit(&spaced);
    for (int i = 0; i < count; i++)
        memcpy(want + 2 * i, pattern(0) + i * sizeof *in, sizeof *in);
    MPI_Isend(pattern(0), count, MPI_INT, after, 0, world, &send), MPI_Request_free(&send), MPI_Recv(in, 1, spaced, before, 0, world, &status);
    expect_status(&status, before, 0, MPI_INT, count), expect_bytes("the receive buffer", in, want, 4 * count * sizeof *in);
    wait_for_receiver(), MPI_Type_free(&spaced), free_buffer(in), free_buffer(want);
}

/* More than a stack's queues hold, from one buffer, before any is received. */
static void buffer_a_backlog(void)
{
    enum { MESSAGES = 1100, SIZE = 200 };
    int room = MESSAGES * (SIZE + MPI_BSEND_OVERHEAD);
    unsigned char data[SIZE], *attached = allocate(room);
    at("MPI_Bsend", "%d times before any receive", MESSAGES), MPI_Buffer_attach(attached, room);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Bsend(memcpy(data, pattern(i), SIZE), SIZE, MPI_BYTE, after, 0, world);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Recv(data, SIZE, MPI_BYTE, before, 0, world, MPI_STATUS_IGNORE), expect_bytes("a message", data, pattern(i), SIZE);
    MPI_Buffer_detach(&attached, &room), free(attached);
}

static void send_otherwise(void) { with("MPI_INT", NULL), send_to_nobody(), buffer_in_a_ring(), buffer_a_backlog(), receive_less(1), receive_less(301), receive_less(20001); }

PART(messages, leftovers) { on_a_pair(send_otherwise); }

static int test_until_done(MPI_Request *request, MPI_Status *status)
{
    int code = MPI_SUCCESS;
    for (int done = 0; !done && code == MPI_SUCCESS; give_way())
        code = MPI_Testall(1, request, &done, status);
    return code;
}

/* A call on several requests says in their statuses which has failed. */
static void truncate_in(int way, int is_persistent)
{
    static const char *const names[] = {"MPI_Waitall", "MPI_Waitsome", "MPI_Waitany", "MPI_Sendrecv", "MPI_Mrecv", "MPI_Wait", "MPI_Testall"};
    int in[3] = {0, 0, 0}, code, index, count;
    MPI_Request send, receive = MPI_REQUEST_NULL;
    MPI_Message message;
    MPI_Status status;
    at(names[way], "of 3 elements into 2%s", is_persistent ? ", by MPI_Recv_init" : "");
    MPI_Isend(pattern(way), 3, MPI_INT, after, way, world, &send);
    if (is_persistent)
        MPI_Recv_init(in, 2, MPI_INT, before, way, world, &receive), MPI_Start(&receive);
    else if (way != 3 && way != 4)
        MPI_Irecv(in, 2, MPI_INT, before, way, world, &receive);
    code = way == 0   ? MPI_Waitall(1, &receive, &status)
           : way == 1 ? MPI_Waitsome(1, &receive, &count, &index, &status)
           : way == 2 ? MPI_Waitany(1, &receive, &index, &status)
           : way == 3 ? MPI_Sendrecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, in, 2, MPI_INT, before, way, world, &status)
           : way == 4 ? (MPI_Mprobe(before, way, world, &message, &status), MPI_Mrecv(in, 2, MPI_INT, &message, &status))
                      : way == 5 ? MPI_Wait(&receive, &status)
                      : test_until_done(&receive, &status);
    if (way <= 1 || way == 6)
        expect_class(code, MPI_ERR_IN_STATUS), code = status.MPI_ERROR;
    expect_class(code, MPI_ERR_TRUNCATE), expect("what lies after the buffer", in[2], 0);
    if (is_persistent && receive != MPI_REQUEST_NULL)
        MPI_Request_free(&receive);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void truncate_each_way(void)
{
    with("MPI_INT", NULL), return_errors(), MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    for (int way = 0; way < 7; way++)
        for (int is_persistent = 0; is_persistent <= (way != 3 && way != 4); is_persistent++)
            truncate_in(way, is_persistent);
    report_errors();
}

PART(messages, errors) { on_a_pair(truncate_each_way); }

static int fail_freeing(void *state) { return (void)state, MPI_ERR_IO; }

/* A wait returns what the last callback does. */
static void fail_own_request(void)
{
    MPI_Request request;
    return_errors(), at("MPI_Wait", "of the user's request, whose function to free it fails");
    MPI_Grequest_start(query_nothing, fail_freeing, note_cancelling, &(int){0}, &request), MPI_Grequest_complete(request);
    expect("whether it fails", MPI_Wait(&request, MPI_STATUS_IGNORE) != MPI_SUCCESS, 1), report_errors();
}

PART(messages, own_errors) { on_one_rank(fail_own_request); }
