/* Messages past 2 GiB, between the first rank and the last. */
#include "conformance.h"

/* One word in each stretch is marked, and so are the last. */
enum { STRETCH = 4093 };
static const long long large_bytes = (1LL << 31) + (1 << 20) + 8;

static long long available_bytes(void)
{
    FILE *file = fopen("/proc/meminfo", "r");
    char line[128];
    long long kibibytes = 0;
    while (file && fgets(line, sizeof line, file) && sscanf(line, "MemAvailable: %lld", &kibibytes) != 1) {
    }
    if (file)
        fclose(file);
    return kibibytes * 1024;
}

/* Returns NULL after a skip. A stack may copy a whole message, so twice its size is asked for. */
static uint64_t *large_buffer(void)
{
    long long needed = 2 * large_bytes * job.ranks_per_host;
    int fits = available_bytes() > needed;
    if (sizeof(void *) < 8)
        return skip("a 32-bit process cannot hold a message of 2 GiB"), NULL;
    MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_MIN, world);
    if (!fits)
        return skip("it needs %.1f GiB of free memory on each host", needed / 0x1p30), NULL;
    if (me == 0)
        say("note it needs %.1f GiB of free memory on each host", needed / 0x1p30);
    return allocate((size_t)large_bytes);
}

/* Marks the buffer on rank 0, and clears the marks elsewhere, or else checks them. */
static void visit_marks(uint64_t *words, int checking)
{
    static unsigned round;
    long long count = large_bytes / 8;
    round += !checking;
    for (long long i = 0; i < count; i += i < count - 2 * STRETCH ? STRETCH : 1)
        if (!checking)
            words[i] = me ? 0 : random_of(i + round);
        else if (words[i] != random_of(i + round))
            wrong("the word at byte %lld has not arrived", 8 * i);
    if (me == 0)
        say("alive");
}

static void expect_all_bytes(const MPI_Status *status)
{
    MPI_Count bytes = 0;
    int words = 0;
    MPI_Get_elements_x(status, MPI_BYTE, &bytes), expect("the number of bytes", bytes, large_bytes);
    MPI_Get_count(status, MPI_UINT64_T, &words), expect("the number of words", words, large_bytes / 8);
}

#define LARGE(call) at(call, "%lld bytes", large_bytes), visit_marks(words, 0)

PART(large, messages)
{
    uint64_t *words = large_buffer();
    int count = (int)(large_bytes / 8);
    MPI_Datatype whole;
    MPI_Status status;
    MPI_Win window;
    if (!words)
        return;
    MPI_Type_contiguous(count, MPI_UINT64_T, &whole), MPI_Type_commit(&whole);
    for (int derived = 0; derived < 2; derived++) {
        MPI_Datatype type = derived ? whole : MPI_UINT64_T;
        with(derived ? "contiguous" : "MPI_UINT64_T", NULL);
        LARGE("MPI_Send");
        if (me == 0)
            MPI_Send(words, derived ? 1 : count, type, 1, 0, world);
        else
            MPI_Recv(words, derived ? 1 : count, type, 0, 0, world, &status), expect_all_bytes(&status);
        visit_marks(words, 1);
        LARGE("MPI_Bcast");
        MPI_Bcast(words, derived ? 1 : count, type, 0, world);
        visit_marks(words, 1);
    }
    with("MPI_UINT64_T", NULL);
    LARGE("MPI_Put");
    MPI_Win_create(words, (MPI_Aint)large_bytes, 1, MPI_INFO_NULL, world, &window);
    watch_window(window);
    MPI_Win_fence(0, window);
    if (me == 0) { /* The last word has a displacement past 2 GiB. */
        MPI_Put(words, count - 1, MPI_UINT64_T, 1, 0, count - 1, MPI_UINT64_T, window);
        MPI_Put(words + count - 1, 1, MPI_UINT64_T, 1, (MPI_Aint)(large_bytes - 8), 1, MPI_UINT64_T, window);
    }
    MPI_Win_fence(0, window);
    visit_marks(words, 1);
    MPI_Win_free(&window), MPI_Type_free(&whole);
    free(words);
}

PART(large, counts)
{
#if MPI_VERSION < 4
    skip("the calls with large counts came with MPI 4.0, and this is %d.%d", MPI_VERSION, MPI_SUBVERSION);
#else
    uint64_t *words = large_buffer();
    MPI_Status status;
    MPI_Count count = 0;
    if (!words)
        return;
    with("MPI_BYTE", NULL);
    LARGE("MPI_Send_c");
    if (me == 0) {
        MPI_Send_c(words, large_bytes, MPI_BYTE, 1, 0, world);
    } else {
        MPI_Recv_c(words, large_bytes, MPI_BYTE, 0, 0, world, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &count), expect("the count", count, large_bytes);
    }
    visit_marks(words, 1);
    LARGE("MPI_Bcast_c");
    MPI_Bcast_c(words, large_bytes, MPI_BYTE, 0, world);
    visit_marks(words, 1);
    with("MPI_BYTE", "MPI_BOR");
    LARGE("MPI_Allreduce_c");
    MPI_Allreduce_c(MPI_IN_PLACE, words, large_bytes, MPI_BYTE, MPI_BOR, world);
    visit_marks(words, 1);
    free(words);
#endif
}
