/* Which of several waiting messages a wildcard takes, and what its status then says. */
#include "conformance.h"

enum { WAITING = 8 };

/* Messages that wait are taken in the order of their sending, whatever their tags. */
static void take_any_tag_in_order(int way)
{
    static const char *const names[] = {"MPI_Recv", "MPI_Irecv", "MPI_Probe", "MPI_Mprobe"};
    static const int tags[WAITING] = {5, 6, 4, 4, 5, 300, 0, 1};
    static const int numbers[WAITING] = {0, 1, 2, 3, 4, 5, 6, 7};
    MPI_Request sends[WAITING], receive;
    at(names[way], "of any tag, with %d messages waiting", WAITING);
    for (int i = 0; i < WAITING; i++)
        MPI_Isend(&numbers[i], 1, MPI_INT, after, tags[i], world, &sends[i]);
    MPI_Probe(before, tags[WAITING - 1], world, MPI_STATUS_IGNORE);
    for (int i = 0; i < WAITING; i++) {
        int got = -1, source = i % 2 ? MPI_ANY_SOURCE : before;
        MPI_Message message;
        MPI_Status status;
        if (way == 0)
            MPI_Recv(&got, 1, MPI_INT, source, MPI_ANY_TAG, world, &status);
        else if (way == 1)
            MPI_Irecv(&got, 1, MPI_INT, source, MPI_ANY_TAG, world, &receive), await(&receive, &status);
        else if (way == 2)
            MPI_Probe(source, MPI_ANY_TAG, world, &status), MPI_Recv(&got, 1, MPI_INT, before, status.MPI_TAG, world, MPI_STATUS_IGNORE);
        else
            MPI_Mprobe(source, MPI_ANY_TAG, world, &message, &status), MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        expect("the message's number", got, i), expect_status(&status, before, tags[i], MPI_INT, 1);
    }
    for (int i = 0; i < WAITING; i++)
        await(&sends[i], MPI_STATUS_IGNORE);
}

/* Here no rank has its number in MPI_COMM_WORLD, which a status must not give. */
PART(messages, wildcards)
{
    MPI_Comm whole = world, rotated;
    MPI_Comm_split(world, 0, after, &rotated);
    join_world(rotated);
    with("MPI_INT", NULL);
    for (int way = 0; way < 4; way++)
        take_any_tag_in_order(way);
    join_world(whole);
    MPI_Comm_free(&rotated);
}
