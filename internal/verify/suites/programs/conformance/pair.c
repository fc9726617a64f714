/* Narrows the world to two ranks. */
#include "conformance.h"

/* Has the ranks of the world, and none of its messages. */
static MPI_Comm pair_signals;
static int in_pair;

void wait_for_receiver(void)
{
    MPI_Comm comm = in_pair ? pair_signals : MPI_COMM_WORLD;
    MPI_Request requests[2];
    MPI_Irecv(NULL, 0, MPI_BYTE, after, GO, comm, &requests[0]);
    MPI_Isend(NULL, 0, MPI_BYTE, before, GO, comm, &requests[1]);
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
        check();
        with(NULL, NULL);
        AT("MPI_Comm_free");
        MPI_Comm_free(&pair_signals), MPI_Comm_free(&pair);
        release_idle_ranks();
    } else {
        take_turns(0);
        idle_until_released();
        AT("-");
        take_turns(1);
    }
    in_pair = 0;
    join_world(all);
    /* Those that slept have fallen behind. */
    new_messages(tell(new_messages(0)) - new_messages(0));
}
