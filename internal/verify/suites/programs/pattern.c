/* Buffers and their contents.
 *
 * A message is a slice of one pool of random bytes, starting at a place that
 * its number picks. So filling is memcpy and checking is memcmp, which stay
 * cheap under emulation. The pool has no zero byte and buffers are blanked
 * before each receive, so a byte that never arrived is always seen.
 */
#include "smoke.h"

#include <stdint.h>

/* The stride is odd, so that STARTS messages in a row all start at different places. */
enum { STARTS = 1 << 18, STRIDE = 40503 };

static unsigned char pool[MAX_MESSAGE + STARTS];
static unsigned char static_out[MAX_BUFFER], static_in[MAX_BUFFER];

static void fill_pool(void)
{
    /* Registers, as this may be compiled without the optimiser. */
    register uint32_t state = 2463534242u, word;
    for (register unsigned char *next = pool; next < pool + sizeof pool; next += 4) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        /* Sets the low bit of each byte that is zero. */
        word = state | ((state - 0x01010101u) & ~state & 0x80808080u) >> 7;
        /* Bytewise, so that the pool is the same in either byte order. */
        next[0] = word, next[1] = word >> 8, next[2] = word >> 16, next[3] = word >> 24;
    }
}

const unsigned char *pattern(unsigned message)
{
    if (!pool[0])
        fill_pool();
    return pool + message * STRIDE % STARTS;
}

/* Reserves count message numbers and returns the first. The whole team must call it alike. */
unsigned new_messages(int count)
{
    static unsigned next;
    static int numbered_case = -1;
    /* Ranks that sat a case out fall behind, so each case starts afresh. */
    if (numbered_case != job.case_index) {
        numbered_case = job.case_index;
        next = 10007u * job.case_index;
    }
    next += count;
    return next - count;
}

void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        fail("crash", "out of memory for %lu bytes", (unsigned long)bytes);
    return memory;
}

/* Heap buffers are new for each size, as stacks cache what they know of an address. */
struct buffers get_buffers(size_t bytes)
{
    if (job.on_heap)
        return (struct buffers){allocate(bytes), allocate(bytes)};
    return (struct buffers){static_out, static_in};
}

void put_buffers(struct buffers buffers)
{
    if (job.on_heap) {
        free(buffers.out);
        free(buffers.in);
    }
}

/* Readies room for a message of size bytes, and the guard after it. */
void blank(void *in, int size) { memset(in, 0, size + GUARD); }

int same_bytes(const void *first, const void *second, size_t bytes)
{
    size_t done = 0;
#ifdef __s390x__
    /* QEMU runs the instruction behind this machine's memcmp a byte at a time, twenty times slower than this loop. */
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    done = bytes / 32 * 32;
    for (register const word *a = first, *b = second, *end = a + done / 8; a < end; a += 4, b += 4)
        if ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]))
            return 0;
#endif
    return !memcmp((const char *)first + done, (const char *)second + done, bytes - done);
}

void check_bytes(const char *what, const void *got, const void *want, int size)
{
    if (same_bytes(got, want, size))
        return;
    const unsigned char *g = got, *w = want;
    int first = 0, wrong = 0;
    for (int i = size; i-- > 0;)
        if (g[i] != w[i])
            first = i, wrong++;
    if (wrong == 0)
        fail("corrupt", "%s: the buffer still changed after the call was complete", what);
    fail("corrupt", "%s: byte %d is 0x%02x, not 0x%02x; %d of %d bytes are wrong", what, first, g[first], w[first],
         wrong, size);
}

void check_message(const char *what, const void *in, unsigned message, int size)
{
    static const unsigned char untouched[GUARD];
    check_bytes(what, in, pattern(message), size);
    if (memcmp((const unsigned char *)in + size, untouched, GUARD))
        fail("corrupt", "%s wrote past the end of %d bytes", what, size);
}

void check_status(const char *what, MPI_Status *status, int source, int size)
{
    int count;
    MPI_Get_count(status, MPI_BYTE, &count);
    if (count != size || status->MPI_SOURCE != source)
        fail("corrupt", "%s reports %d bytes from rank %d, not %d from rank %d", what, count, status->MPI_SOURCE, size,
             source);
}
