/* MPI_THREAD_MULTIPLE makes a stack choose other components and take locks, also for a program with one thread. */
#include "conformance.h"

/* Runs another test's part. These have no known bug, which would need a second entry. */
#define AGAIN(test, name)                                                                                              \
    do {                                                                                                               \
        extern void test_##test##_##name(void);                                                                        \
        MPI_Comm own = world;                                                                                          \
        test_##test##_##name(), join_world(own);                                                                       \
    } while (0)

PART(threads, other_messages)
{
    if (!has_threads())
        return;
    AGAIN(messages, all_to_all);
    AGAIN(messages, completion);
    AGAIN(messages, corners);
    AGAIN(messages, requests);
    AGAIN(messages, waiting);
}

PART(threads, other_collectives)
{
    if (!has_threads())
        return;
    AGAIN(communicators, callbacks);
    AGAIN(communicators, corners);
    AGAIN(communicators, creation);
    AGAIN(communicators, grids);
    AGAIN(communicators, overlapping);
    AGAIN(exchanges, overlapping);
    AGAIN(exchanges, neighbours);
    AGAIN(reductions, inter);
    exchange_briefly(world, 0), reduce_briefly(world, 0);
}

PART(threads, other_windows)
{
    if (!job.shares_memory)
        skip("between hosts, a stack may have no one-sided component that takes threads");
    if (!job.shares_memory || !has_threads())
        return;
    AGAIN(atomics, order);
    AGAIN(windows, memory);
    AGAIN(windows, nobody);
    AGAIN(windows, kinds);
}

static int crossing_call;
static const char *const crossing_names[] = {"MPI_Comm_dup", "MPI_Comm_split", "MPI_Comm_create", "MPI_Barrier", "MPI_Allreduce", "MPI_Bcast", "MPI_Send", "MPI_Ssend", "MPI_Probe"};

static void pass_long_message(MPI_Comm comm, int receives)
{
    enum { SIZE = 70001 };
    unsigned char *in = new_buffer(SIZE, 0);
    receives ? MPI_Recv(in, SIZE, MPI_BYTE, !me, 0, comm, MPI_STATUS_IGNORE) : MPI_Send(pattern(0), SIZE, MPI_BYTE, !me, 0, comm);
    expect_bytes("the message", in, pattern(0), receives * SIZE), free_buffer(in);
}

/* The two ranks' threads come in opposite orders, so a lock that is held while a call waits is a deadlock. */
static void cross(int thread)
{
    MPI_Comm comm = thread_comms[thread], made = MPI_COMM_NULL;
    MPI_Group group;
    int value = thread;
    pause_for(0.002 * (me ? thread : THREADS - 1 - thread));
    switch (crossing_call) {
    case 0: MPI_Comm_dup(comm, &made); break;
    case 1: MPI_Comm_split(comm, 0, 0, &made); break;
    case 2: MPI_Comm_group(comm, &group), MPI_Comm_create(comm, group, &made), MPI_Group_free(&group); break;
    case 3: MPI_Barrier(comm); break;
    case 4: MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, comm); break;
    case 5: MPI_Bcast(&value, 1, MPI_INT, thread == 0 ? 1 : 0, comm); break;
    case 6: pass_long_message(comm, me != (thread != 0)); break;
    default:
        if (me == (thread != 0) && crossing_call == 8)
            MPI_Probe(!me, 0, comm, MPI_STATUS_IGNORE);
        me == (thread != 0) ? MPI_Recv(&value, 1, MPI_INT, !me, 0, comm, MPI_STATUS_IGNORE) : MPI_Ssend(&value, 1, MPI_INT, !me, 0, comm);
    }
    expect("the value", value, thread);
    if (made != MPI_COMM_NULL)
        MPI_Comm_free(&made);
}

PART(threads, crossing)
{
    if (!has_threads())
        return;
    copy_for_threads(world);
    for (crossing_call = 0; crossing_call < COUNT(crossing_names); crossing_call++)
        at(crossing_names[crossing_call], "in %d threads, in another order on each rank", THREADS), in_threads(cross);
    free_thread_copies();
}

#if MPI_VERSION >= 4

enum { PARTITIONS_EACH = 8, PARTITION_BYTES = 1001 };
static MPI_Request partitioned[2];

static void ready_own_partitions(int thread)
{
    for (int i = 0; i < PARTITIONS_EACH; i++)
        MPI_Pready(i * THREADS + thread, partitioned[0]), pause_for(0.00001);
}

PART(threads, partitioned)
{
    enum { PARTITIONS = THREADS * PARTITIONS_EACH };
    if (!has_threads())
        return;
    unsigned char *in = new_buffer(PARTITIONS * PARTITION_BYTES, 0);
    with("MPI_BYTE", NULL), at("MPI_Pready", "in %d threads at once", THREADS);
    MPI_Psend_init((void *)pattern(me), PARTITIONS, PARTITION_BYTES, MPI_BYTE, after, 0, world, MPI_INFO_NULL, &partitioned[0]);
    MPI_Precv_init(in, PARTITIONS, PARTITION_BYTES, MPI_BYTE, before, 0, world, MPI_INFO_NULL, &partitioned[1]);
    MPI_Startall(2, partitioned), in_threads(ready_own_partitions), MPI_Waitall(2, partitioned, MPI_STATUSES_IGNORE);
    expect_bytes("the message", in, pattern(before), PARTITIONS * PARTITION_BYTES);
    MPI_Request_free(&partitioned[0]), MPI_Request_free(&partitioned[1]), free_buffer(in);
}

#else

PART(threads, partitioned) { skip("this MPI is older than version 4"); }

#endif
