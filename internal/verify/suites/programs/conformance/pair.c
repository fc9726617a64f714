/* Narrows the world to two ranks. */
#include "conformance.h"

/* Has the ranks of the world, and none of its messages. */
static MPI_Comm pair_signals;
static int in_pair;

void await_somehow(MPI_Request *request, MPI_Status *status)
{
    static uint64_t series;
    int index;
    switch (in_pair && *request != MPI_REQUEST_NULL ? draw_below(&series, 6) : 0) {
    case 1:
    case 2: MPI_Wait(request, status); break;
    case 3: MPI_Waitall(1, request, status == MPI_STATUS_IGNORE ? MPI_STATUSES_IGNORE : status); break;
    case 4: MPI_Waitany(1, request, &index, status); break;
    default: (await)(request, status);
    }
}

void wait_for_receiver(void)
{
    MPI_Comm comm = in_pair ? pair_signals : MPI_COMM_WORLD;
    MPI_Request requests[2];
    MPI_Irecv(NULL, 0, MPI_BYTE, in_pair ? job.rank == 0 : after, GO, comm, &requests[0]);
    MPI_Isend(NULL, 0, MPI_BYTE, in_pair ? job.rank == 0 : before, GO, comm, &requests[1]);
    await(&requests[0], MPI_STATUS_IGNORE), await(&requests[1], MPI_STATUS_IGNORE);
}

void on_a_pair(void (*check)(void))
{
    MPI_Comm all = world, pair;
    with(NULL, NULL);
    AT("MPI_Comm_split");
    in_pair = me == 0 || me == ranks - 1;
    MPI_Comm_split(all, in_pair ? 0 : MPI_UNDEFINED, me, &pair);
    if (in_pair) {
        MPI_Comm_dup(world = pair, &pair_signals);
        me = me != 0, ranks = 2, before = after = !me;
        take_turns(2), check(), take_turns(job.ranks_per_host);
        with(NULL, NULL);
        AT("MPI_Comm_free");
        MPI_Comm_free(&pair_signals), MPI_Comm_free(&pair);
        release_idle_ranks();
    } else {
        take_turns(0);
        idle_until_released();
        AT("-");
        take_turns(job.ranks_per_host);
    }
    in_pair = 0;
    join_world(all);
    /* Those that slept have fallen behind. */
    new_messages(tell(new_messages(0)) - new_messages(0));
}

static void (*lone_check)(void);

static void check_on_first(void)
{
    MPI_Comm pair = world;
    if (me == 0)
        join_world(MPI_COMM_SELF), lone_check(), join_world(pair);
}

void on_one_rank(void (*check)(void)) { lone_check = check, on_a_pair(check_on_first); }
