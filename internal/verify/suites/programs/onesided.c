/* One-sided access in both directions, under fences and under locks. */
#include "smoke.h"

enum { LARGEST_ACCESS = 1 << 20 };
static const int access_sizes[] = {8, 1 << 10, 1 << 15, LARGEST_ACCESS};

struct exposed {
    MPI_Win window;
    unsigned char *memory;
    /* Ranks within the window. */
    int self, other;
};

static void put_under_fence(struct exposed e, struct buffers b, int size)
{
    unsigned first = new_messages(2);
    memcpy(b.out, pattern(first + e.self), size);
    blank(e.memory, size);
    doing("MPI_Put");
    MPI_Win_fence(0, e.window);
    MPI_Put(b.out, size, MPI_BYTE, e.other, 0, size, MPI_BYTE, e.window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, e.window);
    check_message("MPI_Put", e.memory, first + e.other, size);
}

static void accumulate_under_fence(struct exposed e, struct buffers b, int size)
{
    unsigned first = new_messages(4), *sums = (unsigned *)b.in, *terms = (unsigned *)b.out;
    int count = size / sizeof *sums;
    memcpy(e.memory, pattern(first + e.self), size);
    memcpy(terms, pattern(first + 2 + e.self), size);
    doing("MPI_Accumulate");
    MPI_Win_fence(0, e.window);
    MPI_Accumulate(terms, count, MPI_UNSIGNED, e.other, 0, count, MPI_UNSIGNED, MPI_SUM, e.window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, e.window);

    memcpy(sums, pattern(first + e.self), size);
    memcpy(terms, pattern(first + 2 + e.other), size);
    for (int i = 0; i < count; i++)
        sums[i] += terms[i];
    check_bytes("MPI_Accumulate", e.memory, sums, size);
}

static void get_under_lock(struct exposed e, struct buffers b, int size)
{
    unsigned first = new_messages(2);
    doing("MPI_Win_lock and MPI_Get");
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, e.self, 0, e.window);
    memcpy(e.memory, pattern(first + e.self), size);
    MPI_Win_unlock(e.self, e.window);
    blank(b.in, size);
    arrive();
    release();

    MPI_Win_lock(MPI_LOCK_SHARED, e.other, 0, e.window);
    MPI_Get(b.in, size, MPI_BYTE, e.other, 0, size, MPI_BYTE, e.window);
    MPI_Win_unlock(e.other, e.window);
    check_message("MPI_Get", b.in, first + e.other, size);
}

/* Joins the first and the last rank without the others, which are resting. */
static MPI_Comm pair_communicator(void)
{
    MPI_Comm across, pair;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, partner(), TAG_READY, &across);
    MPI_Intercomm_merge(across, job.rank != 0, &pair);
    MPI_Comm_free(&across);
    return pair;
}

void test_onesided(void)
{
    struct exposed e = {.self = job.rank != 0, .other = job.rank == 0};
    doing("MPI_Intercomm_merge");
    MPI_Comm pair = pair_communicator();
    doing("MPI_Win_create");
    MPI_Alloc_mem(LARGEST_ACCESS + GUARD, MPI_INFO_NULL, &e.memory);
    MPI_Win_create(e.memory, LARGEST_ACCESS + GUARD, 1, MPI_INFO_NULL, pair, &e.window);
    for (int i = 0; i < COUNT(access_sizes); i++) {
        int size = access_sizes[i];
        try_size(size);
        struct buffers b = get_buffers(size + GUARD);
        put_under_fence(e, b, size);
        accumulate_under_fence(e, b, size);
        get_under_lock(e, b, size);
        put_buffers(b);
    }
    doing("MPI_Win_free");
    MPI_Win_free(&e.window);
    MPI_Free_mem(e.memory);
    MPI_Comm_free(&pair);
}
