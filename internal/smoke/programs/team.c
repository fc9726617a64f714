/* Keeps ranks in step with empty messages, so that no test leans on the collectives. */
#include "smoke.h"

#include <sched.h>
#include <time.h>

int partner(void) { return job.rank == 0 ? job.ranks - 1 : 0; }

/* MPI_Wait, but it lets others run: some stacks spin even when ranks outnumber cores. */
void await(MPI_Request *request, MPI_Status *status)
{
    enum { POLLS_PER_YIELD = 64 };
    int done = 0;
    for (unsigned polls = 1; !done; polls++) {
        MPI_Test(request, &done, status);
        if (!done && polls % POLLS_PER_YIELD == 0)
            sched_yield();
    }
}

static void signal_rank(int rank, int tag)
{
    MPI_Request request;
    MPI_Isend(NULL, 0, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &request);
    await(&request, MPI_STATUS_IGNORE);
}

static void await_rank(int rank, int tag)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &request);
    await(&request, MPI_STATUS_IGNORE);
}

/* The team is a binary tree with rank 0 at its root. */
static int parent(void) { return job.team == PAIR ? 0 : (job.rank - 1) / 2; }

static int children(int child[2])
{
    int count = 0;
    if (job.team == PAIR) {
        child[0] = partner();
        return job.rank == 0;
    }
    for (int rank = 2 * job.rank + 1; rank < job.ranks && count < 2; rank++)
        child[count++] = rank;
    return count;
}

/* Returns on rank 0 once the whole team has called it. A rank that failed never does. */
void arrive(void)
{
    int child[2];
    for (int i = children(child); i-- > 0;)
        await_rank(child[i], TAG_ARRIVE);
    if (job.rank != 0)
        signal_rank(parent(), TAG_ARRIVE);
}

/* Returns on the others once rank 0 has called it. */
void release(void)
{
    int child[2];
    if (job.rank != 0)
        await_rank(parent(), TAG_RELEASE);
    for (int i = children(child); i-- > 0;)
        signal_rank(child[i], TAG_RELEASE);
}

/* Announces a size. That also tells the driver that the one before was good on every rank. */
void try_size(int size)
{
    arrive();
    job.size = size;
    if (job.rank == 0)
        say("try %d", size);
    release();
}

/* Ranks outside the pair sleep, and leave it the cores. */
void rest_until_released(void)
{
    const struct timespec nap = {.tv_nsec = 5 * 1000 * 1000};
    MPI_Request request;
    int done = 0;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, TAG_DONE, MPI_COMM_WORLD, &request);
    while (!done) {
        nanosleep(&nap, NULL);
        /* A stack may look at the network only once in several polls. */
        for (int polls = 0; polls < 16 && !done; polls++)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

void release_resting_ranks(void)
{
    for (int rank = 1; job.rank == 0 && rank < job.ranks - 1; rank++)
        signal_rank(rank, TAG_DONE);
}
