/* Point-to-point communication. Each rank sends to the one after it, and receives from the one before. */
#include "conformance.h"

const char *const send_names[MODES][3] = {{"MPI_Send", "MPI_Isend", "MPI_Send_init"}, {"MPI_Ssend", "MPI_Issend", "MPI_Ssend_init"},
                                                 {"MPI_Bsend", "MPI_Ibsend", "MPI_Bsend_init"}, {"MPI_Rsend", "MPI_Irsend", "MPI_Rsend_init"}};
static const int message_sizes[] = {0, 1, 61, 1021, 9001, 70001, 300001};

void send_in_mode(enum mode mode, enum form form, const void *out, int count, MPI_Datatype type, int tag, MPI_Request *request)
{
#define IN_MODE(standard, synchronous, buffered, ready, ...)                                                           \
    (mode == STANDARD ? COUNTED(standard, __VA_ARGS__) : mode == SYNCHRONOUS ? COUNTED(synchronous, __VA_ARGS__)       \
     : mode == BUFFERED ? COUNTED(buffered, __VA_ARGS__) : COUNTED(ready, __VA_ARGS__))
    *request = MPI_REQUEST_NULL;
    if (form == BLOCKING)
        IN_MODE(Send, Ssend, Bsend, Rsend, out, count, type, after, tag, world);
    else if (form == NONBLOCKING)
        IN_MODE(Isend, Issend, Ibsend, Irsend, out, count, type, after, tag, world, request);
    else
        IN_MODE(Send_init, Ssend_init, Bsend_init, Rsend_init, out, count, type, after, tag, world, request);
}

/* A persistent pair is started thrice, with other bytes each time. The receive has more room than the message needs. */
static void try_mode(enum mode mode, enum form form, int size)
{
    unsigned char *out = new_buffer(size, 0), *in = new_buffer(size + 3, 0), blanks[3] = {BLANK};
    MPI_Request send = MPI_REQUEST_NULL, receive;
    MPI_Status status;
    int tag = 10 * mode + form;
    if (form == PERSISTENT) {
        MPI_Recv_init(in, size + 3, MPI_BYTE, before, tag, world, &receive);
        send_in_mode(mode, form, out, size, MPI_BYTE, tag, &send);
    }
    for (int round = 0; round < (form == PERSISTENT ? 3 : 1); round++) {
        unsigned first = new_messages(ranks);
        at(send_names[mode][form], "%d bytes, start %d", size, round + 1);
        memcpy(out, pattern(first + me), size);
        if (form == PERSISTENT)
            MPI_Start(&receive);
        else
            MPI_Irecv(in, size + 3, MPI_BYTE, before, tag, world, &receive);
        if (mode == READY)
            wait_for_receiver();
        if (form == PERSISTENT)
            MPI_Startall(1, &send);
        else
            send_in_mode(mode, form, out, size, MPI_BYTE, tag, &send);
        await(&send, MPI_STATUS_IGNORE);
        memset(out, BLANK, size); /* The buffer is the sender's again. */
        await(&receive, &status);
        expect_status(&status, before, tag, MPI_BYTE, size);
        expect_bytes("the message", in, pattern(first + before), size);
        expect_bytes("the room after the message", in + size, blanks, sizeof blanks);
        expect("whether the request is gone", receive == MPI_REQUEST_NULL, form != PERSISTENT);
    }
    if (form == PERSISTENT)
        MPI_Request_free(&send), MPI_Request_free(&receive);
    free_buffer(out), free_buffer(in);
}

/* Each rank's message has arrived before its receive is posted. */
static void try_unexpected(enum mode mode, enum form form, int size)
{
    unsigned first = new_messages(ranks);
    unsigned char *out = new_buffer(size, 0), *in = new_buffer(size, 0);
    MPI_Request send;
    MPI_Status status;
    int done = 0;
    at(send_names[mode][form], "%d bytes, before the receive", size);
    memcpy(out, pattern(first + me), size);
    send_in_mode(mode, form, out, size, MPI_BYTE, 5, &send);
    if (form == PERSISTENT)
        MPI_Start(&send);
    if (mode == BUFFERED) /* It needs no receive to be complete. */
        await(&send, MPI_STATUS_IGNORE), memset(out, BLANK, size);
    for (int polls = 0; mode == SYNCHRONOUS && polls < 20 && !done; polls++)
        MPI_Test(&send, &done, MPI_STATUS_IGNORE), give_way();
    if (done)
        wrong("it is complete, and no receive has been posted");
    MPI_Request sent;
    MPI_Isend(NULL, 0, MPI_BYTE, after, GO, world, &sent);
    MPI_Recv(NULL, 0, MPI_BYTE, before, GO, world, MPI_STATUS_IGNORE);
    MPI_Recv(in, size, MPI_BYTE, before, 5, world, &status);
    await(&send, MPI_STATUS_IGNORE), await(&sent, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(&send);
    expect_status(&status, before, 5, MPI_BYTE, size);
    expect_bytes("the message", in, pattern(first + before), size);
    free_buffer(out), free_buffer(in);
}

/* Rank 1 listens for a while before it receives, and rank 0 says when its send has returned. */
static void try_blocking_synchronous(void)
{
    int value = 7, heard = 0;
    at("MPI_Ssend", "before the receive");
    if (me == 0) {
        MPI_Ssend(&value, 1, MPI_INT, 1, 6, world);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 7, world);
    } else if (me == 1) {
        MPI_Probe(0, 6, world, MPI_STATUS_IGNORE);
        for (int polls = 0; polls < 20 && !heard; polls++)
            pause_for(0.0003), MPI_Iprobe(0, 7, world, &heard, MPI_STATUS_IGNORE);
        if (heard)
            wrong("it has returned, and no receive has been posted");
        MPI_Recv(&value, 1, MPI_INT, 0, 6, world, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 7, world, MPI_STATUS_IGNORE);
    }
}

static void try_sendrecv(int size)
{
    unsigned first = new_messages(ranks);
    unsigned char *in = new_buffer(size, 0);
    MPI_Status status;
    at("MPI_Sendrecv", "%d bytes", size);
    MPI_Sendrecv(pattern(first + me), size, MPI_BYTE, after, me, in, size, MPI_BYTE, before, MPI_ANY_TAG, world, &status);
    expect_status(&status, before, before, MPI_BYTE, size);
    expect_bytes("the message", in, pattern(first + before), size);
    at("MPI_Sendrecv_replace", "%d bytes", size);
    MPI_Sendrecv_replace(in, size, MPI_BYTE, before, 9, after, 9, world, &status);
    expect_status(&status, after, 9, MPI_BYTE, size);
    expect_bytes("the message", in, pattern(first + me), size);
    at("MPI_Sendrecv", "%d bytes to the rank itself", size);
    MPI_Sendrecv(pattern(first + after), size, MPI_BYTE, me, 8, in, size, MPI_BYTE, me, 8, world, &status);
    expect_status(&status, me, 8, MPI_BYTE, size);
    expect_bytes("the message", in, pattern(first + after), size);
    free_buffer(in);
}

static void try_modes(void)
{
    with("MPI_BYTE", NULL);
    for (int i = 0; i < COUNT(message_sizes); i++) {
        /* Room for all eight buffered sends of this size and to spare, at an odd address. */
        int size = message_sizes[i], room = 10 * (size + MPI_BSEND_OVERHEAD) + i, returned_room = 0;
        void *attached = new_buffer(room, i), *returned = NULL;
        MPI_Buffer_attach(attached, room);
        for (enum mode mode = 0; mode < MODES; mode++) {
            for (int form = BLOCKING; form <= PERSISTENT; form++) {
                try_mode(mode, form, size);
                if (mode == BUFFERED || (mode != READY && form != BLOCKING))
                    try_unexpected(mode, form, size);
            }
        }
        at("MPI_Buffer_detach", "%d bytes", room);
        MPI_Buffer_detach(&returned, &returned_room);
        expect("the address's distance from the attached one", (intptr_t)returned - (intptr_t)attached, 0);
        expect("the size", returned_room, room);
        free_buffer(attached);
        try_sendrecv(size);
    }
    try_blocking_synchronous();
}

PART(messages, modes) { on_a_pair(try_modes); }

/* A missing barrier shows in one message of thousands, on whichever path it lies. */
static void try_modes_again(int round)
{
    static const int sizes[] = {8, 200, 61, 4, 1021, 0, 9001, 33, 70001};
    for (enum mode mode = 0; mode < READY; mode++)
        try_mode(mode, round % 2, sizes[round % COUNT(sizes)]);
    try_unexpected(STANDARD, NONBLOCKING, sizes[round % COUNT(sizes)]), try_sendrecv(sizes[round % 8]);
}

static void repeat_modes(void)
{
    int room = 4 * (70001 + MPI_BSEND_OVERHEAD);
    void *attached = allocate(room);
    with("MPI_BYTE", NULL), MPI_Buffer_attach(attached, room), repeat(try_modes_again, 4200, 0.2);
    MPI_Buffer_detach(&attached, &room), free(attached);
}

/* A stack that heeds these matches in another way. Each receive is exact, and a tag comes again only once its message has been received. */
static void send_with_hints(int are_late)
{
    static const char *const hints[] = {"mpi_assert_allow_overtaking", "mpi_assert_no_any_source", "mpi_assert_no_any_tag"};
    MPI_Comm pair = world;
    for (int i = 0; i < COUNT(hints); i++) {
        MPI_Info info;
        MPI_Info_create(&info), MPI_Info_set(info, hints[i], "true"), with("MPI_BYTE", NULL);
        if (are_late)
            MPI_Comm_dup(pair, &world), try_sendrecv(8), AT("MPI_Comm_set_info"), MPI_Barrier(world), MPI_Comm_set_info(world, info), MPI_Barrier(world);
        else
            AT("MPI_Comm_dup_with_info"), MPI_Comm_dup_with_info(pair, info, &world);
        for (int turn = 0; turn < 10; turn++)
            try_mode(turn % 5 < 2 ? STANDARD : SYNCHRONOUS, turn % 5 < 2 ? turn % 5 : turn % 5 - 2, turn < 5 ? 61 : 70001), MPI_Barrier(world);
        try_unexpected(STANDARD, NONBLOCKING, 61);
        MPI_Comm_free(&world), MPI_Info_free(&info), world = pair;
    }
}

static void send_with_early_hints(void) { send_with_hints(0); }
static void send_with_late_hints(void) { send_with_hints(1); }

PART(messages, hints) { on_a_pair(send_with_early_hints); }
/* The communicator has carried messages before. Apart, as it hangs some stacks. */
PART(messages, late_hints) { on_a_pair(send_with_late_hints); }
PART(messages, repeats) { on_a_pair(repeat_modes); }

static void probe_and_receive(int way, int count, int wild)
{
    static const char *const names[] = {"MPI_Probe", "MPI_Iprobe", "MPI_Mprobe", "MPI_Improbe"};
    unsigned first = new_messages(ranks);
    int source = wild & 1 ? MPI_ANY_SOURCE : before, tag = wild & 2 ? MPI_ANY_TAG : 1000 + before, found = 0, bytes = count * sizeof(double);
    double *out = new_buffer(bytes, 0), *in = new_buffer(bytes, 0);
    MPI_Request send, receive;
    MPI_Message message;
    MPI_Status status;
    at(names[way], "%d elements%s%s", count, wild & 1 ? ", any source" : "", wild & 2 ? ", any tag" : "");
    memcpy(out, pattern(first + me), bytes);
    MPI_Isend(out, count, MPI_DOUBLE, after, 1000 + me, world, &send);
    if (way == 0)
        MPI_Probe(source, tag, world, &status);
    else if (way == 2)
        MPI_Mprobe(source, tag, world, &message, &status);
    while (way % 2 && !found) {
        way == 1 ? MPI_Iprobe(source, tag, world, &found, &status) : MPI_Improbe(source, tag, world, &found, &message, &status);
        give_way();
    }
    expect_status(&status, before, 1000 + before, MPI_DOUBLE, count);
    memset(&status, 0, sizeof status);
    at(way < 2 ? "MPI_Recv" : way == 2 ? "MPI_Mrecv" : "MPI_Imrecv", "%d elements, after %s", count, names[way]);
    if (way < 2)
        MPI_Recv(in, count, MPI_DOUBLE, source, tag, world, &status);
    else if (way == 2)
        MPI_Mrecv(in, count, MPI_DOUBLE, &message, &status);
    else
        MPI_Imrecv(in, count, MPI_DOUBLE, &message, &receive), await(&receive, &status);
    await(&send, MPI_STATUS_IGNORE);
    expect_status(&status, before, 1000 + before, MPI_DOUBLE, count);
    expect_bytes("the message", in, pattern(first + before), bytes);
    free_buffer(out), free_buffer(in);
}

static void receive_from_all(void)
{
    for (int receiver = 0; receiver < ranks; receiver++) {
        unsigned seen = 0;
        at("MPI_Recv", "from any source, on rank %d", receiver);
        if (me != receiver)
            MPI_Send(&me, 1, MPI_INT, receiver, 2000 + me, world);
        for (int i = 1; me == receiver && i < ranks; i++) {
            MPI_Status status;
            int sender = 0;
            MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status);
            expect_status(&status, sender, 2000 + sender, MPI_INT, 1);
            seen |= 1u << (sender & 15);
        }
        if (me == receiver)
            expect("the set of senders", seen | 1u << me, (1u << ranks) - 1);
        MPI_Barrier(world);
    }
}

/* Tags that differ in one bit are sent in one order, and received in the other. */
static void tell_tags_apart(void)
{
    int *limit, found = 0, tags[40], count = 0;
    MPI_Request requests[COUNT(tags)];
    AT("MPI_Comm_get_attr");
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &limit, &found);
    if (!expect("whether there is an MPI_TAG_UB of at least 32767", found && *limit >= 32767, 1))
        return;
    tags[count++] = 0;
    for (long long bit = 1; bit < *limit; bit *= 2)
        tags[count++] = (int)bit;
    tags[count++] = *limit;
    for (int i = 0; i < count; i++) {
        at("MPI_Isend", "with the tag %d", tags[i]);
        MPI_Isend(&tags[i], 1, MPI_INT, after, tags[i], world, &requests[i]);
    }
    for (int i = count - 1; i >= 0; i--) {
        MPI_Status status;
        int got = -1;
        at("MPI_Recv", "with the tag %d", tags[i]);
        MPI_Recv(&got, 1, MPI_INT, before, tags[i], world, &status);
        expect("the tag that the message was sent with", got, tags[i]);
        expect_status(&status, before, tags[i], MPI_INT, 1);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++) {
        MPI_Status status;
        int got;
        at("MPI_Send", "with the tag %d, to a receive of any", tags[i]);
        MPI_Irecv(&got, 1, MPI_INT, before, MPI_ANY_TAG, world, &requests[0]);
        MPI_Send(&i, 1, MPI_INT, after, tags[i], world);
        await(&requests[0], &status);
        expect_status(&status, before, tags[i], MPI_INT, 1);
    }
}

static void use_no_process(void)
{
    MPI_Status status;
    MPI_Request request;
    MPI_Message message;
    int value = 5, found = 0;
    at("MPI_Recv", "from MPI_PROC_NULL");
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 1, world);
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 1, world, &status);
    expect_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0);
    at("MPI_Irecv", "from MPI_PROC_NULL");
    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 1, world, &request);
    MPI_Wait(&request, &status);
    expect_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0);
    expect("the buffer", value, 5);
    at("MPI_Sendrecv", "with MPI_PROC_NULL");
    MPI_Sendrecv(&me, 1, MPI_INT, MPI_PROC_NULL, 1, &value, 1, MPI_INT, MPI_PROC_NULL, 1, world, &status);
    expect_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0);
    at("MPI_Improbe", "from MPI_PROC_NULL");
    MPI_Improbe(MPI_PROC_NULL, 1, world, &found, &message, &status);
    expect("whether it gives MPI_MESSAGE_NO_PROC", found && message == MPI_MESSAGE_NO_PROC, 1);
    at("MPI_Iprobe", "with nothing sent");
    MPI_Iprobe(MPI_ANY_SOURCE, 31999, world, &found, &status);
    expect("the flag", found, 0);
    at("MPI_Improbe", "with nothing sent, and then MPI_Barrier");
    MPI_Improbe(MPI_ANY_SOURCE, 31999, world, &found, &message, &status), expect("the flag", found, 0), MPI_Barrier(world);
}

PART(messages, matching)
{
    static const int counts[] = {0, 3, 1125, 37501};
    with("MPI_DOUBLE", NULL);
    for (int way = 0; way < 4; way++)
        for (int i = 0; i < 2 * COUNT(counts); i++)
            probe_and_receive(way, counts[i / 2], (way + i) % 4);
    with("MPI_INT", NULL);
    MPI_Barrier(world);
    receive_from_all();
    tell_tags_apart();
    use_no_process();
}

/* Short messages must not overtake long ones, nor the reverse, however full the queues are. The last are all alike, and have no wildcard. */
static void keep_order(int messages, int receives_first)
{
    enum { MOST = 600 };
    static const int sizes[] = {70001, 8, 9001, 1, 200, 8, 8, 33};
    static MPI_Request requests[2 * MOST];
    static MPI_Status statuses[2 * MOST];
    unsigned char *in[MOST];
    unsigned first = new_messages(MOST + ranks);
#define IS_UNIFORM(i) ((i) >= messages - 100)
#define SIZE_OF(i) sizes[(i) < 40 ? (i) % 8 : IS_UNIFORM(i) ? 4 : (i) % 5 + 3]
    at("MPI_Irecv", "%d messages in order, %s", messages, receives_first ? "posted first" : "sent first");
    for (int half = 0; half < 2; half++) {
        for (int i = 0; i < messages; i++)
            if (half == receives_first)
                MPI_Isend(pattern(first + me + i), SIZE_OF(i), MPI_BYTE, after, 3, world, &requests[messages + i]);
            else
                MPI_Irecv(in[i] = new_buffer(SIZE_OF(i), 0), SIZE_OF(i), MPI_BYTE, i % 3 || IS_UNIFORM(i) ? before : MPI_ANY_SOURCE, i % 4 || IS_UNIFORM(i) ? 3 : MPI_ANY_TAG, world, &requests[i]);
        wait_for_receiver();
    }
    MPI_Waitall(2 * messages, requests, statuses);
    for (int i = 0; i < messages; i++) {
        expect_status(&statuses[i], before, 3, MPI_BYTE, SIZE_OF(i));
        expect_bytes("a message", in[i], pattern(first + before + i), SIZE_OF(i));
        free_buffer(in[i]);
    }
}

/* All have arrived before a blocking call takes the first. */
static void keep_order_of_waiting(void)
{
    enum { WAYS = 3 };
    static const int sizes[] = {70001, 8, 9001, 1, 300, 20001, 0, 33};
    unsigned char *in = new_buffer(sizes[0], 0);
    with("MPI_BYTE", NULL);
    for (int way = 0; way < WAYS; way++) {
        MPI_Request requests[COUNT(sizes)];
        unsigned first = new_messages(COUNT(sizes));
        for (int i = 0; i < COUNT(sizes); i++)
            MPI_Isend(pattern(first + i), sizes[i], MPI_BYTE, after, 5, world, &requests[i]);
        wait_for_receiver(), MPI_Barrier(world);
        for (int i = 0; i < COUNT(sizes); i++) {
            MPI_Status status;
            MPI_Message message;
            at(way == 2 ? "MPI_Mrecv" : "MPI_Recv", "of waiting message %d%s", i, way == 1 ? ", after MPI_Probe" : "");
            if (way == 1)
                MPI_Probe(before, 5, world, &status), expect_status(&status, before, 5, MPI_BYTE, sizes[i]);
            if (way == 2)
                MPI_Mprobe(before, 5, world, &message, MPI_STATUS_IGNORE), MPI_Mrecv(in, sizes[0], MPI_BYTE, &message, &status);
            else
                MPI_Recv(in, sizes[0], MPI_BYTE, before, 5, world, &status);
            expect_status(&status, before, 5, MPI_BYTE, sizes[i]), expect_bytes("a message", in, pattern(first + i), sizes[i]);
        }
        MPI_Waitall(COUNT(sizes), requests, MPI_STATUSES_IGNORE);
    }
    free_buffer(in);
}

PART(messages, waiting) { on_a_pair(keep_order_of_waiting); }

/* Sequence numbers often have 16 bits. A slow transport or an emulator gets as far as a moment takes it. */
static void count_far(void)
{
    enum { MESSAGES = 66000, BATCH = 500, FAR_TAG = GO + 1 };
    double start = now();
    with("MPI_INT", NULL);
    for (int i = 0, goes_on = 1; goes_on; i++) {
        int message[2] = {i, i % BATCH || (i < MESSAGES && now() - start < 0.05 + 0.3 * i / MESSAGES)};
        if (i % BATCH == 0)
            at(me ? "MPI_Recv" : "MPI_Send", "from message %d on", i);
        if (me == 0)
            (i % BATCH ? MPI_Send : MPI_Ssend)(message, 2, MPI_INT, job.ranks - 1, FAR_TAG, MPI_COMM_WORLD);
        else
            MPI_Recv(message, 2, MPI_INT, 0, FAR_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        expect("the message's number", message[0], i);
        goes_on = message[1];
    }
}

PART(messages, order)
{
    with("MPI_BYTE", NULL);
    keep_order(600, 0);
    keep_order(600, 1);
    MPI_Barrier(world); /* No wildcard is left to take these. */
    on_a_pair(count_far);
}

enum { PENDING = 5 };

/* Completes some of the requests, and returns how many. */
static int complete_some(int way, MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int done = 0, count = 0;
    switch (way) {
    case 0:
        return MPI_Waitany(PENDING, requests, indices, statuses), 1;
    case 1:
        return MPI_Testany(PENDING, requests, indices, &done, statuses), done;
    case 2:
        return MPI_Waitsome(PENDING, requests, &count, indices, statuses), count;
    case 3:
        return MPI_Testsome(PENDING, requests, &count, indices, statuses), count;
    }
    for (int i = 0; i < PENDING; i++)
        indices[i] = i;
    if (way == 4)
        return MPI_Waitall(PENDING, requests, statuses), PENDING;
    return MPI_Testall(PENDING, requests, &done, statuses), done ? PENDING : 0;
}

/* The request in the middle is null. */
static void complete_each_way(int way)
{
    static const char *const names[] = {"MPI_Waitany", "MPI_Testany", "MPI_Waitsome", "MPI_Testsome", "MPI_Waitall", "MPI_Testall"};
    MPI_Request requests[PENDING], sends[PENDING];
    MPI_Status statuses[PENDING];
    int in[PENDING][PENDING] = {{0}}, out[PENDING] = {1, 2, 3, 4, 5}, indices[PENDING], left = (1 << PENDING) - 1 - 4, done;
    at(names[way], "of %d receives", PENDING - 1);
    for (int i = 0; i < PENDING; i++)
        if (requests[i] = sends[i] = MPI_REQUEST_NULL, i != 2)
            MPI_Irecv(in[i], PENDING, MPI_INT, MPI_ANY_SOURCE, 50 + i, world, &requests[i]);
    if (way % 2)
        expect("the number of receives that are complete before any send", complete_some(way, requests, indices, statuses), 0);
    wait_for_receiver();
    for (int i = PENDING - 1; i >= 0; i--)
        if (i != 2)
            MPI_Isend(out, i + 1, MPI_INT, after, 50 + i, world, &sends[i]);
    while (left) {
        int count = complete_some(way, requests, indices, statuses);
        for (int k = 0; k < count && k < PENDING; k++) {
            int i = indices[k];
            if (way >= 4 && i == 2) {
                expect_status(&statuses[k], MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_INT, 0);
            } else if (i < 0 || i >= PENDING || !(left & 1 << i)) {
                wrong("the index %d is not that of a pending request", i);
                return;
            } else {
                expect_status(&statuses[k], before, 50 + i, MPI_INT, i + 1);
                expect("the last element", in[i][i], i + 1);
                expect("whether the request is gone", requests[i] == MPI_REQUEST_NULL, 1);
                left &= ~(1 << i);
            }
        }
        if (!expect("whether the count is a number", count >= 0, 1))
            return;
        give_way();
    }
    MPI_Waitall(PENDING, sends, MPI_STATUSES_IGNORE);
    at(names[way], "of null requests");
    done = complete_some(way, requests, indices, statuses);
    expect("the answer", way < 2 ? indices[0] : done, way < 4 ? MPI_UNDEFINED : PENDING);
}

static void peek_cancel_and_free(void)
{
    static int sent = 77;
    MPI_Request request, send;
    MPI_Status status;
    int got = 0, flag = 0;
    AT("MPI_Cancel");
    MPI_Irecv(&got, 1, MPI_INT, before, 60, world, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    expect("whether a receive with no send is cancelled", flag != 0, 1);
    wait_for_receiver();
    AT("MPI_Request_get_status");
    MPI_Irecv(&got, 1, MPI_INT, before, 60, world, &request);
    MPI_Isend(&sent, 1, MPI_INT, after, 60, world, &send);
    MPI_Request_free(&send);
    for (flag = 0; !flag; give_way())
        MPI_Request_get_status(request, &flag, &status);
    expect_status(&status, before, 60, MPI_INT, 1);
    AT("MPI_Wait");
    memset(&status, 0xff, sizeof status);
    MPI_Wait(&request, &status);
    expect_status(&status, before, 60, MPI_INT, 1);
    expect("the message", got, sent);
    MPI_Test_cancelled(&status, &flag);
    expect("whether it is cancelled", flag, 0);
    at("MPI_Wait", "of a null request");
    MPI_Wait(&request, &status);
    expect_status(&status, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_INT, 0);
}

/* A status keeps its count in pieces, of which the upper is easily lost. */
static void count_in_a_status(void)
{
    static const long long counts[] = {0, 65537, INT_MAX, 1LL << 31, (1LL << 32) + 8, (5LL << 33) + 24};
    for (int i = 0; i < COUNT(counts) && (counts[i] <= INT_MAX || sizeof(void *) > 4); i++) {
        MPI_Status status;
        MPI_Count elements = -1;
        int count = 0;
        with("MPI_BYTE", NULL);
        at("MPI_Get_elements_x", "after MPI_Status_set_elements_x of %lld", counts[i]);
        memset(&status, 0, sizeof status);
        MPI_Status_set_elements_x(&status, MPI_BYTE, counts[i]);
        MPI_Status_set_cancelled(&status, i % 2);
        MPI_Get_elements_x(&status, MPI_BYTE, &elements);
        expect("the count", elements, counts[i]);
        MPI_Test_cancelled(&status, &count);
        expect("whether it is cancelled", count != 0, i % 2);
        at("MPI_Get_count", "of %lld bytes", counts[i]);
        MPI_Get_count(&status, MPI_BYTE, &count);
        expect("the count", count, counts[i] > INT_MAX ? MPI_UNDEFINED : counts[i]);
        with("MPI_INT64_T", NULL);
        at("MPI_Get_count", "of %lld bytes", counts[i]);
        MPI_Get_count(&status, MPI_INT64_T, &count);
        expect("the count", count, counts[i] % 8 || counts[i] / 8 > INT_MAX ? MPI_UNDEFINED : counts[i] / 8);
#if MPI_VERSION >= 4
        with("MPI_BYTE", NULL);
        at("MPI_Get_count_c", "of %lld bytes", counts[i]), MPI_Get_count_c(&status, MPI_BYTE, &elements), expect("the count", elements, counts[i]);
        at("MPI_Get_elements_c", "of %lld bytes", counts[i]), MPI_Get_elements_c(&status, MPI_BYTE, &elements), expect("the count", elements, counts[i]);
#endif
    }
}

PART(messages, completion)
{
    with("MPI_INT", NULL);
    for (int way = 0; way < 6; way++)
        complete_each_way(way);
    peek_cancel_and_free();
    count_in_a_status();
}

PART(messages, truncation)
{
    static const int sizes[] = {5, 1021, 70001};
    with("MPI_BYTE", NULL);
    return_errors(), MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    for (int i = 0; i < 2 * COUNT(sizes); i++) {
        int size = sizes[i / 2], room = size - 1 - i % 2 * (size / 2), code;
        unsigned char *in = new_buffer(size, 0), *blank_bytes = new_buffer(size, 0);
        MPI_Request send, receive;
        at(i % 2 ? "MPI_Irecv" : "MPI_Recv", "%d bytes into %d", size, room);
        MPI_Isend(pattern(i), size, MPI_BYTE, after, 1, world, &send);
        if (i % 2)
            MPI_Irecv(in, room, MPI_BYTE, before, 1, world, &receive), code = MPI_Wait(&receive, MPI_STATUS_IGNORE);
        else
            code = MPI_Recv(in, room, MPI_BYTE, before, 1, world, MPI_STATUS_IGNORE);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        expect_class(code, MPI_ERR_TRUNCATE);
        expect_bytes("what lies after the buffer", in + room, blank_bytes, size - room);
        free_buffer(in), free_buffer(blank_bytes);
    }
    /* What did not fit is gone, and comes to no later receive. */
    MPI_Status status;
    MPI_Request last;
    int bytes = 0;
    at("MPI_Probe", "after truncated messages");
    MPI_Isend(NULL, 0, MPI_BYTE, after, 1, world, &last);
    do {
        MPI_Probe(before, 1, world, &status), MPI_Get_count(&status, MPI_BYTE, &bytes);
        expect("the size of the next message", bytes, 0);
        MPI_Recv(NULL, 0, MPI_BYTE, before, 1, world, MPI_STATUS_IGNORE);
    } while (bytes > 0);
    MPI_Wait(&last, MPI_STATUS_IGNORE);
    report_errors();
}
