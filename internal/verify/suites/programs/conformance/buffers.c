/* Where a buffer may lie. A copy loop that is tuned for one machine goes wrong at the ends of a buffer. */
#include "conformance.h"

#include <sys/mman.h>
#include <unistd.h>

enum { OFFSETS = 16 };

/* Each offset of the sender's meets a different one of the receiver's, by shift. */
static void send_at_offsets(int size, int shift, const char *name, MPI_Datatype type, int width)
{
    unsigned char *out[OFFSETS], *in[OFFSETS];
    unsigned first = new_messages(OFFSETS + ranks);
    MPI_Request requests[2 * OFFSETS];
    size -= size % width;
    with(name, NULL);
    at("MPI_Isend", "%d bytes at every offset", size);
    for (int i = 0; i < OFFSETS; i++) {
        out[i] = memcpy(new_buffer(size, i), pattern(first + me + i), size), in[i] = new_buffer(size, (i + shift) % OFFSETS);
        MPI_Irecv(in[i], size / width, type, before, i, world, &requests[i]);
        MPI_Isend(out[i], size / width, type, after, i, world, &requests[OFFSETS + i]);
    }
    MPI_Waitall(2 * OFFSETS, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < OFFSETS; i++) {
        at("MPI_Isend", "%d bytes from offset %d to offset %d", size, i, (i + shift) % OFFSETS);
        expect_bytes("the message", in[i], pattern(first + before + i), size);
        free_buffer(out[i]), free_buffer(in[i]);
    }
}

/* Moves size bytes from out to in with each of the blocking calls. */
static void move_each_way(unsigned char *out, unsigned char *in, int size, const char *where)
{
    unsigned first = new_messages(ranks);
    int root = first / ranks % ranks, position = 0;
    MPI_Request request;
    with("MPI_BYTE", NULL);
    memcpy(out, pattern(first + me), size);
    at("MPI_Send", "%d bytes %s", size, where);
    MPI_Irecv(memset(in, BLANK, size), size, MPI_BYTE, before, 0, world, &request);
    MPI_Send(out, size, MPI_BYTE, after, 0, world);
    await(&request, MPI_STATUS_IGNORE);
    expect_bytes("the message", in, pattern(first + before), size);
    at("MPI_Recv", "%d bytes %s", size, where);
    MPI_Isend(out, size, MPI_BYTE, after, 0, world, &request);
    MPI_Recv(memset(in, BLANK, size), size, MPI_BYTE, before, 0, world, MPI_STATUS_IGNORE);
    await(&request, MPI_STATUS_IGNORE);
    expect_bytes("the message", in, pattern(first + before), size);
    at("MPI_Sendrecv", "%d bytes %s", size, where);
    MPI_Sendrecv(out, size, MPI_BYTE, after, 0, memset(in, BLANK, size), size, MPI_BYTE, before, 0, world, MPI_STATUS_IGNORE);
    expect_bytes("the message", in, pattern(first + before), size);

    at("MPI_Bcast", "%d bytes %s", size, where);
    MPI_Bcast(me == root ? out : memset(in, BLANK, size), size, MPI_BYTE, root, world);
    expect_bytes("the message", me == root ? out : in, pattern(first + root), size);
    at("MPI_Alltoall", "%d bytes %s", size / ranks, where);
    int block = size / ranks, skipped = size - block * ranks;
    MPI_Alltoall(out + skipped, block, MPI_BYTE, in + skipped, block, MPI_BYTE, world);
    for (int peer = 0; peer < ranks; peer++)
        expect_bytes("a block", in + skipped + peer * block, pattern(first + peer) + skipped + me * block, block);
    at("MPI_Pack", "%d bytes %s", size, where);
    int room;
    MPI_Pack_size(size, MPI_BYTE, world, &room);
    void *packed = new_buffer(room, size % OFFSETS);
    MPI_Pack(out, size, MPI_BYTE, packed, room, &position, world);
    room = position, position = 0;
    MPI_Unpack(packed, room, &position, memset(in, BLANK, size), size, MPI_BYTE, world);
    expect_bytes("what was unpacked", in, out, size);
    free_buffer(packed);
}

/* The elements are misaligned on one side, and the packed bytes on the other. */
static void pack_at_offset(int offset, const char *name, MPI_Datatype type, int width)
{
    enum { N = 5, ROOM = 256 };
    for (int side = 0; side < 2; side++) {
        unsigned char *out = memcpy(new_buffer(N * width, side * offset), pattern(offset), N * width), *in = new_buffer(N * width, side * offset);
        unsigned char *packed = new_buffer(ROOM, 0);
        int end = !side * offset, position = end;
        with(name, NULL);
        at("MPI_Pack", "%d elements at offset %d, to position %d", N, side * offset, position);
        MPI_Pack(out, N, type, packed, ROOM, &end, world);
        at("MPI_Unpack", "%d elements from position %d, to offset %d", N, position, side * offset);
        MPI_Unpack(packed, end, &position, in, N, type, world);
        expect_bytes("what was unpacked", in, out, N * width);
        free_buffer(out), free_buffer(in), free_buffer(packed);
    }
}

static void misalign_buffers(void)
{
    static const int sizes[] = {255, 1023, 4097, 16385, 70001};
    for (int size = 1; size <= 67; size++)
        send_at_offsets(size, size, "MPI_BYTE", MPI_BYTE, 1);
    for (int shift = 0; shift < OFFSETS; shift++) {
        send_at_offsets(200 + shift, shift, "MPI_BYTE", MPI_BYTE, 1);
        send_at_offsets(sizes[shift % COUNT(sizes)] + shift, shift, "MPI_BYTE", MPI_BYTE, 1);
    }
    /* A packed structure's members lie so. */
    for (int i = 0; i < 3; i++) {
        send_at_offsets(sizes[i * i], i, "MPI_INT", MPI_INT, sizeof(int));
        send_at_offsets(sizes[i * i], i + 3, "MPI_DOUBLE", MPI_DOUBLE, sizeof(double));
    }
    for (int offset = 0; offset < OFFSETS; offset++) {
        pack_at_offset(offset, "MPI_INT", MPI_INT, sizeof(int)), pack_at_offset(offset, "MPI_INT64_T", MPI_INT64_T, 8);
        pack_at_offset(offset, "MPI_DOUBLE", MPI_DOUBLE, sizeof(double));
    }
    for (int i = 0; i < 2 * OFFSETS; i++) {
        int size = i < OFFSETS ? 61 + i : sizes[i % COUNT(sizes)];
        unsigned char *out = new_buffer(size, i % OFFSETS), *in = new_buffer(size, 3 * i % OFFSETS);
        char where[64];
        snprintf(where, sizeof where, "from offset %d to offset %d", i % OFFSETS, 3 * i % OFFSETS);
        move_each_way(out, in, size, where);
        free_buffer(out), free_buffer(in);
    }
}

PART(buffers, misaligned) { on_a_pair(misalign_buffers); }

/* A protocol changes a header's length below a power of two. */
PART(buffers, sizes)
{
    static const int steps[] = {-97, -57, -33, -9, -3, 1, 17};
    MPI_Request request;
    MPI_Status status;
    with("MPI_BYTE", NULL);
    for (int power = 128; power <= 1 << 17; power *= 2)
        for (int i = 0; i < COUNT(steps); i++) {
            int size = power + steps[i];
            unsigned first = new_messages(ranks);
            unsigned char *in = new_buffer(size, 0);
            at(i % 2 ? "MPI_Send" : "MPI_Isend", "%d bytes", size);
            if (i % 2) {
                MPI_Irecv(in, size, MPI_BYTE, before, 0, world, &request);
                MPI_Send(pattern(first + me), size, MPI_BYTE, after, 0, world), await(&request, &status);
            } else {
                MPI_Isend(pattern(first + me), size, MPI_BYTE, after, 0, world, &request);
                MPI_Recv(in, size, MPI_BYTE, before, 0, world, &status), await(&request, MPI_STATUS_IGNORE);
            }
            expect_status(&status, before, 0, MPI_BYTE, size), expect_bytes("the message", in, pattern(first + before), size);
            free_buffer(in);
        }
}

/* A fault may lie at one size alone: where a header and the data just fill a cell, or a copy loop has no rest. */
static void move_every_size(void)
{
    enum { MOST = 1 << 16, BELOW = 130, ABOVE = 8 };
    unsigned char *out = new_buffer(MOST + ABOVE, 0), *in = new_buffer(MOST + ABOVE + 1, 0);
    struct window w = open_window(CREATED, MOST + 64, 1);
    for (int size = 0, power = 512; size <= MOST + ABOVE; size = size < power + ABOVE ? size + 1 : (power *= 2) - BELOW) {
        const unsigned char *own = memcpy(out, pattern(size + me), size), *other = pattern(size + !me);
        MPI_Request request;
        MPI_Status status;
#define AT_SIZE(call) at(call, "%d bytes", size), memset(in, BLANK, size + 1)
#define EXPECT_SIZE(want) expect_bytes("the data", in, want, size), expect("the byte after it", in[size], BLANK)
        with("MPI_BYTE", NULL);
        AT_SIZE("MPI_Send"), MPI_Irecv(in, size, MPI_BYTE, before, 0, world, &request), MPI_Send(own, size, MPI_BYTE, after, 0, world), await(&request, &status);
        expect_status(&status, before, 0, MPI_BYTE, size), EXPECT_SIZE(other);
        AT_SIZE("MPI_Isend"), MPI_Isend(own, size, MPI_BYTE, after, 0, world, &request), MPI_Recv(in, size, MPI_BYTE, before, 0, world, &status), await(&request, MPI_STATUS_IGNORE);
        expect_status(&status, before, 0, MPI_BYTE, size), EXPECT_SIZE(other);
        if (size > 300 && size % 8)
            continue;
        AT_SIZE("MPI_Bcast"), MPI_Bcast(me == size % 2 ? memcpy(in, own, size) : in, size, MPI_BYTE, size % 2, world), EXPECT_SIZE(pattern(size + size % 2));
        AT_SIZE("MPI_Allreduce"), MPI_Allreduce(MPI_IN_PLACE, me ? memcpy(in, own, size) : in, size, MPI_BYTE, MPI_BXOR, world), EXPECT_SIZE(pattern(size + 1));
        AT_SIZE("MPI_Put"), begin_epoch(&w, LOCK), MPI_Put(own, size, MPI_BYTE, after, size % 8, size, MPI_BYTE, w.handle), MPI_Win_flush(after, w.handle);
        at("MPI_Get", "%d bytes, after MPI_Put", size), MPI_Get(in, size, MPI_BYTE, after, size % 8, size, MPI_BYTE, w.handle), end_epoch(&w, LOCK), EXPECT_SIZE(own);
    }
    close_window(&w), free_buffer(out), free_buffer(in);
}

PART(buffers, every_size) { on_a_pair(move_every_size); }

unsigned char *new_long_message(void)
{
    unsigned char *message = new_buffer(LONGEST, 0);
    for (int done = 0; done < LONGEST; done += MAX_MESSAGE)
        memcpy(message + done, pattern(done / MAX_MESSAGE), LONGEST - done < MAX_MESSAGE ? LONGEST - done : MAX_MESSAGE);
    return message;
}

static void probe_longest(void)
{
    MPI_Status status;
    int found = 0;
    MPI_Probe(0, 1, world, &status), expect_status(&status, 0, 1, MPI_BYTE, LONGEST);
    while (!found)
        MPI_Iprobe(0, 1, world, &found, &status);
    expect_status(&status, 0, 1, MPI_BYTE, LONGEST);
}

/* One rank gives in each call, which halves the memory that is touched. */
static void move_longest(void)
{
    unsigned char *want = new_long_message(), *in = me ? new_buffer(LONGEST, 0) : want;
    const int counts[] = {LONGEST, 0}, places[] = {0, 0}, own = me ? 0 : LONGEST, other = LONGEST - own;
    MPI_Request request;
#define MOVE_LONGEST(call, ...) at(call, "%d bytes", LONGEST), __VA_ARGS__, me ? expect_bytes("the message", in, want, LONGEST), memset(in, BLANK, LONGEST) : in
    with("MPI_BYTE", NULL);
    MOVE_LONGEST("MPI_Send", me ? MPI_Recv(in, LONGEST, MPI_BYTE, 0, 1, world, MPI_STATUS_IGNORE) : MPI_Send(want, LONGEST, MPI_BYTE, 1, 1, world));
    MOVE_LONGEST("MPI_Probe", me ? probe_longest(), MPI_Recv(in, LONGEST, MPI_BYTE, 0, 1, world, MPI_STATUS_IGNORE) : MPI_Ssend(want, LONGEST, MPI_BYTE, 1, 1, world));
    MOVE_LONGEST("MPI_Isend", me ? MPI_Irecv(in, LONGEST, MPI_BYTE, 0, 1, world, &request) : MPI_Isend(want, LONGEST, MPI_BYTE, 1, 1, world, &request),
                 await(&request, MPI_STATUS_IGNORE));
    MOVE_LONGEST("MPI_Sendrecv_replace", MPI_Sendrecv_replace(in, LONGEST, MPI_BYTE, me ? MPI_PROC_NULL : 1, 1, me ? 0 : MPI_PROC_NULL, 1, world, MPI_STATUS_IGNORE));
    MOVE_LONGEST("MPI_Bcast", MPI_Bcast(in, LONGEST, MPI_BYTE, 0, world));
    MOVE_LONGEST("MPI_Gatherv", MPI_Gatherv(want, own, MPI_BYTE, me ? in : NULL, counts, places, MPI_BYTE, 1, world));
    MOVE_LONGEST("MPI_Allreduce", MPI_Allreduce(MPI_IN_PLACE, in, LONGEST, MPI_BYTE, MPI_BOR, world));
    MOVE_LONGEST("MPI_Reduce", MPI_Reduce(want, me ? in : NULL, LONGEST, MPI_BYTE, MPI_BOR, 1, world));
    MOVE_LONGEST("MPI_Allgatherv", MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, in, counts, places, MPI_BYTE, world));
    struct window w = window_over(in, LONGEST, 1);
    MOVE_LONGEST("MPI_Put", MPI_Win_fence(0, w.handle), MPI_Put(want, own, MPI_BYTE, 1, 0, own, MPI_BYTE, w.handle), MPI_Win_fence(0, w.handle));
    MOVE_LONGEST("MPI_Get", MPI_Win_fence(0, w.handle), MPI_Get(in, other, MPI_BYTE, 0, 0, other, MPI_BYTE, w.handle), MPI_Win_fence(0, w.handle));
    MPI_Win_free(&w.handle), free_buffer(want);
    if (me)
        free_buffer(in);
}

/* Among more than two ranks, a long broadcast goes down a tree or a chain in segments. */
static void broadcast_to_all(void)
{
    enum { REST = (1 << 20) + 4099, SIZE = MAX_MESSAGE + REST };
    unsigned char *data = new_buffer(SIZE, 0);
    with("MPI_BYTE", NULL);
    at("MPI_Bcast", "%d bytes on %d ranks", SIZE, ranks);
    if (me == 0)
        memcpy(data, pattern(1), MAX_MESSAGE), memcpy(data + MAX_MESSAGE, pattern(2), REST);
    MPI_Bcast(data, SIZE, MPI_BYTE, 0, world);
    expect_bytes("the message", data, pattern(1), MAX_MESSAGE), expect_bytes("the message's end", data + MAX_MESSAGE, pattern(2), REST);
    free_buffer(data);
}

PART(buffers, longest) { on_a_pair(move_longest), broadcast_to_all(); }

/* A stack that caches registrations must find a part of what it has, and notice that the pages are others. */
static void reuse_addresses(void)
{
    enum { ROOM = 17 << 16 };
    unsigned char *out = NULL, *in = NULL;
    for (int round = 0; round < 2; round++) {
        out = map_pages(out, ROOM), in = map_pages(in, ROOM);
        move_each_way(out, in, ROOM - 1, round ? "mapped anew at the same address" : "in pages of their own");
        if (round)
            move_each_way(out + 70001, in + 9001, 70001, "within an earlier buffer"), move_each_way(out + 9001, in + 70001, 140001, "that overlap an earlier buffer");
        unmap_pages(out, ROOM), unmap_pages(in, ROOM);
    }
    for (int round = 0; round < 3; round++) {
        MPI_Alloc_mem(70001, MPI_INFO_NULL, &out), MPI_Alloc_mem(70001, MPI_INFO_NULL, &in);
        move_each_way(out, in, 70001, "that were freed and allocated anew"), MPI_Free_mem(in), MPI_Free_mem(out);
    }
}

PART(buffers, remapped) { on_a_pair(reuse_addresses); }

/* Each is aligned for whatever fits in it, and apart from the others. */
static void align_allocations(void)
{
    enum { MANY = 80 };
    unsigned char *blocks[MANY];
#define ALLOCATED_BYTES(i) ((i) < 70 ? (i) : 1001 << ((i) - 70))
    for (int i = 0; i < MANY; i++) {
        size_t size = ALLOCATED_BYTES(i), alignment = size >= sizeof(long double) ? __alignof__(long double) : size >= sizeof(double) ? __alignof__(double) : 1;
        at("MPI_Alloc_mem", "%d bytes", (int)size);
        MPI_Alloc_mem(size, MPI_INFO_NULL, &blocks[i]);
        expect("the address's distance from the alignment of what it can hold", (uintptr_t)blocks[i] % alignment, 0);
        if (size)
            memcpy(blocks[i], pattern(i), size);
    }
    for (int i = 0; i < MANY; i++)
        at("MPI_Free_mem", "%d bytes", ALLOCATED_BYTES(i)), expect_bytes("the memory", blocks[i], pattern(i), ALLOCATED_BYTES(i)), MPI_Free_mem(blocks[i]);
}

PART(buffers, pages)
{
    size_t page = sysconf(_SC_PAGESIZE), room = 5 * 65536;
    const int sizes[] = {1, 3, 7, 13, 31, 63, 127, 1001, page - 1, page, page + 1, 16385, 65536, 300001};
    unsigned char *out = map_pages(NULL, room), *in = map_pages(NULL, room), on_stack[2][70001];
    MPI_Request request;
    for (int i = 0; i < COUNT(sizes); i++) {
        move_each_way(out + room - sizes[i], in + room - sizes[i], sizes[i], "that end at an unmapped page");
        move_each_way(out, in, sizes[i], "that begin after an unmapped page");
    }
    move_each_way(out + page - 5, in + page - 3, 11, "across two pages");
    move_each_way(on_stack[0], on_stack[1], 1001, "on the stack"), move_each_way(on_stack[0], on_stack[1], sizeof *on_stack, "on the stack");

    memcpy(out, pattern(me), room);
    mprotect(out, room, PROT_READ);
    for (int i = 0; i < COUNT(sizes); i += 3) {
        at("MPI_Send", "%d bytes that are read-only", sizes[i]);
        MPI_Irecv(in, sizes[i], MPI_BYTE, before, 1, world, &request);
        MPI_Send(out, sizes[i], MPI_BYTE, after, 1, world);
        await(&request, MPI_STATUS_IGNORE);
        expect_bytes("the message", in, pattern(before), sizes[i]);
    }
    unmap_pages(out, room), unmap_pages(in, room);

    align_allocations();
    for (int i = 0; i < COUNT(sizes); i += 3) {
        at("MPI_Alloc_mem", "%d bytes", sizes[i]);
        MPI_Alloc_mem(sizes[i], MPI_INFO_NULL, &out), MPI_Alloc_mem(sizes[i], MPI_INFO_NULL, &in);
        move_each_way(out, in, sizes[i], "from MPI_Alloc_mem");
        MPI_Free_mem(out), MPI_Free_mem(in);
    }
}
