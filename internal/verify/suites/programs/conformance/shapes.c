/* Groups and topologies of every small shape, against what their definitions give. */
#include "conformance.h"

struct members {
    int count, ranks[MAX_RANKS];
};

static int place_among(const struct members *m, int rank)
{
    for (int i = 0; i < m->count; i++)
        if (m->ranks[i] == rank)
            return i;
    return MPI_UNDEFINED;
}

static struct members random_members(uint64_t seed)
{
    struct members m = {0, {0}};
    for (int tries = random_of(seed) % (2 * ranks); tries > 0; tries--) {
        int rank = random_of(seed * 100 + tries) % ranks;
        if (place_among(&m, rank) == MPI_UNDEFINED)
            m.ranks[m.count++] = rank;
    }
    return m;
}

/* Adds those of from that are in other, or that are not. */
static struct members add_members(struct members to, const struct members *from, const struct members *other, int inside)
{
    for (int i = 0; i < from->count; i++)
        if ((place_among(other, from->ranks[i]) != MPI_UNDEFINED) == inside)
            to.ranks[to.count++] = from->ranks[i];
    return to;
}

/* It frees the group. */
static void expect_group(MPI_Group group, MPI_Group all, struct members want)
{
    int size = -1, everyone[MAX_RANKS], places[MAX_RANKS];
    MPI_Group_size(group, &size), expect("the size", size, want.count);
    for (int i = 0; i < ranks; i++)
        everyone[i] = i;
    if (size > 0)
        MPI_Group_translate_ranks(all, ranks, everyone, group, places);
    for (int i = 0; size > 0 && i < ranks; i++)
        expect("a rank's place", places[i], place_among(&want, i));
    if (group != MPI_GROUP_EMPTY)
        MPI_Group_free(&group);
}

static void combine_groups(MPI_Group all, int seed)
{
    const struct members none = {0, {0}}, a = random_members(2 * seed), b = random_members(2 * seed + 1), both = add_members(none, &a, &b, 1);
    MPI_Group first, second, made;
    int answer = -1, same = both.count == a.count && a.count == b.count;
    MPI_Group_incl(all, a.count, a.ranks, &first), MPI_Group_incl(all, b.count, b.ranks, &second);
#define COMBINE(call, want) at(#call, "of %d and %d members", a.count, b.count), call(first, second, &made), expect_group(made, all, want)
    COMBINE(MPI_Group_union, add_members(a, &b, &a, 0)), COMBINE(MPI_Group_intersection, both), COMBINE(MPI_Group_difference, add_members(none, &a, &b, 0));
    AT("MPI_Group_compare"), MPI_Group_compare(first, second, &answer);
    expect("the answer", answer, !same ? MPI_UNEQUAL : memcmp(&a, &b, sizeof a) ? MPI_SIMILAR : MPI_IDENT);
    struct members picked = none, places = none;
    for (int i = 0; i < b.count; i++)
        if (b.ranks[i] < a.count)
            places.ranks[places.count++] = b.ranks[i], picked.ranks[picked.count++] = a.ranks[b.ranks[i]];
    at("MPI_Group_incl", "of a group in another order"), MPI_Group_incl(first, places.count, places.ranks, &made), expect_group(made, all, picked);
    at("MPI_Group_excl", "of a group in another order"), MPI_Group_excl(first, places.count, places.ranks, &made), expect_group(made, all, add_members(none, &a, &picked, 0));
    AT("MPI_Group_incl"), expect_group(first, all, a), expect_group(second, all, b);
}

/* The group is picked from one that is in another order already. Every third turn, the tag is 0. */
static void create_of_group(MPI_Group all, int seed)
{
    struct members a = random_members(seed), picked = {0, {0}};
    int places[MAX_RANKS], got[MAX_RANKS], rank = MPI_UNDEFINED;
    MPI_Group first, second;
    MPI_Comm comm = MPI_COMM_NULL;
    for (; picked.count < a.count - seed / 2 % 2; picked.count++)
        places[picked.count] = a.count - 1 - picked.count, picked.ranks[picked.count] = a.ranks[places[picked.count]];
    if (!picked.count)
        return;
    at(seed % 2 ? "MPI_Comm_create_group" : "MPI_Comm_create", "of %d of %d members", picked.count, a.count);
    MPI_Group_incl(all, a.count, a.ranks, &first), MPI_Group_incl(first, picked.count, places, &second);
    if (seed % 2 == 0)
        MPI_Comm_create(world, second, &comm);
    else if (place_among(&picked, me) != MPI_UNDEFINED)
        MPI_Comm_create_group(world, second, seed % 3, &comm);
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_rank(comm, &rank), MPI_Allgather(&me, 1, MPI_INT, got, 1, MPI_INT, comm), MPI_Comm_free(&comm);
        expect_bytes("the members", got, picked.ranks, picked.count * sizeof *got);
    }
    expect("the rank", rank, place_among(&picked, me)), MPI_Group_free(&first), MPI_Group_free(&second);
}

/* A second range names the last rank, if the first does not. */
static void take_range(MPI_Group all, int first, int last, int stride)
{
    struct members everyone = {0, {0}}, taken = everyone, none = everyone;
    int ranges[2][3] = {{first, last, stride}, {ranks - 1, ranks - 1, 1}}, count = 1;
    MPI_Group made;
    for (; everyone.count < ranks; everyone.count++)
        everyone.ranks[everyone.count] = everyone.count;
    for (int rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride)
        taken.ranks[taken.count++] = rank;
    if (place_among(&taken, ranks - 1) == MPI_UNDEFINED && first % 2)
        taken.ranks[taken.count++] = ranks - 1, count = 2;
    at("MPI_Group_range_incl", "from %d to %d by %d", first, last, stride), MPI_Group_range_incl(all, count, ranges, &made), expect_group(made, all, taken);
    at("MPI_Group_range_excl", "from %d to %d by %d", first, last, stride), MPI_Group_range_excl(all, count, ranges, &made);
    expect_group(made, all, add_members(none, &everyone, &taken, 0));
    at("MPI_Group_excl", "of %d ranks", taken.count), MPI_Group_excl(all, taken.count, taken.ranks, &made), expect_group(made, all, add_members(none, &everyone, &taken, 0));
}

static void factor(int nodes, int dimensions, int fixed)
{
    int sizes[6] = {0}, previous = INT_MAX;
    long long product = 1;
    sizes[dimensions / 2] = fixed;
    at("MPI_Dims_create", "of %d in %d dimensions, with %d given", nodes, dimensions, fixed);
    MPI_Dims_create(nodes, dimensions, sizes);
    for (int d = 0; d < dimensions; product *= sizes[d++])
        if (fixed && d == dimensions / 2)
            expect("the dimension that was given", sizes[d], fixed);
        else
            expect("whether the dimensions descend", sizes[d] > 0 && sizes[d] <= previous, 1), previous = sizes[d];
    expect("the product", product, nodes), expect("what follows the dimensions", sizes[dimensions], 0);
}

/* A root that is rounded the wrong way misses the shape whose sides are all alike. */
static void factor_power(int side, int dimensions)
{
    int sizes[3] = {0}, nodes = side * side * (dimensions == 3 ? side : 1);
    at("MPI_Dims_create", "of %d in %d dimensions", nodes, dimensions), MPI_Dims_create(nodes, dimensions, sizes);
    for (int d = 0; d < dimensions; d++)
        expect("a dimension", sizes[d], side);
}

PART(communicators, arithmetic)
{
    static const int large[] = {46341, 65536 * 3, 1009 * 1009, 999983, 720720, 46337 * 46337, 2 * 46337};
    MPI_Group all;
    MPI_Comm_group(world, &all);
    for (int seed = me; seed < 200; seed += ranks)
        combine_groups(all, seed);
    for (int seed = 0; seed < 24; seed++)
        create_of_group(all, seed);
    for (int last = 0; last < ranks; last++)
        for (int stride = 1; stride <= 3; stride++)
            take_range(all, me, last, last < me ? -stride : stride);
    MPI_Group_free(&all);
    for (int nodes = 1 + me; nodes <= 300; nodes += ranks)
        factor(nodes, 1 + nodes / ranks % 5, 0), factor(3 * nodes, 2 + nodes % 3, 3), factor_power(nodes, 2), factor_power(1 + nodes % 100, 3);
    for (int i = me; i < COUNT(large); i += ranks)
        factor(large[i], 2, 0), factor(large[i], 3, 0);
}

/* The sides must be as close as they can be. Apart, as some stacks only come near. */
PART(communicators, balance)
{
    for (int nodes = 1 + me; nodes <= 300; nodes += ranks) {
        int sizes[2] = {0, 0}, shorter = 1;
        for (int side = 2; side * side <= nodes; side++)
            shorter = nodes % side ? shorter : side;
        at("MPI_Dims_create", "of %d in 2 dimensions", nodes), MPI_Dims_create(nodes, 2, sizes), expect("the shorter side", sizes[1], shorter);
    }
}

/* A stack that takes the leave to renumber must renumber the neighbours too. A copy keeps them. */
PART(communicators, reordering)
{
    int ends[MAX_RANKS], edges[2 * MAX_RANKS], one = 1;
    for (int i = 0; i < ranks; i++)
        ends[i] = 2 * i + 2, edges[2 * i] = (i + ranks - 1) % ranks, edges[2 * i + 1] = (i + 1) % ranks;
    for (int how = 0; how < 3; how++) {
        MPI_Comm made, copy;
        int rank, from[2] = {-1, -1}, heard[2] = {-1, -1};
        at(how == 0 ? "MPI_Cart_create" : how == 1 ? "MPI_Graph_create" :  "MPI_Dist_graph_create_adjacent", "that may reorder, and a copy");
        how == 0   ? MPI_Cart_create(world, 1, &ranks, &one, 1, &made)
        : how == 1 ? MPI_Graph_create(world, ranks, ends, edges, 1, &made)
                   : MPI_Dist_graph_create_adjacent(world, 1, &before, MPI_UNWEIGHTED, 1, &after, MPI_UNWEIGHTED, MPI_INFO_NULL, 1, &made);
        MPI_Comm_dup(made, &copy), MPI_Comm_free(&made), MPI_Comm_rank(copy, &rank), MPI_Neighbor_allgather(&rank, 1, MPI_INT, heard, 1, MPI_INT, copy);
        how == 0   ? MPI_Cart_shift(copy, 0, 1, from, from + 1)
        : how == 1 ? MPI_Graph_neighbors(copy, rank, 2, from)
                   : MPI_Dist_graph_neighbors(copy, 1, from, MPI_UNWEIGHTED, 1, from + 1, MPI_UNWEIGHTED);
        /* A distributed graph's edges may follow their processes to any numbers. */
        if (how < 2)
            expect("the first neighbour", from[0], (rank + ranks - 1) % ranks), expect("the second", from[1], (rank + 1) % ranks);
        expect("the one that was heard", heard[0], from[0]);
        MPI_Comm_free(&copy);
    }
}

enum { MOST_DIMENSIONS = 4 };

static int rank_at(int dimensions, const int *sizes, const int *periodic, const int *place, int along, int step)
{
    int rank = 0;
    for (int d = 0; d < dimensions; d++) {
        int index = place[d] + (d == along ? step : 0);
        if (!periodic[d] && (index < 0 || index >= sizes[d]))
            return MPI_PROC_NULL;
        rank = rank * sizes[d] + (index % sizes[d] + sizes[d]) % sizes[d];
    }
    return rank;
}

/* Any number but 0 is true. */
static void use_grid_of(int dimensions, const int *sizes, unsigned rings)
{
    static const int truths[] = {1, 256, -1, 2};
    int periodic[MOST_DIMENSIONS], place[MOST_DIMENSIONS], got[3][MOST_DIMENSIONS], from[2 * MOST_DIMENSIONS], heard[2 * MOST_DIMENSIONS], source, target;
    MPI_Comm grid, part;
    for (int d = dimensions - 1, rest = me; d >= 0; rest /= sizes[d--])
        periodic[d] = rings >> d & 1 ? truths[d] : 0, place[d] = rest % sizes[d];
    at("MPI_Cart_create", "of %d dimensions", dimensions);
    MPI_Cart_create(world, dimensions, sizes, periodic, 0, &grid);
    if (grid == MPI_COMM_NULL)
        return;
    MPI_Cart_get(grid, dimensions, got[0], got[1], got[2]);
    for (int d = 0; d < dimensions; d++) {
        at("MPI_Cart_get", "of dimension %d of %d", d, dimensions);
        expect("the size", got[0][d], sizes[d]), expect("the period", got[1][d] != 0, periodic[d] != 0), expect("the coordinate", got[2][d], place[d]);
        for (int step = -3; step <= 3; step++) {
            at("MPI_Cart_shift", "by %d in dimension %d of %d", step, d, dimensions), MPI_Cart_shift(grid, d, step, &source, &target);
            expect("the source", source, rank_at(dimensions, sizes, periodic, place, d, -step)), expect("the destination", target, rank_at(dimensions, sizes, periodic, place, d, step));
        }
        for (int side = 0; side < 2; side++)
            from[2 * d + side] = rank_at(dimensions, sizes, periodic, place, d, side ? 1 : -1);
    }
    at("MPI_Cart_rank", "in %d dimensions", dimensions), MPI_Cart_rank(grid, place, &target), expect("the rank", target, me);
    at("MPI_Cart_coords", "in %d dimensions", dimensions), MPI_Cart_coords(grid, me, dimensions, got[2]), expect_bytes("the coordinates", got[2], place, dimensions * sizeof *place);
    for (enum form form = 0; form < PERSISTENT; form++) {
        for (int i = 0; i < 2 * dimensions; i++)
            heard[i] = MPI_PROC_NULL;
        at(name_in_form(form, "Neighbor_allgather"), "on a grid of %d dimensions", dimensions);
        COLLECTIVE(form, Neighbor_allgather, Ineighbor_allgather, &me, 1, MPI_INT, heard, 1, MPI_INT, grid), expect_bytes("the neighbours", heard, from, 2 * dimensions * sizeof *from);
    }
    int kept = 0, rank = 0;
    at("MPI_Cart_sub", "that keeps the periodic ones of %d dimensions", dimensions), MPI_Cart_sub(grid, periodic, &part);
    MPI_Cartdim_get(part, &source), MPI_Cart_get(part, dimensions, got[0], got[1], got[2]);
    for (int d = 0; d < dimensions; d++)
        if (periodic[d])
            expect("a size", got[0][kept], sizes[d]), expect("a period", got[1][kept++] != 0, 1), rank = rank * sizes[d] + place[d];
    MPI_Comm_rank(part, &target), expect("the number of dimensions", source, kept), expect("the rank", target, rank);
    MPI_Comm_free(&part), MPI_Comm_free(&grid);
}

/* Rank 0 has all others for neighbours, and they have it. It alone gives the edges of the distributed graph. */
PART(communicators, graphs)
{
    int ends[MAX_RANKS], edges[2 * MAX_RANKS] = {0}, weights[MAX_RANKS], got[MAX_RANKS], got_weights[MAX_RANKS], first = 0, degree = ranks - 1, in, out, weighted;
    MPI_Comm graph;
    for (int i = 0; i < ranks; i++)
        ends[i] = degree + i, edges[i] = degree - i, weights[i] = INT_MAX - edges[i];
    AT("MPI_Graph_create"), MPI_Graph_create(world, ranks, ends, edges, 0, &graph);
    for (int rank = 0; rank < ranks; rank++) {
        at("MPI_Graph_neighbors", "of rank %d", rank), MPI_Graph_neighbors_count(graph, rank, &out), MPI_Graph_neighbors(graph, rank, MAX_RANKS, got);
        if (expect("their number", out, rank ? 1 : degree))
            expect_bytes("the neighbours", got, rank ? &first : edges, out * sizeof *got);
    }
    for (enum form form = 0; form < PERSISTENT; form++) {
        at(name_in_form(form, "Neighbor_alltoall"), "on a graph");
        COLLECTIVE(form, Neighbor_alltoall, Ineighbor_alltoall, me ? &me : edges, 1, MPI_INT, memset(got, -1, sizeof got), 1, MPI_INT, graph);
        expect_bytes("the receive buffer", got, me ? &me : edges, (me ? 1 : degree) * sizeof *got);
    }
    MPI_Comm_free(&graph);
    at("MPI_Dist_graph_create", "with all edges from one rank");
    MPI_Dist_graph_create(world, me == 0, &first, &degree, edges, weights, MPI_INFO_NULL, 0, &graph), MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
    if (expect("the sources", in, me != 0) && expect("the destinations", out, me ? 0 : degree)) {
        MPI_Dist_graph_neighbors(graph, in, me ? got : ends, me ? got_weights : weights, out, me ? ends : got, me ? weights : got_weights);
        for (int i = 0; i < in + out; i++)
            expect("a weight", got_weights[i], INT_MAX - (me ? me : got[i]));
    }
    MPI_Comm_free(&graph);
}

PART(communicators, grids)
{
    int half = ranks / 2;
    use_grid_of(1, &ranks, 1), use_grid_of(2, (int[]){half, 2}, 1), use_grid_of(3, (int[]){2, 1, half}, 6), use_grid_of(4, (int[]){1, half, 1, 2}, 10);
}
