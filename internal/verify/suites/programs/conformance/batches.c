/* Batches of messages whose number, sizes, modes and matching are drawn at random, as queues fill and drain in a program. */
#include "conformance.h"

enum { MOST_IN_A_BATCH = 270 };

/* Each rank sends the same batch. In every other one the messages are alike, as a stack may treat a run of them as one. */
static void pass_batch(int round)
{
    uint64_t series = random_of(round);
    int are_alike = draw_below(&series, 2), count = 1 + (are_alike ? draw_below(&series, MOST_IN_A_BATCH) : draw_size(&series, 7));
    int receives_first = draw_below(&series, 2), size = draw_size(&series, count > 16 ? 14 : 17);
    int sizes[MOST_IN_A_BATCH], tags[MOST_IN_A_BATCH], room = 0;
    unsigned first = new_messages(count + ranks);
    unsigned char *in[MOST_IN_A_BATCH];
    MPI_Request requests[2 * MOST_IN_A_BATCH];
    MPI_Status statuses[2 * MOST_IN_A_BATCH];
    for (int i = 0; i < count; i++)
        sizes[i] = are_alike ? size : draw_size(&series, 15), tags[i] = are_alike ? 1 : draw_below(&series, 3), room += sizes[i] + MPI_BSEND_OVERHEAD;
    enum mode mode = draw_below(&series, 2) ? STANDARD : draw_below(&series, receives_first ? MODES : READY);
    void *attached = allocate(room);
    at(send_names[mode][NONBLOCKING], "%d messages of %s %d bytes, %s", count, are_alike ? "just" : "other sizes after", sizes[0], receives_first ? "posted first" : "sent first");
    MPI_Buffer_attach(attached, room);
    for (int half = 0; half < 2; half++, wait_for_receiver())
        for (int i = 0; i < count; i++)
            if (half == receives_first)
                send_in_mode(are_alike || draw_below(&series, 2) ? mode : STANDARD, NONBLOCKING, pattern(first + me + i), sizes[i], MPI_BYTE, tags[i], &requests[count + i]);
            else
                MPI_Irecv(in[i] = new_buffer(sizes[i], draw_below(&series, 2) * 5), sizes[i], MPI_BYTE, are_alike || draw_below(&series, 3) ? before : MPI_ANY_SOURCE,
                          are_alike || draw_below(&series, 3) ? tags[i] : MPI_ANY_TAG, world, &requests[i]);
    MPI_Waitall(2 * count, requests, statuses);
    for (int i = 0; i < count; i++)
        expect_status(&statuses[i], before, tags[i], MPI_BYTE, sizes[i]), expect_bytes("a message", in[i], pattern(first + before + i), sizes[i]), free_buffer(in[i]);
    MPI_Buffer_detach(&attached, &room), free(attached);
}

/* More long messages than a stack has room for are under way before the first receive. */
static void pass_backlog(void)
{
    enum { MESSAGES = 140, SIZE = 70001 };
    unsigned char *in = new_buffer(SIZE, 0);
    MPI_Request sends[MESSAGES];
    at("MPI_Isend", "%d times %d bytes before any receive", MESSAGES, SIZE);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Isend(pattern(i), SIZE, MPI_BYTE, after, 0, world, &sends[i]);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Recv(in, SIZE, MPI_BYTE, before, 0, world, MPI_STATUS_IGNORE), expect_bytes("a message", in, pattern(i), SIZE);
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE), free_buffer(in);
}

static void pass_batches(void)
{
    with("MPI_BYTE", NULL), pass_backlog(), repeat(pass_batch, 100, 0.5);
}

PART(messages, batches) { on_a_pair(pass_batches); }
