/* MPI_THREAD_MULTIPLE: the threads of every rank call MPI at once. They report through the main thread's subject. */
#include "conformance.h"

#include <pthread.h>
#include <sched.h>

enum { THREAD_ROUNDS = 40 };

MPI_Comm thread_comms[THREADS];
static MPI_Win thread_window;
static long long thread_sums[THREADS];
static pthread_barrier_t start_together;
static void (*thread_work)(int thread);

static void *start_thread(void *number)
{
    pthread_barrier_wait(&start_together);
    thread_work((int)(intptr_t)number);
    return NULL;
}

void in_threads(void (*work)(int thread))
{
    pthread_t threads[THREADS];
    pthread_attr_t small_stack;
    thread_work = work, pattern(0); /* Its first call fills the pool. */
    pthread_barrier_init(&start_together, NULL, THREADS);
    /* The last has little stack, unless the C library wants more. MPICH over UCX overflows half as much, which is what musl gives. */
    pthread_attr_init(&small_stack), pthread_attr_setstacksize(&small_stack, 256 << 10), pthread_attr_setguardsize(&small_stack, 1 << 20);
    for (intptr_t i = 1; i < THREADS; i++)
        if ((i < THREADS - 1 || pthread_create(&threads[i], &small_stack, start_thread, (void *)i)) && pthread_create(&threads[i], NULL, start_thread, (void *)i))
            fail("launch", "cannot start a thread");
    start_thread(NULL);
    for (int i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&start_together), pthread_attr_destroy(&small_stack);
}

void copy_for_threads(MPI_Comm parent)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(parent, &thread_comms[i]);
}

void free_thread_copies(void)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&thread_comms[i]);
}

void meet_threads(void) { pthread_barrier_wait(&start_together); }

static void ask_who_is_main(int thread)
{
    int is_main = -1, level = -1;
    MPI_Is_thread_main(&is_main), expect("whether it is the main thread", is_main != 0, thread == 0);
    MPI_Query_thread(&level), expect("MPI_Query_thread", level, MPI_THREAD_MULTIPLE);
}

static void exchange_by_tag(int thread)
{
    static const int sizes[] = {8, 1021, 61, 20001};
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        int size = sizes[(round + thread) % COUNT(sizes)];
        unsigned first = (round * THREADS + thread) * MAX_RANKS;
        unsigned char *in = new_buffer(size, 0);
        MPI_Request requests[2];
        MPI_Status status;
        if (round % 8 == 7) {
            MPI_Sendrecv(pattern(first + me), size, MPI_BYTE, after, thread, in, size, MPI_BYTE, before, thread, world, &status);
        } else if (round % 4 == 1) {
            MPI_Irecv(in, size, MPI_BYTE, before, thread, world, &requests[0]);
            MPI_Send(pattern(first + me), size, MPI_BYTE, after, thread, world);
            await(&requests[0], &status);
        } else {
            MPI_Irecv(in, size, MPI_BYTE, before, thread, world, &requests[0]);
            MPI_Isend(pattern(first + me), size, MPI_BYTE, after, thread, world, &requests[1]);
            await(&requests[0], &status), await(&requests[1], MPI_STATUS_IGNORE);
        }
        expect_status(&status, before, thread, MPI_BYTE, size);
        expect_bytes("a message", in, pattern(first + before), size);
        free_buffer(in);
    }
}

/* Long messages take several steps, between which another thread may come. */
static void send_in_a_burst(int thread)
{
    enum { SIZE = 70001 };
    unsigned char *in = new_buffer(SIZE, 0);
    MPI_Request sends[THREAD_ROUNDS], receive;
    for (int i = 0; i < THREAD_ROUNDS; i++)
        MPI_Isend(pattern(thread * THREAD_ROUNDS + i), SIZE, MPI_BYTE, after, thread, world, &sends[i]), sched_yield();
    for (int i = 0; i < THREAD_ROUNDS; i++) {
        MPI_Irecv(in, SIZE, MPI_BYTE, before, thread, world, &receive), await(&receive, MPI_STATUS_IGNORE);
        expect_bytes("a message", in, pattern(thread * THREAD_ROUNDS + i), SIZE);
    }
    for (int i = 0; i < THREAD_ROUNDS; i++)
        await(&sends[i], MPI_STATUS_IGNORE);
    free_buffer(in);
}

/* Each message goes to just one of the threads that look for any. */
static void share_messages(int thread)
{
    int numbers[THREAD_ROUNDS];
    MPI_Request requests[THREAD_ROUNDS];
    for (int i = 0; i < THREAD_ROUNDS; i++)
        numbers[i] = thread * THREAD_ROUNDS + i, MPI_Isend(&numbers[i], 1, MPI_INT, after, numbers[i], thread_comms[0], &requests[i]);
    thread_sums[thread] = 0;
    for (int received = 0, found, got; received < THREAD_ROUNDS; received += found) {
        MPI_Message message;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, thread_comms[0], &found, &message, &status);
        if (found)
            MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE), expect("the message of a tag", got, status.MPI_TAG), thread_sums[thread] += got;
        sched_yield();
    }
    for (int i = 0; i < THREAD_ROUNDS; i++)
        await(&requests[i], MPI_STATUS_IGNORE);
}

/* A blocked thread must not keep out the one that it waits for. */
static void wait_for_another_thread(int thread)
{
    int value = 42;
    if (thread == 0)
        value = 0, MPI_Recv(&value, 1, MPI_INT, me, 99, world, MPI_STATUS_IGNORE), expect("the message", value, 42);
    else if (thread == 1)
        pause_for(0.002), MPI_Send(&value, 1, MPI_INT, me, 99, world);
}

static void reduce_on_own_copy(int thread)
{
    MPI_Comm copy;
    for (int round = 0; round < 8; round++)
        meet_threads(), MPI_Comm_dup(thread_comms[thread], &copy), MPI_Comm_free(&copy);
    MPI_Comm_dup(thread_comms[thread], &copy);
    for (int round = 0; round < THREAD_ROUNDS / 4; round++) {
        int value = 1000 * thread + round + me, sum = 0;
        MPI_Request request;
        round % 3 ? (MPI_Iallreduce(&value, &sum, 1, MPI_INT, MPI_SUM, copy, &request), await(&request, MPI_STATUS_IGNORE), 0)
                  : MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, copy);
        expect("a sum", sum, (1000 * thread + round) * ranks + ranks * (ranks - 1) / 2);
    }
    for (int round = 0; round < THREAD_ROUNDS / 4; round++) {
        int values[2 * THREADS + 4] = {0}, last = 2 * (thread + 1);
        MPI_Datatype spaced;
        MPI_Type_vector(thread + 2, 1, 2, MPI_INT, &spaced), MPI_Type_commit(&spaced);
        values[0] = values[last] = 100 * round + me + 1;
        MPI_Bcast(values, 1, spaced, round % ranks, copy);
        expect("what was broadcast first", values[0], 100 * round + round % ranks + 1), expect("what was broadcast last", values[last], values[0]);
        MPI_Type_free(&spaced);
    }
    MPI_Comm_free(&copy);
}

/* A race may show once in thousands, so this goes on for as long as a moment lasts on any rank. */
static void reduce_many_times(int thread)
{
    double end = now() + 0.2;
    for (int round = 0, stops = 0; !stops && round < 2000; round++) {
        int values[] = {1000 * thread + round + me, now() > end}, sums[] = {0, 0};
        MPI_Allreduce(values, sums, 2, MPI_INT, MPI_SUM, thread_comms[thread]), stops = sums[1];
        expect("a sum", sums[0], (1000 * thread + round) * ranks + ranks * (ranks - 1) / 2);
        sched_yield();
    }
}

/* No call waits for another rank, so the threads can take turns many times. */
static void take_turns_alone(int thread)
{
    for (int round = 1; round <= 10 * THREAD_ROUNDS; round++) {
        int value = 1000 * thread + round, got = 0, sum = 0;
        MPI_Request requests[2];
        MPI_Irecv(&got, 1, MPI_INT, 0, 0, thread_comms[thread], &requests[0]), MPI_Isend(&value, 1, MPI_INT, 0, 0, thread_comms[thread], &requests[1]);
        round % 2 ? MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) : (MPI_Wait(&requests[0], MPI_STATUS_IGNORE), MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
        MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, thread_comms[thread]), expect("what came of a message and a sum", sum, value);
        sched_yield();
    }
}

static void copy_integers(void *in, void *both, int *count, MPI_Datatype *type) { (void)type, memcpy(both, in, *count * sizeof(int)); }

/* The threads take turns in each of the other calls, on a communicator of one. A few rounds have more data than a stack should hold. */
static void call_each_alone(int thread)
{
    static const char *const calls[] = {"Reduce",     "Scan",      "Reduce_scatter_block", "Gather",     "Scatterv",    "Allgather", "Alltoall",      "Iallreduce",
                                        "Ialltoall",  "Sendrecv",  "Ssend",                "Probe",      "Mprobe",      "Recv_init", "Rsend",         "Cancel",
                                        "Comm_dup",   "Comm_split", "Comm_create",         "Op_create",  "Comm_get_attr", "Info_set"};
    enum { MOST = 40001 };
    MPI_Comm comm = thread_comms[thread], made;
    int *in = new_buffer(MOST * sizeof *in, 0), *out = new_buffer(MOST * sizeof *out, 0), zero = 0, found, key;
    MPI_Request request;
    MPI_Message message;
    MPI_Group group;
    MPI_Info info;
    MPI_Op op;
    for (int turn = 0; turn < COUNT(calls) * 100; turn++, sched_yield()) {
        int count = turn % 100 ? 3 : MOST, bytes = count * sizeof *in;
        memcpy(out, pattern(turn + thread), bytes), memset(in, BLANK, bytes);
#define ALL_OF(buffer) buffer, count, MPI_INT
#define AND_WAIT(call) call, MPI_Wait(&request, MPI_STATUS_IGNORE)
        switch (turn / 100) {
        case 0: MPI_Reduce(out, ALL_OF(in), MPI_SUM, 0, comm); break;
        case 1: MPI_Scan(out, ALL_OF(in), MPI_MAX, comm), MPI_Barrier(comm); break;
        case 2: MPI_Reduce_scatter_block(out, ALL_OF(in), MPI_SUM, comm); break;
        case 3: MPI_Gather(ALL_OF(out), ALL_OF(in), 0, comm), MPI_Bcast(ALL_OF(in), 0, comm); break;
        case 4: MPI_Scatterv(out, &count, &zero, MPI_INT, ALL_OF(in), 0, comm); break;
        case 5: MPI_Allgather(ALL_OF(out), ALL_OF(in), comm); break;
        case 6: MPI_Alltoall(ALL_OF(out), ALL_OF(in), comm); break;
        case 7: AND_WAIT(MPI_Iallreduce(out, ALL_OF(in), MPI_SUM, comm, &request)), AND_WAIT(MPI_Ibarrier(comm, &request)); break;
        case 8: AND_WAIT(MPI_Ialltoall(ALL_OF(out), ALL_OF(in), comm, &request)), AND_WAIT(MPI_Ibcast(ALL_OF(in), 0, comm, &request)); break;
        case 9: MPI_Sendrecv(ALL_OF(out), 0, 0, ALL_OF(in), 0, 0, comm, MPI_STATUS_IGNORE), MPI_Sendrecv_replace(ALL_OF(in), 0, 0, 0, 0, comm, MPI_STATUS_IGNORE); break;
        case 10: MPI_Irecv(ALL_OF(in), 0, 0, comm, &request), AND_WAIT(MPI_Ssend(ALL_OF(out), 0, 0, comm)); break;
        case 11: MPI_Issend(ALL_OF(out), 0, 0, comm, &request), MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE), AND_WAIT(MPI_Recv(ALL_OF(in), 0, 0, comm, MPI_STATUS_IGNORE)); break;
        case 12: MPI_Isend(ALL_OF(out), 0, 0, comm, &request), MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE), AND_WAIT(MPI_Mrecv(ALL_OF(in), &message, MPI_STATUS_IGNORE)); break;
        case 13: MPI_Recv_init(ALL_OF(in), 0, 0, comm, &request), MPI_Start(&request), AND_WAIT(MPI_Send(ALL_OF(out), 0, 0, comm)), MPI_Request_free(&request); break;
        case 14: MPI_Irecv(ALL_OF(in), 0, 0, comm, &request), MPI_Rsend(ALL_OF(out), 0, 0, comm), MPI_Waitany(1, &request, &found, MPI_STATUS_IGNORE); break;
        case 15: MPI_Irecv(ALL_OF(in), 0, 0, comm, &request), AND_WAIT(MPI_Cancel(&request)), MPI_Reduce_local(out, ALL_OF(in), MPI_BOR); break;
        case 16: MPI_Comm_dup(comm, &made), MPI_Allreduce(out, ALL_OF(in), MPI_SUM, made), MPI_Comm_free(&made); break;
        case 17: MPI_Comm_split(comm, 0, 0, &made), MPI_Allreduce(out, ALL_OF(in), MPI_SUM, made), MPI_Comm_free(&made); break;
        case 18: MPI_Comm_group(comm, &group), MPI_Comm_create(comm, group, &made), MPI_Reduce(out, ALL_OF(in), MPI_MIN, 0, made), MPI_Comm_free(&made), MPI_Group_free(&group); break;
        case 19: MPI_Op_create(copy_integers, 0, &op), MPI_Reduce_local(out, ALL_OF(in), op), MPI_Op_free(&op); break;
        case 20:
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL), MPI_Comm_set_attr(comm, key, out), sched_yield();
            void *value = NULL;
            MPI_Comm_get_attr(comm, key, &value, &found), MPI_Comm_delete_attr(comm, key), MPI_Comm_free_keyval(&key), memcpy(in, out, value == out ? bytes : 0);
            break;
        default: MPI_Info_create(&info), MPI_Info_set(info, "key", "value"), MPI_Info_get_nkeys(info, &found), MPI_Info_free(&info), memcpy(in, out, found == 1 ? bytes : 0);
        }
        if (memcmp(in, out, bytes))
            wrong("MPI_%s has given another result", calls[turn / 100]);
    }
    free_buffer(in), free_buffer(out);
}

/* A request belongs to no thread. */
static void hand_on_requests(int thread)
{
    static MPI_Request requests[THREADS][2];
    static int values[THREADS][2];
    for (int round = 0, next = (thread + 1) % THREADS; round < THREAD_ROUNDS / 4; round++) {
        values[thread][0] = 10 * round + thread;
        MPI_Irecv(&values[thread][1], 1, MPI_INT, before, thread, world, &requests[thread][1]), MPI_Isend(&values[thread][0], 1, MPI_INT, after, thread, world, &requests[thread][0]);
        meet_threads();
        await(&requests[next][0], MPI_STATUS_IGNORE), await(&requests[next][1], MPI_STATUS_IGNORE), expect("another thread's message", values[next][1], 10 * round + next);
        meet_threads();
    }
}

static void make_own_types(int thread)
{
    for (int round = 0; round < 10 * THREAD_ROUNDS; round++) {
        int out[3 * THREADS], packed[2 * 3 * THREADS], in[3] = {0}, end = 0, position = 0;
        MPI_Datatype type;
        for (int i = 0; i < COUNT(out); i++)
            out[i] = 100 * round + 10 * thread + i;
        MPI_Type_vector(3, 1, thread + 1, MPI_INT, &type), MPI_Type_commit(&type);
        MPI_Pack(out, 1, type, packed, sizeof packed, &end, world);
        MPI_Unpack(packed, end, &position, in, 3, MPI_INT, world);
        expect("the last element", in[2], out[2 * thread + 2]);
        MPI_Type_free(&type);
    }
}

static void take_tickets(int thread)
{
    static const long long one = 1;
    thread_sums[thread] = 0;
    for (int round = 0; round < THREAD_ROUNDS / 4; round++) {
        long long ticket;
        MPI_Request request;
        MPI_Rget_accumulate(&one, 1, MPI_LONG_LONG, &ticket, 1, MPI_LONG_LONG, 0, 0, 1, MPI_LONG_LONG, MPI_SUM, thread_window, &request);
        await(&request, MPI_STATUS_IGNORE);
        thread_sums[thread] += ticket;
    }
}

/* Each thread has a place of its own in rank 0's window, behind the counter. */
enum { PLACE = 8 };
static int host_rank;

static void put_and_get_strided(int thread)
{
    MPI_Aint place = sizeof(long long) + (host_rank * THREADS + thread) * PLACE * sizeof(int);
    for (int round = 0; round < THREAD_ROUNDS / 4; round++) {
        int out[2] = {100 * thread + round, -round}, in[2] = {0, 1};
        MPI_Datatype spaced;
        MPI_Type_vector(2, 1, thread + 2, MPI_INT, &spaced), MPI_Type_commit(&spaced);
        MPI_Put(out, 2, MPI_INT, 0, place, 1, spaced, thread_window), MPI_Win_flush(0, thread_window), sched_yield();
        MPI_Get(in, 2, MPI_INT, 0, place, 1, spaced, thread_window), MPI_Win_flush(0, thread_window);
        expect_bytes("what came back", in, out, sizeof out);
        MPI_Type_free(&spaced);
    }
}

static MPI_Datatype fresh_type;

/* The threads share a datatype that none has used yet, and one flushes while the others begin. */
static void transfer_at_once(int thread)
{
    MPI_Aint place = sizeof(long long) + (host_rank * THREADS + thread) * PLACE * sizeof(int);
    for (int round = 0; round < THREAD_ROUNDS / 2; round++) {
        int out[2] = {100 * thread + round, -round}, in[2] = {0, 1};
        if (thread == 0)
            MPI_Type_vector(2, 1, 2, MPI_INT, &fresh_type), MPI_Type_commit(&fresh_type);
        for (int gets = 0; gets < 2; gets++) {
            meet_threads();
            if (thread == round % (2 * THREADS))
                MPI_Win_flush_all(thread_window);
            gets ? MPI_Get(in, 2, MPI_INT, 0, place, 1, fresh_type, thread_window) : MPI_Put(out, 2, MPI_INT, 0, place, 1, fresh_type, thread_window);
            MPI_Win_flush(0, thread_window);
        }
        expect_bytes("what came back", in, out, sizeof out), meet_threads();
        if (thread == 0)
            MPI_Type_free(&fresh_type);
    }
}

/* The threads take turns in each atomic call, on their own places. */
static void count_in_own_place(int thread)
{
    MPI_Aint place = sizeof(long long) + (host_rank * THREADS + thread) * PLACE * sizeof(int);
    const int one = 1, zero = 0;
    MPI_Put(&zero, 1, MPI_INT, 0, place, 1, MPI_INT, thread_window), MPI_Win_flush(0, thread_window);
    for (int count = 0, got; count < 400; count++, sched_yield()) {
        int next = count + 1;
        got = count;
        count % 4 == 0   ? MPI_Fetch_and_op(&one, &got, MPI_INT, 0, place, MPI_SUM, thread_window)
        : count % 4 == 1 ? MPI_Accumulate(&one, 1, MPI_INT, 0, place, 1, MPI_INT, MPI_SUM, thread_window)
        : count % 4 == 2 ? MPI_Compare_and_swap(&next, &count, &got, MPI_INT, 0, place, thread_window)
                         : MPI_Get_accumulate(&one, 1, MPI_INT, &got, 1, MPI_INT, 0, place, 1, MPI_INT, MPI_SUM, thread_window);
        MPI_Win_flush(0, thread_window), expect("the counter", got, count);
    }
}

/* The threads have had each of the numbers below count once. */
static void expect_each_once(MPI_Comm comm, long long count)
{
    long long sum = 0;
    for (int i = 0; i < THREADS; i++)
        sum += thread_sums[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG_LONG, MPI_SUM, comm);
    expect("the sum of what the threads got", sum, count * (count - 1) / 2);
}

int has_threads(void)
{
    if (job.thread_level != MPI_THREAD_MULTIPLE)
        skip("this MPI does not provide MPI_THREAD_MULTIPLE");
    return job.thread_level == MPI_THREAD_MULTIPLE;
}

#define AT_ONCE(call) at(call, "in %d threads at once", THREADS)

PART(threads, calls)
{
    if (!has_threads())
        return;
    copy_for_threads(world);
    AT_ONCE("MPI_Is_thread_main"), in_threads(ask_who_is_main);
    AT_ONCE("MPI_Isend"), in_threads(exchange_by_tag), in_threads(send_in_a_burst);
    AT_ONCE("MPI_Improbe"), in_threads(share_messages), expect_each_once(MPI_COMM_SELF, THREADS * THREAD_ROUNDS);
    AT_ONCE("MPI_Recv"), in_threads(wait_for_another_thread);
    AT_ONCE("MPI_Allreduce"), in_threads(reduce_on_own_copy), in_threads(reduce_many_times);
    AT_ONCE("MPI_Pack"), in_threads(make_own_types);
    free_thread_copies(), copy_for_threads(MPI_COMM_SELF);
    AT_ONCE("MPI_Wait"), in_threads(take_turns_alone);
    AT_ONCE("-"), in_threads(call_each_alone);
    AT_ONCE("MPI_Test"), in_threads(hand_on_requests);
    free_thread_copies();
}

PART(threads, window)
{
    MPI_Comm host;
    long long *counter;
    int size;
    if (!has_threads())
        return;
    /* Between hosts, a stack may have no one-sided component that takes threads. */
    AT("MPI_Win_allocate_shared");
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &size), MPI_Comm_rank(host, &host_rank);
    MPI_Win_allocate_shared(sizeof *counter + size * THREADS * PLACE * sizeof(int), 1, MPI_INFO_NULL, host, &counter, &thread_window);
    watch_window(thread_window);
    MPI_Win_lock_all(0, thread_window);
    *counter = 0;
    MPI_Win_sync(thread_window), MPI_Barrier(host);
    with("vector", NULL);
    AT_ONCE("MPI_Put"), in_threads(put_and_get_strided), in_threads(transfer_at_once);
    with("MPI_INT", NULL), AT_ONCE("MPI_Fetch_and_op"), in_threads(count_in_own_place);
    with("MPI_LONG_LONG", "MPI_SUM");
    AT_ONCE("MPI_Rget_accumulate"), in_threads(take_tickets);
    MPI_Win_unlock_all(thread_window);
    expect_each_once(host, size * THREADS * (THREAD_ROUNDS / 4));
    MPI_Win_free(&thread_window), MPI_Comm_free(&host);
}

#ifndef MPI_MODE_CREATE

PART(threads, file) { skip(NO_MPI_IO); }

#else

static struct file thread_file = {.name = "smoke-threads", .ranks = 1, .is_synced_seldom = 1};

static void write_own_places(int thread)
{
    enum { PIECE = 61 };
    for (int round = 0; round < 100; round++, sched_yield()) {
        unsigned char in[PIECE] = {0};
        MPI_Offset offset = (round * THREADS + thread) * PIECE;
        TRY(MPI_File_write_at, thread_file.handle, offset, pattern(0) + offset, PIECE, MPI_BYTE, MPI_STATUS_IGNORE);
        TRY(MPI_File_read_at, thread_file.handle, offset, in, PIECE, MPI_BYTE, MPI_STATUS_IGNORE), expect_bytes("what was read", in, pattern(0) + offset, PIECE);
    }
}

PART(threads, file)
{
    thread_file.comm = MPI_COMM_SELF;
    if (has_threads() && me == 0 && open_file(&thread_file, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE))
        AT_ONCE("MPI_File_write_at"), in_threads(write_own_places), TRY(MPI_File_close, &thread_file.handle);
}

#endif
