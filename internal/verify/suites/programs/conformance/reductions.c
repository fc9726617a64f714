/* Every predefined operation on every type that it allows, and operations of our own. */
#include "conformance.h"

const char *const reduction_names[] = {"Reduce", "Allreduce", "Reduce_scatter", "Reduce_scatter_block", "Scan", "Exscan"};

struct reducing {
    enum reduction kind;
    enum form form;
    MPI_Comm comm;
    int rank, size, root, in_place, count;
    MPI_Datatype type;
    MPI_Op op;
    /* Two uses of MPI_IN_PLACE crash some stacks, and so have a part of their own: a long MPI_Reduce
     * at another root than 0, and an MPI_Reduce_scatter whose block overlaps where it goes. */
    int unrestricted;

    /* This rank gives so many elements. It gets those from first on, of the result over ranks 0 to last. */
    int given, first, gotten, last;
    int counts[MAX_RANKS];
};

static void share_out(struct reducing *r)
{
    r->given = r->gotten = r->count, r->first = 0, r->last = r->size - 1;
    if (r->kind == REDUCE_SCATTER || r->kind == REDUCE_SCATTER_BLOCK) {
        r->given = 0;
        for (int rank = 0; rank < r->size; rank++) {
            int block = r->count / r->size + 1;
            /* Uneven, and none for one rank; or one element in all. */
            r->counts[rank] = r->kind == REDUCE_SCATTER_BLOCK ? block : r->count == 1 ? rank == r->root : rank == r->root && r->size > 2 ? 0 : block + (r->unrestricted ? rank : r->size - rank);
            if (rank == r->rank)
                r->first = r->given, r->gotten = r->counts[rank];
            r->given += r->counts[rank];
        }
    }
    if (r->kind >= SCAN)
        r->last = r->rank - (r->kind == EXSCAN);
    if (r->last < 0 || (r->kind == REDUCE && r->rank != r->root))
        r->gotten = 0;
    if (r->kind == REDUCE && (r->rank != r->root || (r->root && r->count > 32 && !r->unrestricted)))
        r->in_place = 0;
    at(name_in_form(r->form, reduction_names[r->kind]), "%d elements on %d ranks%s, root %d", r->given, r->size,
       r->in_place ? ", in place" : "", r->root);
}

static void call_reduction(const struct reducing *r, const void *out, void *in)
{
    enum form form = r->form;
    out = r->in_place ? MPI_IN_PLACE : out;
    if (r->kind == REDUCE)
        COLLECTIVE(form, Reduce, Ireduce, out, in, r->count, r->type, r->op, r->root, r->comm);
    else if (r->kind == ALLREDUCE)
        COLLECTIVE(form, Allreduce, Iallreduce, out, in, r->count, r->type, r->op, r->comm);
    else if (r->kind == REDUCE_SCATTER)
        COLLECTIVE(form, Reduce_scatter, Ireduce_scatter, out, in, r->counts, r->type, r->op, r->comm);
    else if (r->kind == REDUCE_SCATTER_BLOCK)
        COLLECTIVE(form, Reduce_scatter_block, Ireduce_scatter_block, out, in, r->gotten, r->type, r->op, r->comm);
    else if (r->kind == SCAN)
        COLLECTIVE(form, Scan, Iscan, out, in, r->count, r->type, r->op, r->comm);
    else
        COLLECTIVE(form, Exscan, Iexscan, out, in, r->count, r->type, r->op, r->comm);
}

/* An offset that C allows the type, and that vector instructions may not. */
static int offset_for(const struct type *type, int turn) { return turn % 4 * (type->kind == COMPLEX ? type->size / 2 : type->size > type->index_size ? type->size : type->index_size); }

static void reduce_terms(struct reducing r, const struct terms *terms, int turn)
{
    size_t extent = terms->type->extent;
    r.type = terms->type->handle, r.op = terms->op->handle;
    share_out(&r);
    int room = r.in_place || r.kind == EXSCAN ? r.given : r.gotten;
    void *out = new_buffer(r.given * extent, offset_for(terms->type, turn)), *in = new_buffer(room * extent, offset_for(terms->type, turn / 4));
    void *copy = new_buffer(r.given * extent, 0);
    fill_with_terms(terms, r.rank, copy, r.given);
    memcpy(out, copy, r.given * extent);
    if (r.in_place)
        memcpy(in, copy, r.given * extent);
    if (r.form == PERSISTENT && r.count < PERIOD)
        hold_back(out, r.given * extent), hold_back(in, room * extent);
    struct reducing given = r;
    /* Only the root's receive buffer counts. */
    call_reduction(&r, out, r.kind == REDUCE && r.rank != r.root && turn % 2 ? NULL : in);
    expect_result(terms, r.last, in, r.first, r.gotten);
    expect_bytes("the array of counts", r.counts, given.counts, sizeof r.counts);
    expect_bytes("the send buffer", out, copy, r.given * extent);
    free_buffer(out), free_buffer(in), free_buffer(copy);
}

/* The counts end on the edge of a vector register of any width, and leave each rest up to 15. */
PART(reductions, local)
{
    static const int counts[] = {0, 1, 2, 3, 4, 7, 8, 15, 16, 21, 26, 31, 33, 38, 43, 44, 57, 61, 64, 67, 78, 129, 256, 1031};
    static struct terms terms;
    int turn = 0;
    for (const struct type *type = reducible_types(); type->name; type++)
        for (const struct op *op = predefined_ops(); op->name; op++) {
            if (!allows(type, op) || turn++ % ranks != me)
                continue;
            make_terms(&terms, type, op, 2, FULL_RANGE);
            for (int i = 0; i < COUNT(counts); i++) {
                int count = counts[i];
                at("MPI_Reduce_local", "%d elements", count);
                void *in = new_buffer(count * type->extent, offset_for(type, i)), *both = new_buffer(count * type->extent, offset_for(type, i / 2));
                fill_with_terms(&terms, 0, in, count);
                fill_with_terms(&terms, 1, both, count);
                MPI_Reduce_local(in, both, count, type->handle, op->handle);
                expect_result(&terms, 1, both, 0, count), expect_result(&terms, 0, in, 0, count);
                free_buffer(in), free_buffer(both);
            }
        }
}

/* The world's ranks in reverse order. */
static MPI_Comm reversed_world;

static void for_each_allowed(enum range range, void (*check)(const struct terms *terms, int turn))
{
    static struct terms terms;
    int turn = 0;
    MPI_Comm_split(world, 0, -me, &reversed_world);
    for (const struct type *type = reducible_types(); type->name; type++)
        for (const struct op *op = predefined_ops(); op->name; op++)
            if (allows(type, op) && (range == FULL_RANGE || (op->code <= MIN && (type->kind == SIGNED || type->kind == UNSIGNED)))) {
                make_terms(&terms, type, op, ranks, range);
                check(&terms, ++turn);
            }
    MPI_Comm_free(&reversed_world);
}

static struct reducing on_either_order(int reverses) { return (struct reducing){.comm = reverses ? reversed_world : world, .rank = reverses ? ranks - 1 - me : me, .size = ranks}; }

static void reduce_in_every_call(const struct terms *terms, int turn)
{
    static const int counts[] = {2 * PERIOD - 7, 1, 7};
    struct reducing r = on_either_order(turn / 2 % 2);
    for (r.kind = 0; r.kind < REDUCTIONS; r.kind++)
        for (r.form = 0; r.form < FORMS; r.form++)
            for (int i = 0; i < (r.form ? 2 : COUNT(counts)); i++) {
                r.count = counts[r.form ? 2 * i : i], r.in_place = (turn + r.kind + i) % 2, r.root = turn / 2 % ranks;
                reduce_terms(r, terms, turn + i);
            }
    r.form = BLOCKING, r.count = 9001 / terms->type->extent * (1 + turn % 8);
    r.kind = ALLREDUCE, reduce_terms(r, terms, turn);
    r.kind = turn % REDUCTIONS, r.form = turn / REDUCTIONS % 2, reduce_terms(r, terms, turn);
}

/* Each type meets each call, which its operations share out. A sum has every blocking call too, in the other order of ranks. */
static void reduce_among_all(const struct terms *terms, int turn)
{
    struct reducing r = {.comm = MPI_COMM_WORLD, .rank = me, .size = ranks, .root = turn % ranks, .count = 2 * PERIOD - 7};
    int operations = 0;
    for (const struct op *op = predefined_ops(); op->name; op++)
        operations += allows(terms->type, op);
    for (int call = turn % operations; call < PERSISTENT * REDUCTIONS; call += operations)
        r.kind = call % REDUCTIONS, r.form = call / REDUCTIONS, r.in_place = (turn + call) % 3 == 0, reduce_terms(r, terms, turn);
    for (r = on_either_order(1), r.count = 2 * PERIOD - 7; terms->op->code == SUM && r.kind < REDUCTIONS; r.kind++)
        reduce_terms(r, terms, turn);
}

static void reduce_full_range(void) { for_each_allowed(FULL_RANGE, reduce_in_every_call); }
static void reduce_low_range(void) { for_each_allowed(LOW_RANGE, reduce_in_every_call); }

PART(reductions, predefined)
{
    on_a_pair(reduce_full_range);
    for_each_allowed(FULL_RANGE, reduce_among_all);
}

/* Apart, so that a stack's known bug with the sign bit hides no other. */
PART(reductions, low_range) { on_a_pair(reduce_low_range); }

/* A stack picks its algorithm by the size of the message and of the communicator. */
static void reduce_every_way(MPI_Comm comm, int rank, int size)
{
    static const struct {
        const char *type;
        int op, count;
    } tries[] = {{"MPI_INT", SUM, 0},         {"MPI_INT", SUM, 1},           {"MPI_DOUBLE", SUM, 3},  {"MPI_INT64_T", SUM, 1},
                 {"MPI_DOUBLE_INT", MINLOC, 2}, {"MPI_FLOAT", MAX, 1025},      {"MPI_INT", SUM, 4099},  {"MPI_DOUBLE", SUM, 9001},
                 {"MPI_UINT64_T", BXOR, 66001}};
    static struct terms terms;
    int turn = 0;
    for (int i = 0; i < COUNT(tries); i++) {
        struct reducing r = {.comm = comm, .rank = rank, .size = size, .count = tries[i].count};
        int is_short = r.count < 2000;
        make_terms(&terms, type_named(tries[i].type), predefined_ops() + tries[i].op, size, FULL_RANGE);
        for (r.kind = 0; r.kind < REDUCTIONS; r.kind++)
            for (r.form = 0; r.form < (is_short ? FORMS : PERSISTENT); r.form++)
                for (r.in_place = 0; r.in_place < 2; r.in_place++)
                    for (int roots = r.kind == REDUCE && r.count == 3 ? size : 1; roots > 0; roots--) {
                        r.root = turn++ % size;
                        if (is_short || (comm == MPI_COMM_WORLD && r.count < 10000) || (r.form + i) % 2 == (unsigned)r.in_place)
                            reduce_terms(r, &terms, turn);
                    }
    }
}

void reduce_briefly(MPI_Comm comm, int turn)
{
    static struct terms terms;
    struct reducing r = {.comm = comm, .count = 7};
    MPI_Comm_rank(comm, &r.rank), MPI_Comm_size(comm, &r.size);
    make_terms(&terms, type_named(turn % 2 ? "MPI_INT" : "MPI_DOUBLE"), predefined_ops() + SUM, r.size, FULL_RANGE);
    for (r.kind = 0; r.kind < REDUCTIONS; r.kind++)
        for (r.form = 0; r.form < PERSISTENT; r.form++)
            r.root = turn++ % r.size, reduce_terms(r, &terms, turn);
}

PART(reductions, algorithms) { on_each_size(reduce_every_way); }

static void reduce_as_drawn(MPI_Comm comm, int rank, int size, uint64_t series)
{
    static struct terms terms;
    struct reducing r = {.comm = comm, .rank = rank, .size = size};
    int types = 0;
    while (reducible_types()[types].name)
        types++;
    for (int turn = 0; turn < 10 * REDUCTIONS; turn++) {
        const struct type *type = reducible_types() + draw_below(&series, types);
        const struct op *op;
        while (!allows(type, op = predefined_ops() + draw_below(&series, MINLOC + 1))) {
        }
        make_terms(&terms, type, op, size, FULL_RANGE);
        r.kind = turn % REDUCTIONS, r.form = draw_below(&series, PERSISTENT), r.in_place = draw_below(&series, 2), r.root = draw_below(&series, size);
        r.count = 1 + draw_size(&series, 17) / type->extent, reduce_terms(r, &terms, draw_below(&series, 16));
    }
}

PART(reductions, drawn) { on_drawn_communicators(8, reduce_as_drawn); }

static void reduce_in_place(MPI_Comm comm, int rank, int size)
{
    static const int counts[] = {3, 1025, 70001};
    static struct terms terms;
    struct reducing r = {.comm = comm, .rank = rank, .size = size, .in_place = 1, .unrestricted = 1};
    make_terms(&terms, type_named("MPI_DOUBLE"), predefined_ops() + SUM, size, FULL_RANGE);
    for (int i = 0; i < COUNT(counts); i++)
        for (r.form = 0; r.form < FORMS; r.form++)
            for (r.root = size - 1; r.root >= 0; r.root -= i < 2 || !r.root ? 1 : r.root) {
                r.count = counts[i], r.kind = r.root ? REDUCE : REDUCE_SCATTER;
                reduce_terms(r, &terms, r.root);
            }
}

PART(reductions, in_place) { on_each_size(reduce_in_place); }

/* The map x -> factor * x + addend, with a hole that its datatype leaves out. Composing such maps does not commute. */
struct map {
    uint32_t factor, hole, addend;
};

static MPI_Datatype map_type;

static struct map map_of(int rank, int element)
{
    uint64_t bits = random_of(element * MAX_RANKS + rank);
    return (struct map){(uint32_t)bits | 1, BLANK, (uint32_t)(bits >> 32)};
}

static void compose_maps(void *in, void *both, int *count, MPI_Datatype *type)
{
    const struct map *first = in;
    struct map *second = both;
    if (*type != map_type)
        wrong("the user's function was given another datatype than the call");
    for (int i = 0; i < *count; i++) {
        second[i].addend += second[i].factor * first[i].addend;
        second[i].factor *= first[i].factor;
    }
}

static void add_maps(void *in, void *both, int *count, MPI_Datatype *type)
{
    const struct map *first = in;
    struct map *second = both;
    (void)type;
    for (int i = 0; i < *count; i++)
        second[i].addend += first[i].addend, second[i].factor += first[i].factor;
}

static void reduce_maps(struct reducing r, MPI_User_function *function)
{
    int one = 1;
    share_out(&r);
    struct map *out = new_buffer(r.given * sizeof *out, 0), *in = new_buffer(r.given * sizeof *in, 0);
    struct map *given = r.in_place ? in : out;
    for (int i = 0; i < r.given; i++)
        given[i] = i < PERIOD ? map_of(r.rank, i) : given[i - PERIOD];
    call_reduction(&r, out, in);
    struct map want[PERIOD];
    for (int i = 0; i < PERIOD && r.gotten; i++) {
        want[i] = map_of(r.last, i);
        for (int rank = r.last - 1; rank >= 0; rank--) {
            struct map earlier = map_of(rank, i);
            function(&earlier, &want[i], &one, &map_type);
        }
    }
    for (int i = 0; i < r.gotten; i++)
        if (memcmp(&in[i], &want[(r.first + i) % PERIOD], sizeof *in))
            wrong("element %d is not what the ranks' terms give in the order of the ranks", r.first + i);
    free_buffer(out), free_buffer(in);
}

static void reduce_with_our_ops(MPI_Comm comm, int rank, int size)
{
    static const int counts[] = {3, 301, 4501};
    int turn = 0;
    for (int commutes = 0; commutes < 2; commutes++) {
        MPI_User_function *function = commutes ? add_maps : compose_maps;
        struct reducing r = {.comm = comm, .rank = rank, .size = size, .type = map_type};
        int said = -1;
        with("struct", commutes ? "commutative" : "non-commutative");
        AT("MPI_Op_commutative");
        MPI_Op_create(function, commutes, &r.op);
        MPI_Op_commutative(r.op, &said);
        expect("the answer", said != 0, commutes);
        for (int i = 0; i < COUNT(counts); i++)
            for (r.kind = 0; r.kind < REDUCTIONS; r.kind++)
                for (r.form = 0; r.form < (i && comm != MPI_COMM_WORLD ? NONBLOCKING : PERSISTENT); r.form++)
                    for (int tries = i || commutes ? 1 : r.kind == REDUCE ? 2 * size : 2; tries > 0; tries--) {
                        r.count = counts[i], r.in_place = (tries + i + r.form) % 2, r.root = i ? turn++ % size : (tries - 1) / 2;
                        reduce_maps(r, function);
                    }
        struct map first = map_of(0, 0), both = map_of(1, 0), want = both;
        int one = 1;
        AT("MPI_Reduce_local");
        MPI_Reduce_local(&first, &both, 1, map_type, r.op);
        function(&first, &want, &one, &map_type);
        expect_bytes("the result", &both, &want, sizeof want);
        MPI_Op_free(&r.op);
    }
}

/* How many doubles an element has. */
static int row;

/* The buffers may be the stack's own, and some machines trap unless those are aligned for the type. */
static void add_rows(void *in, void *both, int *count, MPI_Datatype *type)
{
    (void)type;
    if (expect("the distance of the user's function's buffers from a double's alignment", ((uintptr_t)in | (uintptr_t)both) % __alignof__(double), 0))
        for (int i = 0; i < *count * row; i++)
            ((double *)both)[i] += ((const double *)in)[i];
}

static void reduce_rows(int length, enum reduction last)
{
    struct reducing r = {.comm = world, .rank = me, .size = ranks, .count = 2, .type = MPI_DOUBLE};
    if ((row = length) > 1)
        MPI_Type_contiguous(row, MPI_DOUBLE, &r.type), MPI_Type_commit(&r.type);
    MPI_Op_create(add_rows, 1, &r.op);
    with(row > 1 ? "contiguous" : "MPI_DOUBLE", "commutative");
    for (r.kind = 0; r.kind <= last; r.kind++)
        for (r.form = 0; r.form < PERSISTENT; r.form++) {
            share_out(&r);
            double *out = new_buffer(r.given * row * sizeof *out, 0), *in = new_buffer(r.given * row * sizeof *in, 0);
            for (int i = 0; i < r.given * row; i++)
                out[i] = i + me;
            call_reduction(&r, out, in);
            for (int i = 0; i < r.gotten * row; i += 1 + row / 16)
                expect("a number", (long long)in[i], (r.first * row + i) * (r.last + 1) + r.last * (r.last + 1) / 2);
            free_buffer(out), free_buffer(in);
        }
    MPI_Op_free(&r.op);
    if (row > 1)
        MPI_Type_free(&r.type);
}

/* An element is longer than the pieces that a stack cuts a reduction into, and a long reduction has fewer than there are ranks. */
PART(reductions, long_elements)
{
    /* A stack may turn to shared memory only once a communicator has been busy. */
    for (int i = 0; i < 8; i++)
        MPI_Bcast(&(int){0}, 1, MPI_INT, 0, world);
    reduce_rows(4501, ALLREDUCE), reduce_rows(1501, EXSCAN);
}

/* Each element is a column of a matrix, and so spans more than its extent. */
static void add_columns(void *in, void *both, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < 2 * *count; i++)
        ((int *)both)[i / 2 + i % 2 * PERIOD] += ((const int *)in)[i / 2 + i % 2 * PERIOD];
}

PART(reductions, columns)
{
    struct reducing r = {.comm = world, .rank = me, .size = ranks, .count = 7};
    MPI_Datatype column;
    MPI_Type_vector(2, 1, PERIOD, MPI_INT, &column), MPI_Type_create_resized(column, 0, sizeof(int), &r.type), MPI_Type_commit(&r.type);
    MPI_Op_create(add_columns, 1, &r.op), with("resized", "commutative");
    for (r.kind = 0; r.kind < REDUCTIONS; r.kind++)
        for (r.form = 0; r.form < PERSISTENT; r.form++) {
            int out[2 * PERIOD], in[2 * PERIOD] = {0};
            for (int i = 0; i < COUNT(out); i++)
                out[i] = i + me;
            share_out(&r), call_reduction(&r, out, in);
            for (int i = 0; i < 2 * r.gotten; i++)
                expect("a number", in[i / 2 + i % 2 * PERIOD], (r.first + i / 2 + i % 2 * PERIOD) * (r.last + 1) + r.last * (r.last + 1) / 2);
        }
    MPI_Op_free(&r.op), MPI_Type_free(&r.type), MPI_Type_free(&column);
}

PART(reductions, user)
{
    reduce_rows(1, EXSCAN), reduce_rows(1001, EXSCAN);
    AT("MPI_Type_vector");
    MPI_Type_vector(2, 1, 2, MPI_UINT32_T, &map_type);
    MPI_Type_commit(&map_type);
    on_each_size(reduce_with_our_ops);
    MPI_Type_free(&map_type);
}

/* A sum that rounds depends on its order, and every rank must still get the same one. */
PART(reductions, agreement)
{
    static const int counts[] = {1, 1, 2, 4, 7, 67, 9001};
    for (int turn = 0; turn < 4 * COUNT(counts); turn++) {
        int count = counts[turn / 4], size = turn % 2 ? sizeof(double) : sizeof(float);
        enum form form = (enum form)(turn / 2 % 2);
        MPI_Datatype type = turn % 2 ? MPI_DOUBLE : MPI_FLOAT;
        unsigned char *out = new_buffer(count * size, 0), *in = new_buffer(count * size, 0);
        with(turn % 2 ? "MPI_DOUBLE" : "MPI_FLOAT", "MPI_SUM");
        at(name_in_form(form, "Allreduce"), "%d elements that round", count);
        for (int i = 0; i < count; i++)
            store_real(out + i * size, size, (me % 2 ? -7.0 : 3.0) * (1 + me) / (1 + random_of((100 * turn + i) * MAX_RANKS + me) % 997));
        COLLECTIVE(form, Allreduce, Iallreduce, out, in, count, type, MPI_SUM, world);
        MPI_Bcast(memcpy(out, in, count * size), count * size, MPI_BYTE, 0, world);
        expect_bytes("the result, beside rank 0's,", in, out, count * size);
        free_buffer(out), free_buffer(in);
    }
}
