/* Checked traffic among all ranks: every connection at once, and any of them for a long time. */
#include "smoke.h"

/* Sends a window of messages to one rank while it takes one from another. Each rank of the
 * team has window numbers from first on. The buffers are new, and used from an offset that
 * changes, so that an address left over from an earlier message is a wrong one. */
void exchange(int to, int from, unsigned first, int window, int size)
{
    enum { OFFSETS = 61 };
    const int offset = first % OFFSETS, stride = size + GUARD;
    unsigned char *out = allocate(OFFSETS + window * stride), *in = allocate(OFFSETS + window * stride);
    MPI_Request sends[MAX_WINDOW], receives[MAX_WINDOW];
    char what[64];
    snprintf(what, sizeof what, "MPI_Irecv from rank %d", from);

    for (int i = 0; i < window; i++) {
        blank(in + offset + i * stride, size);
        MPI_Irecv(in + offset + i * stride, size, MPI_BYTE, from, TAG_DATA, MPI_COMM_WORLD, &receives[i]);
        memcpy(out + offset + i * stride, pattern(first + job.rank * window + i), size);
        MPI_Isend(out + offset + i * stride, size, MPI_BYTE, to, TAG_DATA, MPI_COMM_WORLD, &sends[i]);
    }
    job.peer = from;
    for (int i = 0; i < window; i++) {
        MPI_Status status;
        await(&receives[i], &status);
        check_status(what, &status, from, size);
        check_message(what, in + offset + i * stride, first + from * window + i, size);
    }
    for (int i = 0; i < window; i++)
        await_peer(to, &sends[i], MPI_STATUS_IGNORE);
    free(out);
    free(in);
}

static int ahead(int distance) { return (job.rank + distance) % job.ranks; }
static int behind(int distance) { return (job.rank + job.ranks - distance) % job.ranks; }

/* Both ends of each connection speak first, as stacks that connect on demand must settle that race. */
static void greet(int nearest, int count, unsigned first, int size)
{
    const int stride = size + GUARD;
    unsigned char *in = allocate((size_t)count * stride);
    MPI_Request *sends = allocate(2 * count * sizeof *sends), *receives = sends + count;
    for (int i = 0; i < count; i++) {
        blank(in + i * stride, size);
        MPI_Irecv(in + i * stride, size, MPI_BYTE, behind(nearest + i), TAG_DATA, MPI_COMM_WORLD, &receives[i]);
        MPI_Isend((void *)pattern(first + job.rank + nearest + i), size, MPI_BYTE, ahead(nearest + i), TAG_DATA,
                  MPI_COMM_WORLD, &sends[i]);
    }
    for (int i = 0; i < count; i++) {
        MPI_Status status;
        char what[64];
        job.peer = behind(nearest + i);
        snprintf(what, sizeof what, "MPI_Irecv from rank %d", job.peer);
        await(&receives[i], &status);
        check_status(what, &status, job.peer, size);
        check_message(what, in + i * stride, first + job.peer + nearest + i, size);
    }
    for (int i = 0; i < count; i++)
        await_peer(ahead(nearest + i), &sends[i], MPI_STATUS_IGNORE);
    free(sends);
    free(in);
}

/* The larger message needs an answer on most fabrics, and with it the connection's way back. */
void test_wireup(void)
{
    enum { PEERS_AT_ONCE = 256 };
    static const int sizes[] = {8, 32768};
    for (int i = 0; i < COUNT(sizes); i++) {
        unsigned first = new_messages(2 * job.ranks);
        try_size(sizes[i]);
        for (int nearest = 1; nearest < job.ranks; nearest += PEERS_AT_ONCE) {
            int left = job.ranks - nearest;
            doing("the exchange with every other rank");
            greet(nearest, left < PEERS_AT_ONCE ? left : PEERS_AT_ONCE, first, sizes[i]);
        }
    }
}

/* Goes through the distances between ranks in turn, with sizes of the sweep in no order. */
void test_soak(void)
{
    const double start = now(), seconds_between_reports = 0.5;
    double reported = 0, messages = 0, bytes = 0;
    unsigned dice = 1;
    int distance = 0, more;
    do {
        dice = dice * 1103515245u + 12345u;
        int size = job.sizes[(dice >> 16) % job.size_count], window = window_for(size);
        distance = distance % (job.ranks - 1) + 1;
        exchange(ahead(distance), behind(distance), new_messages(job.ranks * window), window, size);
        arrive();

        double seconds = now() - start;
        messages += (double)job.ranks * window;
        bytes += (double)job.ranks * window * size;
        more = tell(seconds < job.seconds);
        if (job.rank == 0 && (!more || seconds - reported > seconds_between_reports)) {
            say("traffic %.3f %.0f %.0f", seconds, messages, bytes);
            reported = seconds;
        }
    } while (more);
}
