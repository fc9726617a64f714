/* That a barrier holds ranks back. */
#include "conformance.h"

enum { LEFT = 100 };

/* Whoever leaves a barrier says so, and must not be heard by a rank that has yet to enter it. */
static void listen_for_leavers(MPI_Comm comm, double seconds)
{
    MPI_Status status;
    int heard = 0;
    for (int polls = 0; polls < 64 && !heard; polls++) {
        if (polls % 16 == 0)
            pause_for(seconds / 4);
        MPI_Iprobe(MPI_ANY_SOURCE, LEFT, comm, &heard, &status);
    }
    if (heard)
        wrong("rank %d has left it before this one has entered", status.MPI_SOURCE);
}

static void hold_barriers(MPI_Comm comm, int rank, int size)
{
    for (enum form form = 0; form < PERSISTENT; form++)
        for (int late = 0; late < size; late++) {
            at(name_in_form(form, "Barrier"), "on %d ranks", size);
            if (rank == late && size > 1)
                listen_for_leavers(comm, 0.003);
            COLLECTIVE(form, Barrier, Ibarrier, comm);
            if (rank != late)
                MPI_Send(NULL, 0, MPI_BYTE, late, LEFT, comm);
            for (int peer = 0; rank == late && peer < size; peer++)
                if (peer != late)
                    MPI_Recv(NULL, 0, MPI_BYTE, peer, LEFT, comm, MPI_STATUS_IGNORE);
        }
}

/* The last rank is late, and the first group must wait for it. With one try for each form, it listens longer. */
static void hold_barriers_between_groups(void)
{
    MPI_Comm inter = join_groups();
    for (enum form form = 0; form < PERSISTENT; form++) {
        at(name_in_form(form, "Barrier"), "between two groups");
        if (me == ranks - 1)
            listen_for_leavers(world, 0.02);
        COLLECTIVE(form, Barrier, Ibarrier, inter);
        if (me == 0)
            MPI_Send(NULL, 0, MPI_BYTE, ranks - 1, LEFT, world);
        if (me == ranks - 1)
            MPI_Recv(NULL, 0, MPI_BYTE, 0, LEFT, world, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&inter);
}

PART(exchanges, barrier)
{
    on_each_size(hold_barriers);
    hold_barriers_between_groups();
}

static struct window barrier_window;
static volatile int *reached[MAX_RANKS];

/* Each rank of a host says in shared memory which barrier it has come to. */
static void pass_barrier(int round)
{
    const struct window *w = &barrier_window;
    at("MPI_Barrier", "in round %d", round);
    *reached[w->rank] = round + 1;
    MPI_Win_sync(w->handle), MPI_Barrier(MPI_COMM_WORLD), MPI_Win_sync(w->handle);
    for (int rank = 0; rank < w->size; rank++)
        expect("whether every rank has come to it", *reached[rank] > round, 1);
}

PART(exchanges, barriers_in_a_row)
{
    struct window *w = &barrier_window;
    *w = open_window(SHARED, 64, 1);
    for (int rank = 0, unit; rank < w->size; rank++)
        MPI_Win_shared_query(w->handle, rank, &(MPI_Aint){0}, &unit, &reached[rank]);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->handle), repeat(pass_barrier, 300, 1), MPI_Win_unlock_all(w->handle), close_window(w);
}
