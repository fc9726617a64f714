/* The memory that a window may have. */
#include "conformance.h"

/* Each rank has a size and a unit of its own, and rank 0 may have no memory. The target's unit counts. */
static void use_uneven_window(int allocates, int first_is_empty)
{
    int unit = 4 * (me + 1), count = me == 0 && first_is_empty ? 0 : 100 * (me + 1), value = me + 1, *own = NULL;
    MPI_Win window;
    with("MPI_INT", NULL);
    at(flavour_names[allocates], "with a size and a unit for each rank");
    if (allocates)
        MPI_Win_allocate(count * sizeof *own, unit, MPI_INFO_NULL, world, &own, &window);
    else
        MPI_Win_create(own = new_buffer(count * sizeof *own, 0), count * sizeof *own, unit, MPI_INFO_NULL, world, &window);
    watch_window(window);
    for (int i = 0; i < count; i++)
        own[i] = 0;
    MPI_Win_fence(0, window);
    if (after || !first_is_empty)
        MPI_Put(&value, 1, MPI_INT, after, 99, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    for (int i = 0; i < count; i++)
        expect("an element", own[i], i == 99 * (me + 1) ? before + 1 : 0);
    /* The origin's own size does not count in any call. */
    int got[3] = {0}, has_target = after || !first_is_empty;
    at("MPI_Fetch_and_op", "and the other calls, with a size and a unit for each rank"), MPI_Win_fence(0, window);
    if (has_target) {
        MPI_Accumulate(&value, 1, MPI_INT, after, 99, 1, MPI_INT, MPI_SUM, window), MPI_Fetch_and_op(&value, &got[0], MPI_INT, after, 99, MPI_SUM, window);
        MPI_Get_accumulate(&value, 1, MPI_INT, &got[1], 1, MPI_INT, after, 99, 1, MPI_INT, MPI_SUM, window);
    }
    MPI_Win_fence(0, window);
    if (has_target)
        MPI_Get(&got[2], 1, MPI_INT, after, 99, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    for (int i = 0; has_target && i < 3; i++)
        expect("what was fetched", got[i], (i + 2) * value);
    MPI_Win_free(&window);
    if (!allocates)
        free_buffer(own);
}

/* The regions are in static data, on the heap and on the stack, whose addresses use different bits. */
static void attach_regions(void)
{
    static int in_data[4];
    int on_stack[4], *regions[] = {in_data, (int *)map_pages(before_carry(1), 1 << 16), on_stack};
    MPI_Aint own[COUNT(regions)], next[COUNT(regions)];
    MPI_Win window;
    with("MPI_INT", NULL);
    at("MPI_Win_attach", "of several regions");
    MPI_Win_create_dynamic(MPI_INFO_NULL, world, &window), watch_window(window);
    for (int i = 0; i < COUNT(regions); i++)
        MPI_Win_attach(window, memset(regions[i], 0, sizeof in_data), sizeof in_data), MPI_Get_address(regions[i] + 3, &own[i]);
    MPI_Sendrecv(own, COUNT(own), MPI_AINT, before, 0, next, COUNT(next), MPI_AINT, after, 0, world, MPI_STATUS_IGNORE);
    for (int left = COUNT(regions); left > 0; left--) {
        MPI_Win_fence(0, window);
        for (int i = 0; i < left; i++)
            MPI_Accumulate(&left, 1, MPI_INT, after, next[i], 1, MPI_INT, MPI_SUM, window);
        MPI_Win_fence(0, window);
        MPI_Win_detach(window, regions[left - 1]);
    }
    MPI_Win_free(&window);
    expect("the three sums, as digits", 100 * in_data[3] + 10 * regions[1][3] + on_stack[3], 653);
    unmap_pages((unsigned char *)regions[1], 1 << 16);
}

/* The parts may lie apart, and MPI_PROC_NULL asks for the first that is not empty. */
static void share_apart(void)
{
    MPI_Comm host;
    MPI_Info info;
    MPI_Win window;
    MPI_Aint bytes;
    unsigned char *own, *theirs;
    int rank, size, unit;
    with(NULL, NULL);
    at("MPI_Win_allocate_shared", "with alloc_shared_noncontig");
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank), MPI_Comm_size(host, &size);
    MPI_Info_create(&info), MPI_Info_set(info, "alloc_shared_noncontig", "true");
    MPI_Win_allocate_shared(4099 * rank, 1, info, host, &own, &window), watch_window(window);
    MPI_Win_fence(0, window);
    if (rank)
        memcpy(own, pattern(rank), 4099 * rank);
    MPI_Win_fence(0, window);
    for (int peer = 0; size > 1 && peer < size; peer++) {
        at("MPI_Win_shared_query", "of %s %d", peer ? "rank" : "MPI_PROC_NULL, for rank", peer + !peer);
        MPI_Win_shared_query(window, peer ? peer : MPI_PROC_NULL, &bytes, &unit, &theirs);
        if (expect("whether the size is at least what was asked", bytes >= 4099 * (peer + !peer), 1))
            expect_bytes("its part", theirs, pattern(peer + !peer), 4099 * (peer + !peer));
    }
    MPI_Win_free(&window), MPI_Info_free(&info), MPI_Comm_free(&host);
}

/* A stack may pad each rank's part, and must then do so wherever it works out an address. */
static void allocate_odd_size(enum flavour flavour)
{
    enum { SIZE = 1001 };
    unsigned char *own, *base = NULL;
    MPI_Comm comm;
    MPI_Win window;
    int rank, size, found;
    with("MPI_BYTE", NULL);
    at(flavour_names[flavour], "of %d bytes on each rank", SIZE);
    flavour == SHARED ? MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm) : MPI_Comm_dup(world, &comm);
    MPI_Comm_rank(comm, &rank), MPI_Comm_size(comm, &size);
    (flavour == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(SIZE, 1, MPI_INFO_NULL, comm, &own, &window);
    MPI_Win_get_attr(window, MPI_WIN_BASE, &base, &found), expect("the distance from MPI_WIN_BASE to the base", own - base, 0);
    MPI_Win_fence(0, window);
    MPI_Put(pattern(rank), SIZE, MPI_BYTE, (rank + 1) % size, 0, SIZE, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    expect_bytes("what was put", own, pattern((rank + size - 1) % size), SIZE);
    MPI_Win_free(&window), MPI_Comm_free(&comm);
}

PART(windows, empty)
{
    MPI_Win window;
    void *base, *first;
    MPI_Aint bytes = -1;
    int unit;
    for (int shares = 0; shares <= job.shares_memory; shares++) {
        at(flavour_names[shares ? SHARED : ALLOCATED], "of no bytes on any rank");
        (shares ? MPI_Win_allocate_shared : MPI_Win_allocate)(0, 1, MPI_INFO_NULL, world, &base, &window);
        MPI_Win_fence(0, window), MPI_Win_fence(0, window), MPI_Win_free(&window);
    }
    at("MPI_Win_shared_query", "of MPI_PROC_NULL, on a window of one rank"), MPI_Win_allocate_shared(64, 8, MPI_INFO_NULL, MPI_COMM_SELF, &base, &window);
    MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &unit, &first), expect("the size", bytes, 64), expect("whether it gives the base", first == base, 1);
    MPI_Win_free(&window);
}

/* A stack keeps its regions sorted, and may merge those that share a page. */
static void attach_and_detach(int apart)
{
    enum { REGIONS = 8, CHANGES = 40 };
    static __attribute__((aligned(4096))) int memory[REGIONS * 4096];
    memset(memory, 0, sizeof memory);
    int attached[REGIONS] = {0};
    MPI_Aint own, first;
    MPI_Win window;
    with("MPI_INT", NULL), AT("MPI_Win_create_dynamic"), MPI_Win_create_dynamic(MPI_INFO_NULL, world, &window), watch_window(window);
    MPI_Get_address(memory, &own), MPI_Sendrecv(&own, 1, MPI_AINT, before, 0, &first, 1, MPI_AINT, after, 0, world, MPI_STATUS_IGNORE);
    for (int change = 1; change <= CHANGES; change++) {
        int i = random_of(change) % REGIONS;
        at(attached[i] ? "MPI_Win_detach" : "MPI_Win_attach", "of region %d, as change %d", i, change);
        (attached[i] ^= 1) ? MPI_Win_attach(window, memory + i * apart, 64) : MPI_Win_detach(window, memory + i * apart);
        MPI_Barrier(world), MPI_Win_fence(0, window);
        for (i = 0; i < REGIONS; i++)
            if (attached[i])
                MPI_Put(&change, 1, MPI_INT, after, first + i * apart * sizeof *memory, 1, MPI_INT, window);
        MPI_Win_fence(0, window);
        for (i = 0; i < REGIONS; i++)
            expect("whether a region has what was put", memory[i * apart] == change, attached[i]);
    }
    for (int i = 0; i < REGIONS; i++)
        if (attached[i])
            MPI_Win_detach(window, memory + i * apart);
    MPI_Win_free(&window);
}

static void attach_near_and_far(void) { attach_and_detach(4096), attach_and_detach(32); }

PART(windows, attachments) { on_a_pair(attach_near_and_far); }

PART(windows, odd_size) { allocate_odd_size(ALLOCATED), allocate_odd_size(SHARED); }

PART(windows, memory)
{
    for (int i = 0; i < 4; i++)
        use_uneven_window(i % 2, i / 2);
    attach_regions();
    share_apart();
}
