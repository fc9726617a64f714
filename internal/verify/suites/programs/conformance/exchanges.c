/* The collectives that move data and do not reduce it. */
#include "conformance.h"

const char *const exchange_names[] = {"Bcast",     "Gather",     "Gatherv",  "Scatter",   "Scatterv",
                                      "Allgather", "Allgatherv", "Alltoall", "Alltoallv", "Alltoallw"};

/* How a side holds its elements. Each has width bytes of data, which begin shift bytes from its address, and is so many of its datatype. */
struct element {
    const char *name;
    MPI_Datatype type;
    int width, extent, items, shift;
    /* If set, it says where the data lies. */
    const struct model *model;
};

struct exchanging {
    enum exchange kind;
    enum form form;
    MPI_Comm comm;
    /* The peers are those of the other group, if there are two. */
    int rank, peers, root, is_root, in_place, count;
    struct element sent, received;
    /* What the call is given as its root, and what tells the two groups' data apart. */
    int root_argument, group, other_group;
    /* A bit for each rank that has nothing in the uneven calls, and for each that only sends or only receives in those among all. */
    unsigned idle, only_sends, only_receives;
    /* Tells a call's data from that of the same call before. */
    int turn;
    /* What it gives for a count and a datatype that are ignored. Cases that others call fill them, so that a known bug with that stops few. */
    enum { NULL_TYPE, FILLED, SPARE_COUNT, NO_HANDLE, IGNORINGS } ignoring;
    /* Between groups, the first sends nothing in the calls among all. */
    int is_one_way;
    /* If not 0, it picks another element for each block of MPI_Alltoallw. */
    uint64_t mixture;
};

/* A buffer with a block for each peer, or with one alone. */
struct blocks {
    struct element elements[MAX_RANKS];
    int counts[MAX_RANKS], displacements[MAX_RANKS], starts[MAX_RANKS], byte_displacements[MAX_RANKS];
    /* The call gets an address so many bytes into the data, which makes some displacements negative. */
    int origin;
    MPI_Datatype types[MAX_RANKS];
    size_t bytes;
    unsigned char *data, *want;
};

/* Some are empty. Unless a rank only sends or receives, it is the same in both directions, as MPI_IN_PLACE asks. */
static int count_between(const struct exchanging *x, int from, int to)
{
    int which = x->kind >= ALLTOALLV ? from + to : x->kind == SCATTERV ? to : from;
    unsigned involved = x->kind >= ALLTOALLV ? 1u << from | 1u << to : 1u << which;
    if (x->kind >= ALLTOALLV && (x->only_sends >> to | x->only_receives >> from) & 1)
        return 0;
    return !is_uneven(x->kind) ? x->count : (which + x->count) % 4 == 3 || x->idle & involved ? 0 : x->count + which;
}

/* These have the same type signature. */
enum { THREES, TRIPLES, WITH_GAPS, SHIFTED, SHIFTED_WITH_GAPS, LIKE_ELEMENTS };
static struct element like_elements[LIKE_ELEMENTS];

/* Uneven blocks lie in reverse order, with gaps. */
static void lay_out(struct blocks *b, const struct exchanging *x, int sending, int has_each, int only_peer)
{
    int next = 0, gap = is_uneven(x->kind) && has_each ? 2 : 0; /* A gap holds any element's shift. */
    memset(b, 0, sizeof *b);
    b->origin = gap && x->root % 3 == 1 ? (gap + 1) * (sending ? x->sent : x->received).extent : 0;
    for (int i = 0; i < (has_each ? x->peers : only_peer >= 0); i++) {
        int slot = gap ? x->peers - 1 - i : i, peer = has_each ? slot : only_peer;
        int count = x->is_one_way && !(sending ? x->group : x->other_group) ? 0 : sending ? count_between(x, x->rank, peer) : count_between(x, peer, x->rank);
        struct element e = sending ? x->sent : x->received;
        b->elements[slot] = e = x->mixture && x->kind == ALLTOALLW ? like_elements[random_of(x->mixture + 2 * slot + sending) % LIKE_ELEMENTS] : e;
        next += gap * e.extent;
        b->counts[slot] = count * e.items, b->starts[slot] = next, b->types[slot] = e.type;
        b->displacements[slot] = (next - b->origin) / e.extent * e.items, b->byte_displacements[slot] = next - b->origin;
        next += count * e.extent;
        b->bytes = next + e.shift;
    }
    b->data = new_buffer(b->bytes, 0), b->want = new_buffer(b->bytes, 0);
}

static void write_block(const struct exchanging *x, struct blocks *b, unsigned char *to, int slot, int group, int sender, int receiver)
{
    const struct element *e = &b->elements[slot];
    int personal = is_scatter(x->kind) || x->kind >= ALLTOALL, count = b->counts[slot] / e->items;
    const unsigned char *from = pattern(((x->count + x->kind + x->form + 17 * x->turn) * 2 + group) * 64 + sender * MAX_RANKS + (personal ? receiver : 0));
    if (to += b->starts[slot] + e->shift, e->model)
        copy_elements(e->model, count, to, (void *)from, UNPACKING);
    else if (e->width == e->extent)
        memcpy(to, from, (size_t)count * e->width);
    else
        for (int i = 0; i < count; i++)
            memcpy(to + (size_t)i * e->extent, from + (size_t)i * e->width, e->width);
}

static void call_exchange(const struct exchanging *x, const struct blocks *s, const struct blocks *r)
{
    int in_place = x->in_place && (x->kind >= ALLGATHER || x->is_root), root = x->root_argument;
    const void *out = in_place && !is_scatter(x->kind) ? MPI_IN_PLACE : s->data + s->origin;
    void *in = in_place && is_scatter(x->kind) ? MPI_IN_PLACE : r->data + r->origin;
    MPI_Datatype st = x->sent.type, rt = x->received.type;
    int sn = s->counts[0], rn = r->counts[0];
    enum form f = x->form;
    /* What the standard says is ignored must not count. */
    int no_out = out == MPI_IN_PLACE || (is_scatter(x->kind) && !x->is_root), no_in = in == MPI_IN_PLACE || (is_gather(x->kind) && !x->is_root);
    no_out &= x->ignoring != FILLED, no_in &= x->ignoring != FILLED;
    int ignored_count = x->ignoring == SPARE_COUNT ? 77 : 0;
    MPI_Datatype ignored_type = x->ignoring == SPARE_COUNT ? MPI_DOUBLE : x->ignoring == NO_HANDLE && in_place && f == BLOCKING ? (MPI_Datatype)0 : MPI_DATATYPE_NULL;
    int nulls = (x->root + x->count) % 2 && x->group == x->other_group;
    if (no_out)
        sn = ignored_count, st = ignored_type, out = nulls && out != MPI_IN_PLACE ? NULL : out;
    if (no_in)
        rn = ignored_count, rt = ignored_type, in = nulls && in != MPI_IN_PLACE ? NULL : in;
    const int *s_counts = no_out && nulls ? NULL : s->counts, *s_places = no_out && nulls ? NULL : s->displacements;
    const int *r_counts = no_in && nulls ? NULL : r->counts, *r_places = no_in && nulls ? NULL : r->displacements;
    switch (x->kind) {
    case BCAST:
        COLLECTIVE(f, Bcast, Ibcast, x->is_root ? s->data : in, x->is_root ? sn : rn, x->is_root ? st : rt, root, x->comm);
        break;
    case GATHER:
        COLLECTIVE(f, Gather, Igather, out, sn, st, in, rn, rt, root, x->comm);
        break;
    case GATHERV:
        COLLECTIVE(f, Gatherv, Igatherv, out, sn, st, in, r_counts, r_places, rt, root, x->comm);
        break;
    case SCATTER:
        COLLECTIVE(f, Scatter, Iscatter, out, sn, st, in, rn, rt, root, x->comm);
        break;
    case SCATTERV:
        COLLECTIVE(f, Scatterv, Iscatterv, out, s_counts, s_places, st, in, rn, rt, root, x->comm);
        break;
    case ALLGATHER:
        COLLECTIVE(f, Allgather, Iallgather, out, sn, st, in, rn, rt, x->comm);
        break;
    case ALLGATHERV:
        COLLECTIVE(f, Allgatherv, Iallgatherv, out, sn, st, in, r_counts, r_places, rt, x->comm);
        break;
    case ALLTOALL:
        COLLECTIVE(f, Alltoall, Ialltoall, out, sn, st, in, rn, rt, x->comm);
        break;
    case ALLTOALLV:
        COLLECTIVE(f, Alltoallv, Ialltoallv, out, s_counts, s_places, st, in, r_counts, r_places, rt, x->comm);
        break;
    default:
        COLLECTIVE(f, Alltoallw, Ialltoallw, out, s_counts, s_counts ? s->byte_displacements : NULL, s_counts ? s->types : NULL, in, r->counts, r->byte_displacements, r->types, x->comm);
    }
}

static void exchange_blocks(struct exchanging x)
{
    int rooted = x.kind < ALLGATHER, inter = x.group != x.other_group;
    int is_leaf = inter ? x.root_argument >= 0 : x.kind != BCAST || !x.is_root;
    int sends_each = x.kind >= ALLTOALL || (is_scatter(x.kind) && x.is_root), gets_each = !rooted || (is_gather(x.kind) && x.is_root);
    int sends_one = is_gather(x.kind) ? is_leaf : x.kind == BCAST ? x.is_root : !rooted, gets_one = rooted && !is_gather(x.kind) && is_leaf;
    struct blocks s, r;
    with(x.sent.name, NULL);
    at(name_in_form(x.form, exchange_names[x.kind]), "%d elements received as %s, on %d ranks%s%s, root %d", x.count, x.received.name,
       x.peers, inter ? " of another group" : "", x.in_place ? ", in place" : "", x.root);
    if (is_avoided())
        return;
    if (x.in_place && x.is_root && is_scatter(x.kind))
        gets_one = 0;
    lay_out(&s, &x, 1, sends_each, sends_one ? x.root : -1);
    lay_out(&r, &x, 0, gets_each, gets_one ? x.root : -1);
    for (int peer = 0; peer < (sends_each ? x.peers : sends_one); peer++)
        write_block(&x, &s, s.want, peer, x.group, x.rank, peer);
    memcpy(s.data, s.want, s.bytes);
    for (int peer = 0; peer < (gets_each ? x.peers : gets_one); peer++) {
        write_block(&x, &r, r.want, peer, x.other_group, gets_each ? peer : x.root, x.rank);
        if (x.in_place && gets_each && (x.kind >= ALLTOALL || peer == x.rank))
            write_block(&x, &r, r.data, peer, x.group, x.rank, peer);
    }
    /* The even calls that gather or scatter are started again in a part of their own. */
    if (x.form == PERSISTENT && x.count < 100 && (is_uneven(x.kind) || x.kind == ALLTOALL))
        hold_back(s.data, s.bytes), hold_back(r.data, r.bytes);
    struct blocks given[2];
    memcpy(&given[0], &s, sizeof s), memcpy(&given[1], &r, sizeof r);
    call_exchange(&x, &s, &r);
    expect("whether the arrays of counts, displacements and types are as they were", !memcmp(&given[0], &s, sizeof s) && !memcmp(&given[1], &r, sizeof r), 1);
    expect_bytes("the receive buffer", r.data, r.want, r.bytes);
    expect_bytes("the send buffer", s.data, s.want, s.bytes);
    free_buffer(s.data), free_buffer(s.want), free_buffer(r.data), free_buffer(r.want);
}

/* The two sides of a row have the same type signature. */
static struct element element_pairs[6][2];

static void make_elements(void)
{
    const int three = 3, two = 2;
    MPI_Datatype triple, spaced, shifted, both;
    if (element_pairs[0][0].name)
        return;
    MPI_Type_contiguous(3, MPI_INT32_T, &triple), MPI_Type_create_resized(triple, 0, 20, &spaced);
    MPI_Type_indexed(1, &three, &two, MPI_INT32_T, &shifted), MPI_Type_create_resized(shifted, 8, 16, &both);
    MPI_Type_commit(&triple), MPI_Type_commit(&spaced), MPI_Type_commit(&shifted), MPI_Type_commit(&both);
    const struct element bytes = {"MPI_BYTE", MPI_BYTE, 1, 1, 1, 0}, ints = {"MPI_INT", MPI_INT, sizeof(int), sizeof(int), 1, 0},
                         doubles = {"MPI_DOUBLE", MPI_DOUBLE, sizeof(double), sizeof(double), 1, 0},
                         like[] = {{"MPI_INT32_T", MPI_INT32_T, 12, 12, 3, 0}, {"contiguous", triple, 12, 12, 1, 0}, {"resized", spaced, 12, 20, 1, 0},
                                   {"shifted", shifted, 12, 12, 1, 8},         {"shifted-resized", both, 12, 16, 1, 8}};
    const struct element pairs[][2] = {{ints, ints},       {bytes, bytes},                   {like[THREES], like[WITH_GAPS]},
                                       {doubles, doubles}, {like[WITH_GAPS], like[TRIPLES]}, {like[WITH_GAPS], like[WITH_GAPS]}};
    memcpy(like_elements, like, sizeof like), memcpy(element_pairs, pairs, sizeof pairs);
}

static void use_elements(struct exchanging *x, int which)
{
    x->sent = element_pairs[which % COUNT(element_pairs)][0], x->received = element_pairs[which % COUNT(element_pairs)][1];
}

static void exchange_every_way(MPI_Comm comm, int rank, int size)
{
    static const struct {
        int count, elements;
    } tries[] = {{3, 0}, {0, 0}, {1, 1}, {5, 2}, {1, 3}, {7, 4}, {33, 5}, {1021, 1}, {1025, 3}, {1101, 2}, {9001, 0}, {140001, 1}};
    struct exchanging x = {.comm = comm, .rank = rank, .peers = size};
    int turn = 0;
    for (int i = 0; i < COUNT(tries); i++)
        for (x.kind = 0; x.kind < EXCHANGES; x.kind++)
            for (x.form = 0; x.form < (i % 3 ? PERSISTENT : FORMS); x.form++)
                for (x.in_place = 0; x.in_place < (x.kind == BCAST ? 1 : 2); x.in_place++) {
                    /* The world and a rank alone have every combination, and the sizes between every other. */
                    if (i && comm != MPI_COMM_WORLD && size > 1 && x.kind != BCAST && (x.form + i + size) % 2 != (unsigned)x.in_place)
                        continue;
                    for (int roots = (x.kind == BCAST && i < COUNT(tries) - 1) || (i == 0 && x.kind < ALLGATHER) ? size : 1; roots > 0; roots--) {
                        x.root = x.root_argument = turn++ % size, x.is_root = x.kind < ALLGATHER && x.root == rank;
                        x.count = x.kind == BCAST && i == COUNT(tries) - 1 ? 600001 : tries[i].count;
                        use_elements(&x, tries[i].elements);
                        exchange_blocks(x);
                    }
                }
}

static void exchange_in_each_call(struct exchanging x, enum exchange last)
{
    MPI_Comm_rank(x.comm, &x.rank), MPI_Comm_size(x.comm, &x.peers), x.ignoring = FILLED;
    for (x.kind = 0; x.kind <= last; x.kind++)
        for (x.form = 0; x.form < PERSISTENT; x.form++) {
            x.root = x.root_argument = (x.turn + 2 * x.kind + x.form) % x.peers, x.is_root = x.kind < ALLGATHER && x.root == x.rank;
            exchange_blocks(x);
        }
}

void exchange_briefly(MPI_Comm comm, int turn)
{
    struct exchanging x = {.comm = comm, .count = 3, .turn = turn};
    make_elements(), use_elements(&x, 0), exchange_in_each_call(x, ALLTOALLW);
}

/* The algorithms for more than two ranks copy through buffers of their own, and cut long data by each rank's datatype. */
PART(exchanges, derived_layouts)
{
    static const enum constructor constructors[] = {VECTOR, HVECTOR, INDEXED, HINDEXED, INDEXED_BLOCK, HINDEXED_BLOCK, STRUCT, SUBARRAY, VECTOR};
    for (int i = 0; i < COUNT(constructors); i++) {
        int is_long = i == COUNT(constructors) - 1;
        const struct basic *basic = basic_type(1 + i % 5);
        struct model *m = long_model(constructors[i], basic, 3, is_long ? 3001 : 2);
        const char *name = is_long ? "long-vector" : m->kind;
        const struct element shaped = {name, m->type, m->size, extent_of(m), 1, 0, m}, flat = {name, basic->handle, m->size, m->size, m->elements, 0, NULL};
        struct exchanging x = {.comm = make_communicator((i + 2) % COMMUNICATOR_KINDS), .count = 2, .turn = i};
        /* At length, every other rank has its elements side by side. */
        x.sent = x.received = is_long && me % 2 ? flat : shaped;
        exchange_in_each_call(x, is_long ? ALLGATHERV : ALLTOALLW), MPI_Comm_free(&x.comm), free_model(m);
    }
}

PART(exchanges, one_way)
{
    struct exchanging x = {.comm = world, .rank = me, .peers = ranks, .count = 2};
    MPI_Datatype empty;
    make_elements(), use_elements(&x, 0), MPI_Type_contiguous(0, MPI_INT, &empty), MPI_Type_commit(&empty);
    for (x.turn = 0; x.turn < 2 * ranks; x.turn++)
        for (x.kind = ALLTOALLV; x.kind <= ALLTOALLW; x.kind++)
            for (x.form = 0; x.form < PERSISTENT; x.form++) {
                unsigned one = 1u << x.turn / 2;
                x.only_sends = x.turn % 2 ? one : ~one, x.only_receives = ~x.only_sends;
                /* What a rank has no use for may be an empty datatype. */
                x.sent.type = x.turn > 3 && x.only_receives >> me & 1 ? empty : MPI_INT, x.received.type = x.turn > 3 && x.only_sends >> me & 1 ? empty : MPI_INT;
                exchange_blocks(x);
            }
    MPI_Type_free(&empty);
}

static void exchange_among_several(MPI_Comm comm, int rank, int size)
{
    if (size > 1)
        exchange_every_way(comm, rank, size);
}

PART(exchanges, intra)
{
    make_elements();
    on_each_size(exchange_among_several);
}

/* Each rank has datatypes of its own, as only the signatures must agree, and some ranks have nothing to give or get. */
static void exchange_unlike(MPI_Comm comm, int rank, int size, uint64_t shared)
{
    struct exchanging x = {.comm = comm, .rank = rank, .peers = size};
    uint64_t own = random_of(shared + rank);
    for (x.turn = 0; x.turn < 6 * EXCHANGES; x.turn++) {
        x.kind = x.turn % EXCHANGES, x.form = draw_below(&shared, PERSISTENT), x.in_place = x.kind != BCAST && draw_below(&shared, 3) == 0;
        x.root = x.root_argument = draw_below(&shared, size), x.is_root = x.kind < ALLGATHER && x.root == rank, x.ignoring = draw_below(&shared, IGNORINGS);
        x.count = x.kind == BCAST && x.turn < 2 * EXCHANGES ? 23001 : draw_size(&shared, 11), x.idle = draw_below(&shared, 3) ? 0 : 1u << draw_below(&shared, size);
        x.sent = like_elements[draw_below(&own, LIKE_ELEMENTS)], x.received = like_elements[draw_below(&own, LIKE_ELEMENTS)], x.mixture = own;
        /* A known bug with data that goes in pieces then hides none with the rest. */
        x.sent.name = x.count > 600 ? "long" : x.sent.name;
        exchange_blocks(x);
    }
}

PART(exchanges, unlike_layouts) { make_elements(), on_drawn_communicators(8, exchange_unlike); }

static void exchange_alone(void) { exchange_every_way(MPI_COMM_SELF, 0, 1); }

/* Stacks have short cuts for a communicator of one. */
PART(exchanges, alone) { make_elements(), on_one_rank(exchange_alone); }

static void reduce_between_groups(enum form form, MPI_Comm inter, int lower, int rank, int size, int peers)
{
    int own[MAX_RANKS * MAX_RANKS], got[MAX_RANKS * MAX_RANKS], first_peer = lower ? size : 0, sum = 0;
    for (int peer = 0; peer < peers; peer++)
        sum += 1 << (first_peer + peer);
    for (int i = 0; i < COUNT(own); i++)
        own[i] = (i + 1) << me;
    with("MPI_INT", "MPI_SUM");
    at(name_in_form(form, "Allreduce"), "between two groups");
    COLLECTIVE(form, Allreduce, Iallreduce, own, got, 3, MPI_INT, MPI_SUM, inter);
    expect("the last element", got[2], 3 * sum);
    at(name_in_form(form, "Reduce_scatter_block"), "between two groups");
    COLLECTIVE(form, Reduce_scatter_block, Ireduce_scatter_block, own, got, peers, MPI_INT, MPI_SUM, inter);
    expect("the last element", got[peers - 1], (rank + 1) * peers * sum);
    /* Both groups' counts add up to the same, and the first rank of each gets most. */
    int counts[MAX_RANKS], total = size * peers + 1, last = total - (size - 1 - rank);
    for (int i = 0; i < size; i++)
        counts[i] = i ? 1 : total - (size - 1);
    at(name_in_form(form, "Reduce_scatter"), "between two groups");
    COLLECTIVE(form, Reduce_scatter, Ireduce_scatter, own, got, counts, MPI_INT, MPI_SUM, inter);
    expect("the last element", got[counts[rank] - 1], last * sum);
    at(name_in_form(form, "Reduce"), "between two groups");
    got[2] = 0;
    COLLECTIVE(form, Reduce, Ireduce, own, got, 3, MPI_INT, MPI_SUM, !lower ? 0 : rank ? MPI_PROC_NULL : MPI_ROOT, inter);
    expect("the last element", got[2], me ? 0 : 3 * sum);
}

static void exchange_between_groups(enum form form, enum exchange first, enum exchange last)
{
    struct exchanging x = {.form = form, .comm = join_groups(), .group = me >= ranks / 2, .other_group = me < ranks / 2};
    int size, turn = 0;
    make_elements();
    MPI_Comm_rank(x.comm, &x.rank);
    MPI_Comm_size(x.comm, &size);
    MPI_Comm_remote_size(x.comm, &x.peers);
    for (x.count = 3; x.count < 3000; x.count += 1000)
        for (x.kind = first; x.kind <= last; x.kind++)
            for (int side = 0; side < (x.kind < ALLGATHER ? 2 : 1); side++, turn++) {
                int has_root = side == x.group, elements = x.count / 1000;
                x.root = turn / 2 % (has_root ? size : x.peers), x.is_root = x.kind < ALLGATHER && has_root && x.rank == x.root;
                x.root_argument = !has_root ? x.root : x.is_root ? MPI_ROOT : MPI_PROC_NULL;
                /* The ranks of one group need agree only on the signature. */
                use_elements(&x, elements == 2 && x.rank % 2 ? 4 : elements);
                exchange_blocks(x);
            }
    for (x.is_one_way = 1, x.count = 3, x.is_root = 0, x.kind = ALLGATHER, use_elements(&x, 0); x.kind <= last; x.kind++)
        exchange_blocks(x);
    for (x.is_one_way = 0, x.count = 33001, x.kind = ALLGATHER, use_elements(&x, 1); x.kind <= last; x.kind++)
        exchange_blocks(x);
    reduce_between_groups(form, x.comm, !x.group, x.rank, size, x.peers);
    MPI_Comm_free(&x.comm);
}

PART(exchanges, inter) { exchange_between_groups(BLOCKING, BCAST, ALLTOALLW); }
PART(exchanges, inter_nonblocking) { exchange_between_groups(NONBLOCKING, GATHER, ALLTOALLW); }
/* Apart, as it crashes or hangs some stacks. */
PART(exchanges, inter_ibcast) { exchange_between_groups(NONBLOCKING, BCAST, BCAST); }

/* The root's neighbours take no part, so their count may be 0. They must still keep in step for the next collective. */
PART(exchanges, inter_idle)
{
    MPI_Comm inter = join_groups();
    int upper = me >= ranks / 2, idle = upper && me != ranks / 2, root = !upper ? 0 : idle ? MPI_PROC_NULL : MPI_ROOT;
    with("MPI_INT", NULL);
    for (enum form form = 0; form < PERSISTENT; form++) {
        int value = root == MPI_ROOT ? 7 : 0, one = 1, sum = 0;
        at(name_in_form(form, "Bcast"), "and a reduction between two groups, with a count of 0 on the ranks that take no part");
        COLLECTIVE(form, Bcast, Ibcast, &value, !idle, MPI_INT, root, inter);
        COLLECTIVE(form, Reduce, Ireduce, &one, &sum, !idle, MPI_INT, MPI_SUM, root, inter);
        COLLECTIVE(form, Allreduce, Iallreduce, &one, &sum, 1, MPI_INT, MPI_SUM, inter);
        expect("the value", value, idle ? 0 : 7);
        expect("the sum that came next", sum, upper ? ranks / 2 : ranks - ranks / 2);
    }
    MPI_Comm_free(&inter);
}

/* Non-blocking collectives match in the order of their calls, and may be completed in any. */
PART(exchanges, overlapping)
{
    enum { MANY = 40 };
    MPI_Request requests[MANY];
    int values[MANY], sums[MANY];
    with("MPI_INT", NULL);
    at("MPI_Ibcast", "with %d collectives under way", MANY);
    for (int i = 0; i < MANY; i++) {
        values[i] = 1000 * i + me;
        if (i % 2)
            MPI_Iallreduce(&values[i], &sums[i], 1, MPI_INT, MPI_SUM, world, &requests[i]);
        else
            MPI_Ibcast(&values[i], 1, MPI_INT, i % ranks, world, &requests[i]);
    }
    for (int i = MANY - 1; i >= 0; i--) {
        await(&requests[i], MPI_STATUS_IGNORE);
        at(i % 2 ? "MPI_Iallreduce" : "MPI_Ibcast", "number %d of %d under way", i, MANY);
        expect("the result", i % 2 ? sums[i] : values[i], i % 2 ? 1000 * i * ranks + ranks * (ranks - 1) / 2 : 1000 * i + i % ranks);
    }
}
