/*
 * Takes an MPI through each of its paths in shared memory, for the QEMU plug-in to watch. With the argument "threads",
 * threads do the talking. One pass shows a missing barrier, so the counts are only what it takes to fill and reuse buffers.
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (int)(sizeof array / sizeof array[0])
enum { LARGEST = 300000, BURST = 160, WORDS = 64, ROUNDS = 6, THREADS = 2 };

static int rank, size, left, right;

static void expect(int holds, const char *what)
{
    if (!holds) {
        printf("rank %d has wrong data in %s\n", rank, what);
        fflush(stdout);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* Never 0, for which memset has a way that QEMU does not show. */
static char mark(int sender, int number) { return 1 + (7 * sender + number) % 127; }

static void exchange(MPI_Comm comm, int tag, int bytes, int number)
{
    char *out = malloc(bytes + 1), *in = malloc(bytes + 1);

    memset(out, mark(rank, number), bytes);
    MPI_Sendrecv(out, bytes, MPI_CHAR, right, tag, in, bytes, MPI_CHAR, left, tag, comm, MPI_STATUS_IGNORE);
    expect(!bytes || (in[0] == mark(left, number) && in[bytes - 1] == in[0]), "a message");
    free(out);
    free(in);
}

/* Enough of them that a stack sets up its fast boxes, and that those wrap around. */
static void small_messages(void)
{
    static const int sizes[] = {0, 1, 8, 24, 100, 200, 500};

    for (int i = 0; i < 40 * COUNT(sizes); i++)
        exchange(MPI_COMM_WORLD, 0, sizes[i % COUNT(sizes)], i);
}

/* One message at a time, so that each queue runs empty. */
static void ping_pong(void)
{
    for (int i = 0; i < 40 * (size - 1); i++) {
        int peer = 1 + i % (size - 1), bytes = i % 5 ? 8 : 3000;
        char buffer[3000] = {mark(0, i)};
        if (rank == 0) {
            (i % 7 ? MPI_Send : MPI_Ssend)(buffer, bytes, MPI_CHAR, peer, 1, MPI_COMM_WORLD);
            MPI_Recv(buffer, bytes, MPI_CHAR, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            expect(buffer[0] == mark(peer, i), "an answer");
        } else if (rank == peer) {
            MPI_Recv(buffer, bytes, MPI_CHAR, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            buffer[0] = mark(rank, i);
            MPI_Send(buffer, bytes, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
        }
    }
}

static void large_messages(void)
{
    static const int sizes[] = {2000, 5000, 12000, 40000, 70000, LARGEST};
    static int out[2 * 20000], in[20000];
    MPI_Datatype strided;

    for (int i = 0; i < 2 * COUNT(sizes); i++)
        exchange(MPI_COMM_WORLD, 2, sizes[i % COUNT(sizes)], i);
    MPI_Type_vector(COUNT(in) / 16, 16, 32, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    out[0] = rank;
    MPI_Sendrecv(out, 1, strided, right, 2, in, COUNT(in), MPI_INT, left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    expect(in[0] == left, "a strided message");
    MPI_Type_free(&strided);
}

/* All send to one rank, which comes late: its queue has several writers, and they run out of buffers. */
static void full_queues(void)
{
    static char buffers[BURST][1500];
    MPI_Request requests[BURST];
    MPI_Status status;

    for (int receiver = 0; receiver < 2; receiver++) {
        if (rank == receiver) {
            usleep(50000);
            for (int i = 0; i < BURST * (size - 1); i++) {
                MPI_Recv(buffers[0], sizeof buffers[0], MPI_CHAR, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &status);
                expect(buffers[0][0] == mark(status.MPI_SOURCE, 0), "a burst");
            }
            continue;
        }
        for (int i = 0; i < BURST; i++) {
            buffers[i][0] = mark(rank, 0);
            MPI_Isend(buffers[i], i % 4 ? 64 : sizeof buffers[i], MPI_CHAR, receiver, 3, MPI_COMM_WORLD, &requests[i]);
        }
        for (int i = 0; i < BURST; i++)
            MPI_Wait(&requests[i], &status);
    }
}

static void collectives(void)
{
    enum { MOST = 3000 };
    int *out = calloc(size * MOST, sizeof *out), *in = calloc(size * MOST, sizeof *in);
    MPI_Request request;

    for (int i = 0; i < 2 * ROUNDS; i++) {
        int count = i % 6 == 5 ? MOST : 1 + 9 * i, root = i % size;
        MPI_Barrier(MPI_COMM_WORLD);
        out[0] = rank == root ? i : -1;
        MPI_Bcast(out, count, MPI_INT, root, MPI_COMM_WORLD);
        expect(out[0] == i, "MPI_Bcast");
        MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, root, MPI_COMM_WORLD);
        MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        expect(in[0] == i * size, "MPI_Allreduce");
        MPI_Allgather(out, count, MPI_INT, in, count, MPI_INT, MPI_COMM_WORLD);
        MPI_Ialltoall(out, count, MPI_INT, in, count, MPI_INT, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    free(out);
    free(in);
}

static void put_words(MPI_Win window, int target, long value)
{
    static long words[WORDS];

    words[0] = words[WORDS - 1] = value;
    MPI_Put(words, WORDS, MPI_LONG, target, 0, WORDS, MPI_LONG, window);
}

static void active_targets(MPI_Win window, const long *own)
{
    MPI_Group world, origin, target;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &left, &origin);
    MPI_Group_incl(world, 1, &right, &target);
    for (int i = 1; i <= ROUNDS; i++) {
        MPI_Win_post(origin, 0, window);
        MPI_Win_start(target, 0, window);
        put_words(window, right, -i);
        MPI_Win_complete(window);
        MPI_Win_wait(window);
        expect(own[WORDS - 1] == -i, "a window after MPI_Win_wait");
    }
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    MPI_Group_free(&world);
    /* The fences come last, as an unpatched MPICH with ch3 can hang in an MPI_Win_complete that follows one. */
    for (int i = 1; i <= ROUNDS; i++) {
        MPI_Win_fence(0, window);
        put_words(window, right, i);
        MPI_Win_fence(0, window);
        expect(own[WORDS - 1] == i, "a window after MPI_Win_fence");
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

/* Nothing but the lock orders these. */
static void locks(MPI_Win window)
{
    long words[WORDS];

    for (int i = 0; i < 4 * ROUNDS; i++) {
        int writes = (i + rank) % 2;
        MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window);
        if (writes)
            put_words(window, 0, 100 * rank + i);
        else
            MPI_Get(words, WORDS, MPI_LONG, 0, 0, WORDS, MPI_LONG, window);
        MPI_Win_unlock(0, window);
        expect(writes || words[0] == words[WORDS - 1], "a locked window");
    }
}

static void atomics(MPI_Win window)
{
    long one = 1, old, seen = 0;

    MPI_Win_lock_all(0, window);
    for (int i = 0; i < 2 * ROUNDS; i++) {
        MPI_Accumulate(&one, 1, MPI_LONG, 0, WORDS, 1, MPI_LONG, MPI_SUM, window);
        MPI_Fetch_and_op(&one, &old, MPI_LONG, 0, WORDS, MPI_SUM, window);
        MPI_Win_flush(0, window);
        /* The second try has the value that the first has seen, and so mostly stores. */
        for (int try = 0; try < 2; try++) {
            long expected = seen, next = seen + 1;
            MPI_Compare_and_swap(&next, &expected, &seen, MPI_LONG, 0, WORDS + 1, window);
            MPI_Win_flush(0, window);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Fetch_and_op(&one, &seen, MPI_LONG, 0, WORDS, MPI_NO_OP, window);
    MPI_Win_unlock_all(window);
    expect(seen == 4 * ROUNDS * size, "a counter");
}

static void windows(void)
{
    enum { CREATED, ALLOCATED, SHARED, BYTES = (WORDS + 2) * sizeof(long) };
    static long memory[WORDS + 2];

    for (int kind = CREATED; kind <= SHARED; kind++) {
        long *own = memory;
        MPI_Win window;
        if (kind == CREATED)
            MPI_Win_create(own, BYTES, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        else
            (kind == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(BYTES, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &own, &window);
        own[WORDS] = own[WORDS + 1] = 0;
        active_targets(window, own);
        MPI_Barrier(MPI_COMM_WORLD);
        locks(window);
        MPI_Barrier(MPI_COMM_WORLD);
        atomics(window);
        MPI_Win_free(&window);
    }
}

static void *talk(void *comm)
{
    static const int sizes[] = {8, 100, 500, 8, 5000, 24};
    int one = 1, sum;

    for (int i = 0; i < 10 * COUNT(sizes); i++)
        exchange(*(MPI_Comm *)comm, 4, i == 30 ? 70000 : sizes[i % COUNT(sizes)], i);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, *(MPI_Comm *)comm);
    expect(sum == size, "a thread's MPI_Allreduce");
    return NULL;
}

static void threads(void)
{
    MPI_Comm comms[THREADS];
    pthread_t others[THREADS];

    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 1; i < THREADS; i++)
        expect(pthread_create(&others[i], NULL, talk, &comms[i]) == 0, "pthread_create");
    talk(&comms[0]);
    for (int i = 1; i < THREADS; i++)
        pthread_join(others[i], NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

static void run(void (*part)(void), const char *name)
{
    double start = MPI_Wtime();

    part();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s: %.2f s\n", name, MPI_Wtime() - start);
    fflush(stdout);
}
#define RUN(part) run(part, #part)

int main(int argc, char **argv)
{
    int threaded = argc > 1 && strcmp(argv[1], "threads") == 0, provided;

    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    if (!threaded) {
        RUN(ping_pong);
        RUN(small_messages);
        RUN(large_messages);
        RUN(full_queues);
        RUN(collectives);
        RUN(windows);
    } else if (provided == MPI_THREAD_MULTIPLE) {
        RUN(threads);
    } else {
        puts("@unsupported");
    }
    return MPI_Finalize();
}
