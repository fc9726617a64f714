/* The forms of a collective, and the communicators that it is tried on. */
#include "conformance.h"

#include <ctype.h>

MPI_Request form_request;
void (*before_waiting)(void);
int with_large_counts;

static struct held_back {
    void *buffer, *copy;
    size_t bytes;
} held_back[2];
static int held_back_count;

/* The name lasts until the next call. */
const char *name_in_form(enum form form, const char *name)
{
    static char text[64];
    if (form == NONBLOCKING)
        snprintf(text, sizeof text, "MPI_I%c%s", tolower(name[0]), name + 1);
    else
        snprintf(text, sizeof text, "MPI_%s%s", name, form == PERSISTENT ? "_init" : "");
    return text;
}

void hold_back(void *buffer, size_t bytes)
{
    held_back[held_back_count++] = (struct held_back){buffer, memcpy(allocate(bytes + 1), buffer, bytes), bytes};
    memset(buffer, BLANK, bytes);
}

void finish_form(enum form form)
{
    if (held_back_count)
        MPI_Start(&form_request), await(&form_request, MPI_STATUS_IGNORE);
    while (held_back_count) {
        struct held_back h = held_back[--held_back_count];
        memcpy(h.buffer, h.copy, h.bytes), free(h.copy);
    }
    if (form == PERSISTENT)
        MPI_Start(&form_request);
    if (before_waiting)
        before_waiting();
    if (form != BLOCKING)
        await(&form_request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(&form_request);
}

void on_each_size(void (*check)(MPI_Comm comm, int rank, int size))
{
    check(MPI_COMM_WORLD, me, ranks);
    for (int smaller = 1; smaller <= ranks / 2; smaller++) {
        MPI_Comm part;
        int rank, size;
        with(NULL, NULL);
        AT("MPI_Comm_split");
        /* In reverse order, so that a rank is not the same as in the world. */
        MPI_Comm_split(world, me < smaller, -me, &part);
        MPI_Comm_rank(part, &rank);
        MPI_Comm_size(part, &size);
        check(part, rank, size);
        MPI_Comm_free(&part);
    }
}

void on_drawn_communicators(int count, void (*check)(MPI_Comm comm, int rank, int size, uint64_t seed))
{
    for (int turn = 0; turn < count; turn++) {
        uint64_t seed = random_of(turn), place = random_of(seed + me);
        MPI_Comm comm;
        int rank, size;
        with(NULL, NULL), AT("MPI_Comm_split");
        /* Every other one has all ranks. */
        MPI_Comm_split(world, turn % 2 && (me + turn / 2) % ranks <= turn / 2 % 2, (int)(place % 1000), &comm);
        MPI_Comm_rank(comm, &rank), MPI_Comm_size(comm, &size);
        if (size > 1)
            check(comm, rank, size, seed);
        MPI_Comm_free(&comm);
    }
}
