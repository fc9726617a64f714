/* The bandwidth between each two ranks, both ways. The driver starts one rank on each host.
 *
 * All hosts measure at once, in the rounds of a tournament, so the time grows with the hosts
 * and not with the pairs. Links that look slow are measured again with the network to
 * themselves, as they may only have shared a switch with the others.
 */
#include "smoke.h"

enum { LINK_MESSAGE = 1 << 20, RETRIES_PER_HOST = 4 };

struct link {
    int a, b, alone;
    /* In MB/s, from a to b and back. */
    double rates[2];
};

/* Returns the best rate. The checking is outside the timed part. */
static double send_samples(int to, double enough_seconds)
{
    enum { FEWEST_SAMPLES = 2 };
    const double start = now();
    double best = 0;
    for (int sample = 1, tag = TAG_DATA; tag != TAG_LAST; sample++) {
        MPI_Request request;
        if (sample >= FEWEST_SAMPLES && now() - start > enough_seconds)
            tag = TAG_LAST;
        await_rank(to, TAG_READY);
        double sent = now();
        MPI_Isend((void *)pattern(job.rank + sample), LINK_MESSAGE, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
        await(&request, MPI_STATUS_IGNORE);
        await_rank(to, TAG_DONE);
        double seconds = now() - sent;
        if (seconds > 0 && LINK_MESSAGE / seconds / 1e6 > best)
            best = LINK_MESSAGE / seconds / 1e6;
        /* A very slow link is no hang. */
        if (seconds > 1)
            say("alive");
    }
    return best;
}

/* The sender marks its last sample by the tag. Until it is told to, it sends nothing else. */
static void receive_samples(int from)
{
    unsigned char *in = allocate(LINK_MESSAGE + GUARD);
    MPI_Status status;
    int sample = 0;
    do {
        MPI_Request request;
        blank(in, LINK_MESSAGE);
        MPI_Irecv(in, LINK_MESSAGE, MPI_BYTE, from, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
        signal_rank(from, TAG_READY);
        await(&request, &status);
        signal_rank(from, TAG_DONE);
        check_status("MPI_Irecv", &status, from, LINK_MESSAGE);
        check_message("MPI_Irecv", in, from + ++sample, LINK_MESSAGE);
    } while (status.MPI_TAG != TAG_LAST);
    free(in);
}

/* Both ends call it. Each returns the rate at which it sent. */
static double measure(int peer, double enough_seconds)
{
    job.peer = peer;
    if (job.rank > peer)
        receive_samples(peer);
    double rate = send_samples(peer, enough_seconds);
    if (job.rank < peer)
        receive_samples(peer);
    return rate;
}

/* Rank 0 gets count rates from a rank. Both call it. */
static void fetch_rates(int rank, double *rates, int count)
{
    MPI_Request request;
    if (rank == 0 || (job.rank != 0 && job.rank != rank))
        return;
    if (job.rank == 0)
        MPI_Irecv(rates, count, MPI_DOUBLE, rank, TAG_FIGURES, MPI_COMM_WORLD, &request);
    else
        MPI_Isend(rates, count, MPI_DOUBLE, 0, TAG_FIGURES, MPI_COMM_WORLD, &request);
    await_peer(job.rank == 0 ? rank : 0, &request, MPI_STATUS_IGNORE);
}

/* Each two ranks meet in the round that their sum names. Fills links on rank 0, in the order of b and then a. */
static void tournament(struct link *links)
{
    double *rates = allocate(job.ranks * sizeof *rates);
    rates[job.rank] = 0;
    for (int round = 0; round < job.ranks; round++) {
        char what[64];
        int peer = (round + job.ranks - job.rank) % job.ranks;
        snprintf(what, sizeof what, "round %d of %d", round + 1, job.ranks);
        doing(what);
        if (peer != job.rank)
            rates[peer] = measure(peer, 0.03);
        arrive();
        release();
    }
    for (int rank = 0; rank < job.ranks; rank++) {
        fetch_rates(rank, rates, job.ranks);
        for (int peer = 0; job.rank == 0 && peer < job.ranks; peer++) {
            if (peer == rank)
                continue;
            int a = rank < peer ? rank : peer, b = rank + peer - a;
            struct link *link = &links[(size_t)b * (b - 1) / 2 + a];
            link->a = a, link->b = b, link->alone = 0;
            link->rates[rank == b] = rates[peer];
        }
    }
    free(rates);
}

static double worse_rate(const struct link *link) { return link->rates[link->rates[1] < link->rates[0]]; }

static int slowest_first(const void *a, const void *b)
{
    return (worse_rate(a) > worse_rate(b)) - (worse_rate(a) < worse_rate(b));
}

/* The driver judges by the same upper quartile. The margin lets that move a little. */
static int count_suspects(struct link *links, size_t count)
{
    const double margin = 0.75;
    int suspects = 0;
    qsort(links, count, sizeof *links, slowest_first);
    while (suspects < RETRIES_PER_HOST * job.ranks && worse_rate(&links[suspects]) < margin * worse_rate(&links[count * 3 / 4]))
        suspects++;
    return suspects;
}

/* Only rank 0 has the link. */
static void measure_alone(struct link *link)
{
    int ends[2];
    double mine = 0;
    ends[0] = tell(link ? link->a : 0);
    ends[1] = tell(link ? link->b : 0);
    doing("a second look at a slow link");
    if (job.rank == ends[0] || job.rank == ends[1])
        mine = measure(ends[0] + ends[1] - job.rank, 0.25);
    arrive();
    release();
    for (int end = 0; end < 2; end++) {
        double rate = mine;
        fetch_rates(ends[end], &rate, 1);
        if (link && rate > link->rates[end])
            link->rates[end] = rate;
    }
    if (link)
        link->alone = 1;
}

void test_pairs(void)
{
    const size_t count = (size_t)job.ranks * (job.ranks - 1) / 2;
    struct link *links = job.rank == 0 ? allocate(count * sizeof *links) : NULL;
    tournament(links);
    const int suspects = tell(links ? count_suspects(links, count) : 0);
    for (int i = 0; i < suspects; i++)
        measure_alone(links ? &links[i] : NULL);
    for (size_t i = 0; links && i < count; i++)
        say("link %d %d %.3f %.3f %d", links[i].a, links[i].b, links[i].rates[0], links[i].rates[1], links[i].alone);
    free(links);
}
