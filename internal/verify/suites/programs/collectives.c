/* Collectives, at sizes that reach a stack's algorithms for short, medium and long messages. */
#include "smoke.h"
#include "mixed.h"

static const int collective_sizes[] = {8, 1 << 10, 1 << 15, 1 << 20};

static void broadcast(struct buffers b, int size, int root)
{
    unsigned message = new_messages(1);
    blank(b.in, size);
    if (job.rank == root)
        memcpy(b.in, pattern(message), size);
    doing("MPI_Bcast");
    MPI_Bcast(b.in, size, MPI_BYTE, root, MPI_COMM_WORLD);
    check_message("MPI_Bcast", b.in, message, size);
}

/* Checks a block from each rank. Rank r's is message first + r * step. */
static void check_blocks(const char *what, const unsigned char *in, unsigned first, unsigned step, int block)
{
    int last = job.ranks - 1;
    for (int r = 0; r < last; r++)
        check_bytes(what, in + r * block, pattern(first + r * step), block);
    check_message(what, in + last * block, first + last * step, block);
}

static void gather(struct buffers b, int block, int root)
{
    unsigned first = new_messages(job.ranks);
    memcpy(b.out, pattern(first + job.rank), block);
    blank(b.in, job.ranks * block);
    doing("MPI_Gather");
    MPI_Gather(b.out, block, MPI_BYTE, b.in, block, MPI_BYTE, root, MPI_COMM_WORLD);
    if (job.rank == root)
        check_blocks("MPI_Gather", b.in, first, 1, block);
}

static void allgather(struct buffers b, int block)
{
    unsigned first = new_messages(job.ranks);
    memcpy(b.out, pattern(first + job.rank), block);
    blank(b.in, job.ranks * block);
    doing("MPI_Allgather");
    MPI_Allgather(b.out, block, MPI_BYTE, b.in, block, MPI_BYTE, MPI_COMM_WORLD);
    check_blocks("MPI_Allgather", b.in, first, 1, block);
}

static void scatter(struct buffers b, int block, int root)
{
    unsigned first = new_messages(job.ranks);
    for (int r = 0; job.rank == root && r < job.ranks; r++)
        memcpy(b.out + r * block, pattern(first + r), block);
    blank(b.in, block);
    doing("MPI_Scatter");
    MPI_Scatter(b.out, block, MPI_BYTE, b.in, block, MPI_BYTE, root, MPI_COMM_WORLD);
    check_message("MPI_Scatter", b.in, first + job.rank, block);
}

/* Rank s sends rank r message first + s * ranks + r. */
static void alltoall(struct buffers b, int block)
{
    unsigned ranks = job.ranks, first = new_messages(ranks * ranks);
    for (int r = 0; r < job.ranks; r++)
        memcpy(b.out + r * block, pattern(first + job.rank * ranks + r), block);
    blank(b.in, job.ranks * block);
    doing("MPI_Alltoall");
    MPI_Alltoall(b.out, block, MPI_BYTE, b.in, block, MPI_BYTE, MPI_COMM_WORLD);
    check_blocks("MPI_Alltoall", b.in, first + job.rank, ranks, block);
}

/* Rank r gives terms[i] + r, so that results are exact and need no loop over the ranks. */
static void reduce_doubles(struct buffers b, int size)
{
    const unsigned char *terms = pattern(new_messages(1));
    double *out = (double *)b.out, *in = (double *)b.in, n = job.ranks;
    int count = size / sizeof *out;
    for (int i = 0; i < count; i++)
        out[i] = terms[i] + job.rank;
    blank(in, size);
    doing("MPI_Allreduce");
    MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        out[i] = n * terms[i] + n * (n - 1) / 2;
    check_bytes("MPI_Allreduce", in, out, size);
}

static unsigned *fill_terms(struct buffers b, const unsigned char *terms, int count)
{
    unsigned *out = (unsigned *)b.out;
    for (int i = 0; i < count; i++)
        out[i] = terms[i] + job.rank;
    blank(b.in, count * sizeof *out);
    return out;
}

static void reduce_integers(struct buffers b, int size, int root)
{
    const unsigned char *terms = pattern(new_messages(1));
    int count = size / sizeof(unsigned);
    unsigned *out = fill_terms(b, terms, count);
    doing("MPI_Reduce");
    MPI_Reduce(out, b.in, count, MPI_UNSIGNED, MPI_MAX, root, MPI_COMM_WORLD);
    if (job.rank != root)
        return;
    for (int i = 0; i < count; i++)
        out[i] = terms[i] + job.ranks - 1;
    check_bytes("MPI_Reduce", b.in, out, size);
}

static void scan(struct buffers b, int size)
{
    const unsigned char *terms = pattern(new_messages(1));
    int count = size / sizeof(unsigned);
    unsigned *out = fill_terms(b, terms, count);
    unsigned n = job.rank + 1, sum_of_ranks = (unsigned long long)n * job.rank / 2;
    doing("MPI_Scan");
    MPI_Scan(out, b.in, count, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        out[i] = n * terms[i] + sum_of_ranks;
    check_bytes("MPI_Scan", b.in, out, size);
}

void test_collectives(void)
{
    for (int i = 0; i < COUNT(collective_sizes); i++) {
        int size = collective_sizes[i], root = (job.ranks - 1 + i) % job.ranks;
        /* Where a rank holds a block for each other rank, large jobs get smaller blocks. */
        int block = size < MAX_MESSAGE / job.ranks ? size : MAX_MESSAGE / job.ranks;
        try_size(size);
        struct buffers b = get_buffers(MAX_MESSAGE + GUARD);
        doing("MPI_Barrier");
        MPI_Barrier(MPI_COMM_WORLD);
        broadcast(b, size, root);
        gather(b, block, root);
        scatter(b, block, root);
        allgather(b, block);
        alltoall(b, block);
        reduce_doubles(b, size);
        reduce_integers(b, size, root);
        scan(b, size);
        mix_collectives(block, root);
        put_buffers(b);
    }
}
