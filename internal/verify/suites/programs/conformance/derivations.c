/* Communicators that are made of others that have a topology, or while others are being made. */
#include "conformance.h"

enum derivation { GRID, SMALLER_GRID, GRAPH, ADJACENT_GRAPH, SCATTERED_GRAPH, COPY, SPLIT, DERIVATIONS };

static const char *const derivation_names[] = {"MPI_Cart_create",       "MPI_Cart_create", "MPI_Graph_create", "MPI_Dist_graph_create_adjacent",
                                               "MPI_Dist_graph_create", "MPI_Comm_dup",    "MPI_Comm_split"};

/* Each has the world's ranks in a ring, but for the smaller grid, which lacks the last. */
static MPI_Comm derive(MPI_Comm parent, enum derivation how)
{
    int ends[MAX_RANKS], edges[MAX_RANKS], one = 1, size = ranks - (how == SMALLER_GRID);
    MPI_Comm made;
    for (int i = 0; i < ranks; i++)
        ends[i] = i + 1, edges[i] = (i + 1) % ranks;
    if (how <= SMALLER_GRID)
        MPI_Cart_create(parent, 1, &size, &one, 0, &made);
    else if (how == GRAPH)
        MPI_Graph_create(parent, ranks, ends, edges, 0, &made);
    else if (how == ADJACENT_GRAPH)
        MPI_Dist_graph_create_adjacent(parent, 1, &before, &one, 1, &after, &one, MPI_INFO_NULL, 0, &made);
    else if (how == SCATTERED_GRAPH)
        MPI_Dist_graph_create(parent, 1, &me, &one, &after, &one, MPI_INFO_NULL, 0, &made);
    else
        how == COPY ? MPI_Comm_dup(parent, &made) : MPI_Comm_split(parent, 0, me, &made);
    return made;
}

static int topology_after(enum derivation how) { return how <= SMALLER_GRID ? MPI_CART : how == GRAPH ? MPI_GRAPH : how == SPLIT ? MPI_UNDEFINED : MPI_DIST_GRAPH; }

static void derive_from_topologies(void)
{
    static const enum derivation parents[] = {GRID, GRAPH, ADJACENT_GRAPH};
    for (int i = 0; i < COUNT(parents); i++) {
        AT(derivation_names[parents[i]]);
        MPI_Comm parent = derive(world, parents[i]);
        /* Twice, as the first may take something of its parent's with it. */
        for (int turn = 0; turn < 2 * DERIVATIONS; turn++) {
            enum derivation how = turn % DERIVATIONS;
            int topology, rank;
            at(derivation_names[how], "after %s", derivation_names[parents[i]]);
            MPI_Comm made = derive(parent, how);
            if (!expect("whether it gives MPI_COMM_NULL", made == MPI_COMM_NULL, how == SMALLER_GRID && me == ranks - 1) || made == MPI_COMM_NULL)
                continue;
            MPI_Topo_test(made, &topology), expect("the topology", topology, topology_after(how == COPY ? parents[i] : how));
            MPI_Comm_rank(made, &rank), expect("the rank", rank, me);
            MPI_Comm_free(&made);
        }
        MPI_Comm_free(&parent);
    }
}

/* A parent may number what is made of it. */
static void derive_again(int round)
{
    at(derivation_names[round % DERIVATIONS], "in round %d", round);
    MPI_Comm made = derive(world, round % DERIVATIONS);
    if (made != MPI_COMM_NULL)
        MPI_Comm_free(&made);
}

static void copy_again(int round) { derive_again(round * DERIVATIONS + COPY + round % 2); }

static void derive_each_way(void) { derive_from_topologies(), repeat(derive_again, 40 * DERIVATIONS, 0.1), repeat(copy_again, 2100, 0.1); }

PART(communicators, derived_topologies) { on_a_pair(derive_each_way); }

static void copy_side_by_side(void)
{
    enum { COPIES = 12 };
    MPI_Comm other, copies[COPIES];
    MPI_Request requests[COPIES];
    int numbers[COPIES], got;
    at("MPI_Comm_idup", "%d at once, of two communicators", COPIES);
    MPI_Comm_dup(world, &other);
    for (int i = 0; i < COPIES; i++)
        MPI_Comm_idup(i / 2 % 2 ? other : world, &copies[i], &requests[i]);
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COPIES; i++)
        numbers[i] = i, MPI_Isend(&numbers[i], 1, MPI_INT, after, 0, copies[i], &requests[i]);
    for (int i = COPIES - 1; i >= 0; i--)
        MPI_Recv(&got, 1, MPI_INT, before, 0, copies[i], MPI_STATUS_IGNORE), expect("the copy that a message came on", got, i);
    MPI_Waitall(COPIES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COPIES; i++)
        MPI_Comm_free(&copies[i]);
    MPI_Comm_free(&other);
}

PART(communicators, overlapping) { on_a_pair(copy_side_by_side); }

static void derive_during_a_copy(void)
{
    for (enum derivation how = COPY; how <= SPLIT; how++) {
        MPI_Comm copies[2];
        MPI_Request requests[2];
        at(derivation_names[how], "while MPI_Comm_idup is under way");
        MPI_Comm_idup(world, &copies[0], &requests[0]), MPI_Comm_idup(MPI_COMM_SELF, &copies[1], &requests[1]);
        MPI_Comm made = derive(world, how);
        exchange_briefly(world, 2);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), exchange_briefly(made, 0), exchange_briefly(copies[0], 1);
        MPI_Comm_free(&made), MPI_Comm_free(&copies[0]), MPI_Comm_free(&copies[1]);
    }
}

PART(communicators, during_a_copy) { on_a_pair(derive_during_a_copy); }
