/* The point-to-point tests. Each tries every size, smallest first. */
#include "smoke.h"

/* Rank 0 marks its last round by the tag. Filling and checking are outside the timed part. */
static double ping(struct buffers b, int size, int tag)
{
    MPI_Status status;
    double start = MPI_Wtime();
    MPI_Send(b.out, size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD);
    MPI_Recv(b.in, size, MPI_BYTE, partner(), tag, MPI_COMM_WORLD, &status);
    double seconds = MPI_Wtime() - start;
    check_status("MPI_Recv", &status, partner(), size);
    return seconds;
}

static int pong(struct buffers b, int size)
{
    MPI_Status status;
    MPI_Recv(b.in, size, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    check_status("MPI_Recv", &status, 0, size);
    MPI_Send(b.out, size, MPI_BYTE, 0, status.MPI_TAG, MPI_COMM_WORLD);
    return status.MPI_TAG;
}

/* Goes round twice at least, and more while that is quick, so that small queues wrap. */
static double best_round_trip(struct buffers b, int size)
{
    enum { MAX_ROUNDS = 200 };
    const double enough_seconds = 0.002, start = MPI_Wtime();
    const int mine = job.rank != 0;
    double best = 0;
    for (int round = 1, tag = TAG_DATA; tag != TAG_LAST; round++) {
        unsigned first = new_messages(2);
        memcpy(b.out, pattern(first + mine), size);
        blank(b.in, size);
        if (job.rank == 0) {
            if (round == MAX_ROUNDS || (round >= 2 && MPI_Wtime() - start > enough_seconds))
                tag = TAG_LAST;
            double seconds = ping(b, size, tag);
            if (round == 1 || seconds < best)
                best = seconds;
        } else {
            tag = pong(b, size);
        }
        check_message("MPI_Recv", b.in, first + !mine, size);
    }
    return best;
}

void test_pingpong(void)
{
    for (int i = 0; i < job.size_count; i++) {
        int size = job.sizes[i];
        try_size(size);
        struct buffers b = get_buffers(size + GUARD);
        double seconds = best_round_trip(b, size);
        put_buffers(b);
        if (job.rank == 0)
            say("latency %.3f", seconds / 2 * 1e6);
    }
}

/* Times a window of sends, from when the receives are posted until all are complete. */
static void send_window(unsigned char *out, unsigned first, int window, int size)
{
    MPI_Request requests[MAX_WINDOW];
    MPI_Status statuses[MAX_WINDOW];
    for (int i = 0; i < window; i++)
        memcpy(out + i * (size + GUARD), pattern(first + i), size);
    MPI_Recv(NULL, 0, MPI_BYTE, partner(), TAG_READY, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double start = MPI_Wtime();
    for (int i = 0; i < window; i++)
        MPI_Isend(out + i * (size + GUARD), size, MPI_BYTE, partner(), TAG_DATA, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(window, requests, statuses);
    MPI_Recv(NULL, 0, MPI_BYTE, partner(), TAG_DONE, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double seconds = MPI_Wtime() - start;
    if (seconds > 0)
        say("rate %.3f", (double)window * size / seconds / 1e6);
}

/* The messages share one tag, so this also checks that none overtakes another. */
static void receive_window(unsigned char *in, unsigned first, int window, int size)
{
    MPI_Request requests[MAX_WINDOW];
    MPI_Status statuses[MAX_WINDOW];
    for (int i = 0; i < window; i++) {
        blank(in + i * (size + GUARD), size);
        MPI_Irecv(in + i * (size + GUARD), size, MPI_BYTE, 0, TAG_DATA, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Send(NULL, 0, MPI_BYTE, 0, TAG_READY, MPI_COMM_WORLD);
    MPI_Waitall(window, requests, statuses);
    MPI_Send(NULL, 0, MPI_BYTE, 0, TAG_DONE, MPI_COMM_WORLD);
    for (int i = 0; i < window; i++) {
        check_status("MPI_Irecv", &statuses[i], 0, size);
        check_message("MPI_Irecv", in + i * (size + GUARD), first + i, size);
    }
}

/* A window holds about 2 MiB, in at least two messages. */
int window_for(int size)
{
    int window = (2 << 20) / (size ? size : 1);
    return window < 2 ? 2 : window > MAX_WINDOW ? MAX_WINDOW : window;
}

void test_bandwidth(void)
{
    for (int i = 0; i < job.size_count; i++) {
        int size = job.sizes[i], window = window_for(size);
        try_size(size);
        struct buffers b = get_buffers(window * (size + GUARD));
        unsigned first = new_messages(window);
        if (job.rank == 0)
            send_window(b.out, first, window, size);
        else
            receive_window(b.in, first, window, size);
        put_buffers(b);
    }
}

/* All ranks send at once, to the right for one size and to the left for the next. */
void test_ring(void)
{
    for (int i = 0; i < job.size_count; i++) {
        int size = job.sizes[i], step = i % 2 ? job.ranks - 1 : 1;
        int to = (job.rank + step) % job.ranks, from = (job.rank + job.ranks - step) % job.ranks;
        job.peer = from;
        try_size(size);
        struct buffers b = get_buffers(size + GUARD);
        unsigned first = new_messages(job.ranks);
        memcpy(b.out, pattern(first + job.rank), size);
        blank(b.in, size);

        MPI_Request send, receive;
        MPI_Status status;
        MPI_Isend(b.out, size, MPI_BYTE, to, TAG_DATA, MPI_COMM_WORLD, &send);
        MPI_Irecv(b.in, size, MPI_BYTE, from, TAG_DATA, MPI_COMM_WORLD, &receive);
        await(&receive, &status);
        await_peer(to, &send, MPI_STATUS_IGNORE);
        check_status("MPI_Irecv", &status, from, size);
        check_message("MPI_Irecv", b.in, first + from, size);
        put_buffers(b);
    }
}
