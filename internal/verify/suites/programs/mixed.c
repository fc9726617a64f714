/* What a job across two architectures checks besides the usual tests. */
#include "smoke.h"
#include "mixed.h"

/* The number of hosts on the launcher's side, or 0 where the job has only one install. */
static int near_hosts(void)
{
    const char *count = getenv("MPIPORT_NEAR_HOSTS");
    return count ? atoi(count) : 0;
}

/* A mixed job whose ranks all ran one side's install would pass, and prove nothing. */
void check_side(void)
{
    const char *side = getenv("MPIPORT_SIDE");
    int is_far = side && !strcmp(side, "far");
    if (near_hosts() && is_far != (job.rank / job.ranks_per_host >= near_hosts()))
        fail("launch", "it runs the other side's install: the launcher did not start each host's daemon through {rsh}, "
                       "or did not fill the hosts in order");
}

/* MPI_DOUBLE_INT, which has a gap on x86_64 and none on i686. So one end of a message packs and the other does not. */
struct located {
    double value;
    int index;
};

struct located_blocks {
    struct located *out, *in;
    /* Each rank has a block of count elements. */
    int count, *counts, *starts;
};

static void fill_located(struct located *to, int rank, int first, int count)
{
    for (int i = 0; i < count; i++)
        to[i] = (struct located){first + i + rank / 7.0, rank};
}

static void check_located(const char *what, const struct located *got, int rank, int first, int count)
{
    /* Within a margin, as x87 rounds twice. */
    for (int i = 0; i < count; i++) {
        double error = got[i].value - (first + i + rank / 7.0);
        if (got[i].index != rank || !(error > -1e-6 && error < 1e-6))
            fail("corrupt", "%s of MPI_DOUBLE_INT: element %d of %d from rank %d is (%g, %d)", what, i, count, rank,
                 got[i].value, got[i].index);
    }
}

static void check_from_each(const char *what, struct located_blocks b, int first)
{
    for (int r = 0; r < job.ranks; r++)
        check_located(what, b.in + b.starts[r], r, first, b.count);
}

static const char *next_call(const char *what, struct located_blocks b)
{
    memset(b.in, 0xff, job.ranks * b.count * sizeof *b.in);
    doing(what);
    return what;
}

static void move_located(struct located_blocks b, int root)
{
    const MPI_Datatype type = MPI_DOUBLE_INT;
    const char *what = next_call("MPI_Gatherv", b);
    MPI_Gatherv(b.out, b.count, type, b.in, b.counts, b.starts, type, root, MPI_COMM_WORLD);
    if (job.rank == root)
        check_from_each(what, b, 0);

    what = next_call("MPI_Scatterv", b);
    MPI_Scatterv(b.out, b.counts, b.starts, type, b.in, b.count, type, root, MPI_COMM_WORLD);
    check_located(what, b.in, root, b.starts[job.rank], b.count);

    what = next_call("MPI_Allgatherv", b);
    MPI_Allgatherv(b.out, b.count, type, b.in, b.counts, b.starts, type, MPI_COMM_WORLD);
    check_from_each(what, b, 0);

    what = next_call("MPI_Alltoallv", b);
    MPI_Alltoallv(b.out, b.counts, b.starts, type, b.in, b.counts, b.starts, type, MPI_COMM_WORLD);
    check_from_each(what, b, b.starts[job.rank]);

    what = next_call("MPI_Alltoall in place", b);
    fill_located(b.in, job.rank, 0, job.ranks * b.count);
    MPI_Alltoall(MPI_IN_PLACE, b.count, type, b.in, b.count, type, MPI_COMM_WORLD);
    check_from_each(what, b, b.starts[job.rank]);
}

/* Each element is largest on the highest rank. */
static void reduce_located(struct located_blocks b)
{
    const char *what = next_call("MPI_Reduce_scatter", b);
    MPI_Reduce_scatter(b.out, b.in, b.counts, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    check_located(what, b.in, job.ranks - 1, b.starts[job.rank], b.count);

    what = next_call("MPI_Exscan", b);
    MPI_Exscan(b.out, b.in, b.count, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    if (job.rank > 0)
        check_located(what, b.in, job.rank - 1, 0, b.count);

#if MPI_VERSION >= 3
    MPI_Request request;
    what = next_call("MPI_Iallreduce", b);
    MPI_Iallreduce(b.out, b.in, b.count, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD, &request);
    await(&request, MPI_STATUS_IGNORE);
    check_located(what, b.in, job.ranks - 1, 0, b.count);
#endif
}

void mix_collectives(int block, int root)
{
    if (!near_hosts())
        return;
    /* The count must not follow the struct's own size, which differs between the ranks. */
    int count = block / 16 + 1;
    size_t bytes = job.ranks * count * sizeof(struct located), table = job.ranks * sizeof(int);
    struct located_blocks b = {allocate(bytes), allocate(bytes), count, allocate(table), allocate(table)};
    for (int r = 0; r < job.ranks; r++)
        b.counts[r] = count, b.starts[r] = r * count;
    fill_located(b.out, job.rank, 0, job.ranks * count);
    move_located(b, root);
    reduce_located(b);
    free(b.out);
    free(b.in);
    free(b.counts);
    free(b.starts);
}

/* Sends one element of a type that holds count of another, and receives those plainly. */
static void swap_as_one(const void *out, void *in, int count, MPI_Datatype element)
{
    MPI_Datatype whole;
    MPI_Type_contiguous(count, element, &whole);
    MPI_Type_commit(&whole);
    MPI_Sendrecv((void *)out, 1, whole, partner(), TAG_DATA, in, count, element, MPI_ANY_SOURCE, TAG_DATA, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&whole);
}

/* Types with gaps are copied piece by piece. Only those without take the path that puts into the peer's memory. */
void mix_datatypes(int size)
{
    if (!near_hosts())
        return;
    int count = size / 16, mine = job.rank != 0;
    unsigned first = new_messages(2);
    struct located *out = allocate(size), *in = allocate(size + GUARD);
    doing("MPI_Type_contiguous");
    blank(in, size);
    swap_as_one(pattern(first + mine), in, size / sizeof(int), MPI_INT);
    check_message("MPI_Type_contiguous", in, first + !mine, size);

    fill_located(out, job.rank, 0, count);
    swap_as_one(out, in, count, MPI_DOUBLE_INT);
    check_located("MPI_Type_contiguous", in, partner(), 0, count);
    free(out);
    free(in);
}
