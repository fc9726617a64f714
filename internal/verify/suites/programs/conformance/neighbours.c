/* The collectives among a topology's neighbours. */
#include "conformance.h"

const char *const neighbour_names[] = {"Neighbor_allgather", "Neighbor_allgatherv", "Neighbor_alltoall", "Neighbor_alltoallv", "Neighbor_alltoallw"};

enum { MOST_NEIGHBOURS = MAX_RANKS + 2 };

static int gives_null;

/* Block i comes from the neighbour from[i], whose block sent_as[i] it is. The uneven calls receive in reverse order. */
static void exchange_with_neighbours(MPI_Comm comm, const char *topology, int sources, int destinations, const int *from, const int *sent_as)
{
    enum { N = 3, ROOM = MOST_NEIGHBOURS * (N + 1) };
    int out_counts[MOST_NEIGHBOURS], in_counts[MOST_NEIGHBOURS], reversed[MOST_NEIGHBOURS], straight[MOST_NEIGHBOURS], out[ROOM];
    MPI_Aint reversed_bytes[MOST_NEIGHBOURS], straight_bytes[MOST_NEIGHBOURS];
    MPI_Datatype out_types[MOST_NEIGHBOURS], in_types[MOST_NEIGHBOURS];
    /* What lies past the neighbours' entries is of no use, however many ranks there are. */
    for (int i = 0; i < MOST_NEIGHBOURS; i++) {
        out_counts[i] = i < destinations ? N : -1, out_types[i] = i < destinations ? MPI_INT : MPI_DATATYPE_NULL;
        in_counts[i] = i < sources ? N : -1, in_types[i] = i < sources ? MPI_INT : MPI_DATATYPE_NULL;
        straight[i] = i * N, reversed[i] = (sources - 1 - i) * (N + 1);
        straight_bytes[i] = straight[i] * (MPI_Aint)sizeof(int), reversed_bytes[i] = reversed[i] * (MPI_Aint)sizeof(int);
    }
    /* A side with no neighbours needs no arrays. */
#define IF_SOURCES(array) (sources || !gives_null ? array : NULL)
#define IF_DESTINATIONS(array) (destinations || !gives_null ? array : NULL)
    for (int i = 0; i < ROOM; i++)
        out[i] = 100 * (me + 1) + i;
    with("MPI_INT", NULL);
    for (int kind = 0; kind < COUNT(neighbour_names); kind++)
        for (enum form f = 0; f < FORMS; f++) {
            int in[ROOM] = {0}, want[ROOM] = {0};
            at(name_in_form(f, neighbour_names[kind]), "on %s", topology);
            if (f == PERSISTENT)
                hold_back(out, sizeof out), hold_back(in, sizeof in);
            if (kind == 0)
                COLLECTIVE(f, Neighbor_allgather, Ineighbor_allgather, out, N, MPI_INT, in, N, MPI_INT, comm);
            else if (kind == 1)
                COLLECTIVE(f, Neighbor_allgatherv, Ineighbor_allgatherv, out, N, MPI_INT, in, IF_SOURCES(in_counts), IF_SOURCES(reversed), MPI_INT, comm);
            else if (kind == 2)
                COLLECTIVE(f, Neighbor_alltoall, Ineighbor_alltoall, out, N, MPI_INT, in, N, MPI_INT, comm);
            else if (kind == 3)
                COLLECTIVE(f, Neighbor_alltoallv, Ineighbor_alltoallv, out, IF_DESTINATIONS(out_counts), IF_DESTINATIONS(straight), MPI_INT, in, IF_SOURCES(in_counts), IF_SOURCES(reversed), MPI_INT, comm);
            else
                COLLECTIVE(f, Neighbor_alltoallw, Ineighbor_alltoallw, out, IF_DESTINATIONS(out_counts), IF_DESTINATIONS(straight_bytes), IF_DESTINATIONS(out_types), in,
                           IF_SOURCES(in_counts), IF_SOURCES(reversed_bytes), IF_SOURCES(in_types), comm);
            for (int block = 0; block < sources; block++)
                for (int i = 0; i < N && from[block] != MPI_PROC_NULL; i++)
                    want[(kind == 0 || kind == 2 ? straight : reversed)[block] + i] = 100 * (from[block] + 1) + (kind < 2 ? 0 : sent_as[block] * N) + i;
            expect_bytes("the receive buffer", in, want, sizeof want);
        }
}

PART(exchanges, neighbours)
{
    const int crossed[2] = {1, 0}, straight[2] = {0, 1}, around[2] = {before, after};
    const int on_line[2] = {me ? before : MPI_PROC_NULL, after ? after : MPI_PROC_NULL};
    const int sources[2] = {before, me}, targets[2] = {after, me}, weights[2] = {1, 1};
    MPI_Comm comm;
    for (int periodic = 0; periodic < (ranks > 2 ? 2 : 1); periodic++) {
        AT("MPI_Cart_create");
        MPI_Cart_create(world, 1, &ranks, &periodic, 0, &comm);
        exchange_with_neighbours(comm, periodic ? "a ring" : "a line", 2, 2, periodic ? around : on_line, crossed);
        MPI_Comm_free(&comm);
    }
    AT("MPI_Dist_graph_create_adjacent");
    MPI_Dist_graph_create_adjacent(world, 2, sources, weights, 2, targets, weights, MPI_INFO_NULL, 0, &comm);
    exchange_with_neighbours(comm, "a directed graph", 2, 2, sources, straight);
    MPI_Comm_free(&comm);
}

/* Both neighbours are one rank. Until MPI-4, their blocks had no agreed order. */
static void exchange_in_a_ring_of_two(void)
{
    const int crossed[2] = {1, 0}, around[2] = {before, after}, periodic = 1;
    MPI_Comm comm;
    AT("MPI_Cart_create");
    MPI_Cart_create(world, 1, &ranks, &periodic, 0, &comm);
    exchange_with_neighbours(comm, "a ring of two", 2, 2, around, crossed), MPI_Comm_free(&comm);
    AT("MPI_Cart_create"), MPI_Cart_create(world, 2, (int[]){1, 2}, (int[]){1, 1}, 0, &comm);
    exchange_with_neighbours(comm, "rings of one and of two", 4, 4, (int[]){me, me, before, after}, (int[]){1, 0, 3, 2});
    MPI_Comm_free(&comm);
}

PART(exchanges, short_ring) { MPI_VERSION >= 4 ? on_a_pair(exchange_in_a_ring_of_two) : skip("this MPI is older than version 4"); }

static void exchange_on_a_star(int with_null)
{
    int from[MAX_RANKS], sent_as[MAX_RANKS], first = 0, leaves = ranks > 2 ? ranks - 2 : 1;
    MPI_Comm comm;
    gives_null = with_null;
    for (int i = 0; i < leaves; i++)
        from[i] = i + 1, sent_as[i] = 0;
    int sources = me ? 0 : leaves, destinations = me >= 1 && me <= leaves;
    AT("MPI_Dist_graph_create_adjacent"), MPI_Dist_graph_create_adjacent(world, sources, from, MPI_UNWEIGHTED, destinations, &first, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm);
    exchange_with_neighbours(comm, "a star", sources, destinations, from, sent_as), MPI_Comm_free(&comm);
}

/* A rank has more neighbours than there are ranks, and then only sources, only destinations, or none. */
PART(exchanges, degrees)
{
    enum { DIMENSIONS = MOST_NEIGHBOURS / 2, LINE = 2 };
    int sizes[DIMENSIONS], periodic[DIMENSIONS] = {0}, from[MOST_NEIGHBOURS], sent_as[MOST_NEIGHBOURS];
    MPI_Comm comm;
    for (int i = 0; i < MOST_NEIGHBOURS; i++) {
        int along = me + (i % 2 ? 1 : -1);
        sizes[i / 2] = i / 2 == LINE ? ranks : 1, from[i] = i / 2 == LINE && along >= 0 && along < ranks ? along : MPI_PROC_NULL, sent_as[i] = i ^ 1;
    }
    AT("MPI_Cart_create"), MPI_Cart_create(world, DIMENSIONS, sizes, periodic, 0, &comm);
    exchange_with_neighbours(comm, "a line among 5 dimensions", MOST_NEIGHBOURS, MOST_NEIGHBOURS, from, sent_as), MPI_Comm_free(&comm);
    exchange_on_a_star(0);
}

/* Apart, as some stacks refuse it. */
PART(exchanges, null_arrays) { exchange_on_a_star(1); }

/* Edges may repeat and may be loops, and their blocks keep their order. */
PART(exchanges, repeated_edges)
{
    int from[MOST_NEIGHBOURS], to[MOST_NEIGHBOURS], sent_as[MOST_NEIGHBOURS], ends[MAX_RANKS], edges[3 * MAX_RANKS], nodes = ranks - (ranks > 2), got[3];
    MPI_Comm comm;
    for (int i = 0; i < MOST_NEIGHBOURS; i++)
        from[i] = i % 3 ? before : me, to[i] = i % 3 ? after : me, sent_as[i] = i;
    AT("MPI_Dist_graph_create_adjacent");
    MPI_Dist_graph_create_adjacent(world, MOST_NEIGHBOURS, from, MPI_UNWEIGHTED, MOST_NEIGHBOURS, to, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm);
    exchange_with_neighbours(comm, "a graph of repeated edges", MOST_NEIGHBOURS, MOST_NEIGHBOURS, from, sent_as), MPI_Comm_free(&comm);
    for (int i = 0; i < nodes; i++)
        ends[i] = 3 * i + 3, edges[3 * i] = i, edges[3 * i + 1] = edges[3 * i + 2] = (i + 1) % nodes;
    at("MPI_Graph_create", "of %d nodes with repeated edges", nodes), MPI_Graph_create(world, nodes, ends, edges, 0, &comm);
    if (expect("whether it gives MPI_COMM_NULL", comm == MPI_COMM_NULL, me >= nodes) && me < nodes)
        MPI_Graph_neighbors(comm, me, 3, got), expect_bytes("the neighbours", got, edges + 3 * me, sizeof got), MPI_Comm_free(&comm);
}
