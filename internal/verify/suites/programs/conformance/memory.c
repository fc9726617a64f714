/* Buffers that show an access outside them. */
#include "conformance.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 64, GUARD_VALUE = 0xa5, BOUNDARY = 64 };

/* It lies before the first guard, and may be misaligned. */
struct allocation {
    void *start;
    size_t bytes;
    int is_from_mpi;
};

void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 16 << 20), mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

static void ask_for_huge_pages(unsigned char *start, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    if (bytes > MAX_MESSAGE)
        madvise(start - (uintptr_t)start % sysconf(_SC_PAGESIZE), bytes, MADV_HUGEPAGE);
#endif
}

void *new_buffer(size_t bytes, int offset)
{
    size_t front = sizeof(struct allocation) + GUARD_BYTES;
    /* A stack has short cuts for memory of its own, so some buffers are that. */
    static __thread uint64_t series;
    struct allocation made = {NULL, bytes, draw_below(&series, 4) == 0};
    size_t all = front + BOUNDARY + offset + bytes + GUARD_BYTES;
    if (made.is_from_mpi)
        MPI_Alloc_mem(all, MPI_INFO_NULL, &made.start);
    else
        made.start = allocate(all);
    unsigned char *buffer = (unsigned char *)made.start + front;
    buffer += BOUNDARY - (uintptr_t)buffer % BOUNDARY + offset;
    ask_for_huge_pages(buffer, bytes);
    memcpy(buffer - front, &made, sizeof made);
    memset(buffer - GUARD_BYTES, GUARD_VALUE, GUARD_BYTES);
    memset(buffer, BLANK, bytes);
    memset(buffer + bytes, GUARD_VALUE, GUARD_BYTES);
    return buffer;
}

void free_buffer(void *buffer)
{
    unsigned char guard[GUARD_BYTES], *bytes = buffer;
    struct allocation made;
    memset(guard, GUARD_VALUE, sizeof guard);
    /* What lies before a damaged guard cannot be trusted. */
    if (!expect_bytes("the guard before the buffer", bytes - GUARD_BYTES, guard, GUARD_BYTES))
        return;
    memcpy(&made, bytes - GUARD_BYTES - sizeof made, sizeof made);
    if (expect_bytes("the guard after the buffer", bytes + made.bytes, guard, GUARD_BYTES))
        made.is_from_mpi ? (void)MPI_Free_mem(made.start) : free(made.start);
}

unsigned char *before_carry(int wraps)
{
    /* Within the 39 bits that every 64-bit kernel gives. */
    uint64_t carry = sizeof(void *) > 4 ? (wraps ? 0x2000000000 : 0x2180000000) : wraps ? 0xc0000000 : 0x80000000;
    return (unsigned char *)(uintptr_t)(carry - sysconf(_SC_PAGESIZE));
}

unsigned char *map_pages(unsigned char *wanted, size_t bytes)
{
    size_t page = sysconf(_SC_PAGESIZE);
    unsigned char *start = mmap(wanted ? wanted - page : NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, bytes, PROT_READ | PROT_WRITE))
        fail("crash", "out of memory for %lu bytes", (unsigned long)bytes);
    return start + page;
}

void unmap_pages(unsigned char *pages, size_t bytes)
{
    size_t page = sysconf(_SC_PAGESIZE);
    munmap(pages - page, bytes + 2 * page);
}

unsigned char *reserve(size_t bytes)
{
    unsigned char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int all_have = start != MAP_FAILED;
    MPI_Allreduce(MPI_IN_PLACE, &all_have, 1, MPI_INT, MPI_MIN, world);
    if (!all_have && start != MAP_FAILED)
        munmap(start, bytes);
    return all_have ? start : NULL;
}
