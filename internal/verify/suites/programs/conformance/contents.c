/* What a datatype says of itself, and the datatypes that the random ones leave out. */
#include "conformance.h"

static void check_bounds(const struct model *m)
{
    MPI_Aint lower, extent;
    MPI_Count big_size, big_lower, big_extent;
    int size;
    at("MPI_Type_size", "%s", m->name);
    MPI_Type_size(m->type, &size), MPI_Type_size_x(m->type, &big_size);
    expect("the size", size, m->size), expect("the size as an MPI_Count", big_size, m->size);
    at("MPI_Type_get_extent", "%s", m->name);
    MPI_Type_get_extent(m->type, &lower, &extent), MPI_Type_get_extent_x(m->type, &big_lower, &big_extent);
    expect("the lower bound", lower, m->lower), expect("the extent", extent, extent_of(m));
    expect("the lower bound as an MPI_Count", big_lower, m->lower), expect("the extent as an MPI_Count", big_extent, extent_of(m));
    at("MPI_Type_get_true_extent", "%s", m->name);
    MPI_Type_get_true_extent(m->type, &lower, &extent), MPI_Type_get_true_extent_x(m->type, &big_lower, &big_extent);
    expect("the true lower bound", lower, m->first), expect("the true extent", extent, m->end - m->first);
    expect("the true lower bound as an MPI_Count", big_lower, m->first), expect("the true extent as an MPI_Count", big_extent, m->end - m->first);
}

/* The standard's table of how many arguments each constructor keeps. */
static void expect_envelope(int combiner, const int *n, int integers, int addresses, int types)
{
    const struct { int combiner, integers, addresses, types; } table[] = {
        {MPI_COMBINER_DUP, 0, 0, 1},                  {MPI_COMBINER_CONTIGUOUS, 1, 0, 1},      {MPI_COMBINER_VECTOR, 3, 0, 1},
        {MPI_COMBINER_HVECTOR, 2, 1, 1},              {MPI_COMBINER_INDEXED, 2 * (*n % 64) + 1, 0, 1}, {MPI_COMBINER_HINDEXED, *n + 1, *n, 1},
        {MPI_COMBINER_INDEXED_BLOCK, *n + 2, 0, 1},   {MPI_COMBINER_HINDEXED_BLOCK, 2, *n, 1}, {MPI_COMBINER_STRUCT, *n + 1, *n, *n},
        {MPI_COMBINER_SUBARRAY, 3 * (*n % 8) + 2, 0, 1}, {MPI_COMBINER_DARRAY, 4 * (n[2] % 8) + 4, 0, 1}, {MPI_COMBINER_RESIZED, 0, 2, 1}};
    for (int i = 0; i < COUNT(table); i++)
        if (table[i].combiner == combiner)
            expect("the envelope's integers", integers, table[i].integers), expect("its addresses", addresses, table[i].addresses), expect("its datatypes", types, table[i].types);
}

MPI_Datatype rebuild_type(MPI_Datatype type)
{
    int n[64] = {0}, integers, addresses, types, combiner;
    MPI_Aint a[8] = {0};
    MPI_Datatype t[8], given[8], made = MPI_DATATYPE_NULL;
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    if (combiner == MPI_COMBINER_NAMED)
        return MPI_Type_dup(type, &made), made;
    MPI_Type_get_contents(type, integers, addresses, types, n, a, given), expect_envelope(combiner, n, integers, addresses, types);
    for (int i = 0; i < types; i++)
        t[i] = rebuild_type(given[i]);
    combiner == MPI_COMBINER_DUP              ? MPI_Type_dup(*t, &made)
    : combiner == MPI_COMBINER_CONTIGUOUS     ? MPI_Type_contiguous(*n, *t, &made)
    : combiner == MPI_COMBINER_VECTOR         ? MPI_Type_vector(*n, n[1], n[2], *t, &made)
    : combiner == MPI_COMBINER_HVECTOR        ? MPI_Type_create_hvector(*n, n[1], *a, *t, &made)
    : combiner == MPI_COMBINER_INDEXED        ? MPI_Type_indexed(*n, n + 1, n + 1 + *n, *t, &made)
    : combiner == MPI_COMBINER_HINDEXED       ? MPI_Type_create_hindexed(*n, n + 1, a, *t, &made)
    : combiner == MPI_COMBINER_INDEXED_BLOCK  ? MPI_Type_create_indexed_block(*n, n[1], n + 2, *t, &made)
    : combiner == MPI_COMBINER_HINDEXED_BLOCK ? MPI_Type_create_hindexed_block(*n, n[1], a, *t, &made)
    : combiner == MPI_COMBINER_STRUCT         ? MPI_Type_create_struct(*n, n + 1, a, t, &made)
    : combiner == MPI_COMBINER_SUBARRAY       ? MPI_Type_create_subarray(*n, n + 1, n + 1 + *n, n + 1 + 2 * *n, n[1 + 3 * *n], *t, &made)
    : combiner == MPI_COMBINER_RESIZED        ? MPI_Type_create_resized(*t, *a, a[1], &made)
        : MPI_Type_create_darray(*n, n[1], n[2], n + 3, n + 3 + n[2], n + 3 + 2 * n[2], n + 3 + 3 * n[2], n[3 + 4 * n[2]], *t, &made);
    for (int i = 0; i < types; i++) {
        MPI_Type_get_envelope(given[i], &integers, &addresses, n, &combiner);
        if (MPI_Type_free(&t[i]), combiner != MPI_COMBINER_NAMED)
            MPI_Type_free(&given[i]);
    }
    return made;
}

static void pack_both(const struct model *m, MPI_Datatype other)
{
    int room, ends[2] = {0, 0};
    MPI_Pack_size(1, m->type, world, &room);
    char *packed = new_buffer(2 * room, 0);
    MPI_Pack(pattern(0) - m->first, 1, m->type, packed, room, &ends[0], world);
    MPI_Pack(pattern(0) - m->first, 1, other, packed + room, room, &ends[1], world);
    expect_bytes("what a type that is made from the contents packs", packed + room, packed, room);
    free_buffer(packed);
}

PART(typemaps, contents)
{
    for (int i = me; i < MODELS; i += ranks) {
        struct model *m = nested_model(i);
        MPI_Aint lower, extent;
        int size;
        check_bounds(m);
        at("MPI_Type_get_contents", "%s", m->name);
        MPI_Datatype copy = rebuild_type(m->type);
        MPI_Type_commit(&copy), MPI_Type_size(copy, &size), MPI_Type_get_extent(copy, &lower, &extent);
        if (expect("the size", size, m->size) && expect("the lower bound", lower, m->lower) && expect("the extent", extent, extent_of(m)))
            pack_both(m, copy);
        MPI_Type_free(&copy), free_model(m);
    }
}

enum { MOST_SELECTED = 1 << 15 };

/* By a message, by packing, and by a collective, which each have short cuts for what looks contiguous. */
static void expect_selected(const char *what, const void *from, int count, MPI_Datatype type, const void *want, int elements, MPI_Datatype basic, int size)
{
    unsigned char *got = new_buffer(elements * size, 0), packed[MOST_SELECTED + 64];
    int end = 0, position = 0;
    MPI_Request request;
    MPI_Status status;
#define EXPECT_SELECTED(call, ...) at(call, "%s", what), memset(got, BLANK, elements * size), __VA_ARGS__, expect_bytes("the elements", got, want, elements * size)
    EXPECT_SELECTED("MPI_Sendrecv", MPI_Sendrecv(from, count, type, after, 0, got, elements, basic, before, 0, world, &status)), expect_status(&status, before, 0, basic, elements);
    EXPECT_SELECTED("MPI_Send", MPI_Irecv(got, elements, basic, before, 0, world, &request), MPI_Send(from, count, type, after, 0, world), await(&request, &status));
    EXPECT_SELECTED("MPI_Pack", MPI_Pack(from, count, type, packed, sizeof packed, &end, world), MPI_Unpack(packed, end, &position, got, elements, basic, world));
    EXPECT_SELECTED("MPI_Gather", MPI_Gather(from, count, type, got, elements, basic, 0, MPI_COMM_SELF));
    free_buffer(got);
}

/* The digits of want are the elements that the type picks. It frees the type. */
static void expect_selection(const char *kind, const char *what, MPI_Datatype type, int count, int from, long long want)
{
    static const int digits[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    int picked[COUNT(digits)], first = COUNT(digits);
    for (; want; want /= 10)
        picked[--first] = want % 10;
    with(kind, NULL), MPI_Type_commit(&type);
    expect_selected(what, digits + from, count, type, picked + first, COUNT(digits) - first, MPI_INT, sizeof(int)), MPI_Type_free(&type);
}

/* A stack merges blocks that follow a pattern. */
static void select_tightly(void)
{
    for (int i = 0; i < 300; i++) {
        struct model *m = tight_model(i);
        int count = 1 + i / 2 % 2;
        unsigned char want[2048];
        char what[32];
        copy_elements(m, count, (void *)(pattern(0) + 1024), want, PACKING), snprintf(what, sizeof what, "%d of number %d", count, i);
        expect_selected(what, pattern(0) + 1024, count, m->type, want, count * m->elements, m->basic->handle, m->basic->size), free_model(m);
    }
}

PART(typemaps, tight) { on_a_pair(select_tightly); }

static void select_loosely(void)
{
    for (int i = 0; i < 2400; i++) {
        struct model *m = loose_model(i);
        const unsigned char *middle = pattern(0) + MAX_MESSAGE / 2;
        int count = 1 + i / 6 % 2;
        unsigned char want[MOST_SELECTED];
        check_bounds(m), copy_elements(m, count, (void *)middle, want, PACKING);
        expect_selected(m->name, middle, count, m->type, want, count * m->elements, m->basic->handle, m->basic->size), free_model(m);
    }
}

PART(typemaps, loose) { on_a_pair(select_loosely); }

/* A type that only sends may go backwards, stand still, or overlap itself. */
static void select_oddly(void)
{
    const MPI_Aint width = sizeof(int), places[] = {0, 3 * width, width};
    MPI_Datatype type, inner, types[3] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Aint lower, extent;
    with("resized", NULL);
    at("MPI_Type_get_extent", "of a negative extent");
    MPI_Type_create_resized(MPI_INT, 0, -2 * width, &inner);
    MPI_Type_get_extent(inner, &lower, &extent), expect("the lower bound", lower, 0), expect("the extent", extent, -2 * width);
    at("MPI_Type_contiguous", "of a type of a negative extent"), MPI_Type_contiguous(3, inner, &type), MPI_Type_get_extent(type, &lower, &extent);
    expect("the lower bound", lower, -4 * width), expect("the extent", extent, 2 * width), expect_selection("resized", "thrice of a negative extent", type, 1, 8, 975);
    expect_selection("resized", "of a negative extent", inner, 3, 8, 975);
    MPI_Type_create_resized(MPI_INT, 0, 0, &type), expect_selection("resized", "of no extent", type, 3, 4, 555);
    MPI_Type_contiguous(3, MPI_INT, &inner), MPI_Type_create_resized(inner, 0, width, &type), MPI_Type_free(&inner);
    MPI_Type_contiguous(3, type, &inner), expect_selection("contiguous", "of a type that is shorter than its data", inner, 1, 0, 123234345);
    expect_selection("resized", "shorter than its data", type, 3, 0, 123234345);
    MPI_Type_vector(3, 2, 0, MPI_INT, &type), expect_selection("vector", "with no stride", type, 1, 1, 232323);
    MPI_Type_vector(3, 2, 1, MPI_INT, &type), expect_selection("vector", "with blocks that overlap", type, 1, 0, 122334);
    MPI_Type_vector(3, 2, 2, MPI_INT, &type), expect_selection("vector", "with no gaps", type, 1, 0, 123456);
    MPI_Type_vector(1, 2, 5, MPI_INT, &type), expect_selection("vector", "of one block", type, 3, 0, 123456);
    MPI_Type_vector(3, 1, -1, MPI_INT, &type), expect_selection("vector", "backwards with no gaps", type, 2, 2, 321654);
    MPI_Type_vector(0, 2, 3, MPI_INT, &type), expect_selection("vector", "of no blocks", type, 2, 0, 0);
    MPI_Type_indexed(2, (int[]){1, 1}, (int[]){1, 0}, MPI_INT, &type), expect_selection("indexed", "swapped with no gaps", type, 2, 0, 2143);
    MPI_Type_indexed(1, (int[]){2}, (int[]){3}, MPI_INT, &type), expect_selection("indexed", "of one block, not at 0", type, 2, 0, 4567);
    MPI_Type_create_hindexed(3, (int[]){0, 2, 1}, places, MPI_INT, &type), expect_selection("hindexed", "with an empty first block", type, 2, 0, 452896);
    MPI_Type_create_struct(3, (int[]){1, 0, 1}, places, types, &type), expect_selection("struct", "with an empty member", type, 2, 0, 1234);
    MPI_Type_contiguous(0, MPI_INT, &types[0]), MPI_Type_vector(2, 1, 2, MPI_INT, &types[1]), MPI_Type_create_struct(2, (int[]){1, 1}, places, types, &type);
    expect_selection("struct", "with a member of an empty type", type, 1, 0, 46), MPI_Type_free(&types[0]), MPI_Type_free(&types[1]);
    MPI_Type_create_resized(MPI_INT, -width, 3 * width, &types[0]);
    MPI_Type_create_struct(1, (int[]){2}, places, types, &type), expect_selection("struct", "whose member has bounds", type, 1, 1, 25);
    MPI_Type_contiguous(1, types[0], &type), expect_selection("contiguous", "of a type that has bounds", type, 3, 1, 258);
    MPI_Type_free(&types[0]);
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    for (int depth = 0; depth < 10; depth++)
        inner = type, depth % 2 ? MPI_Type_contiguous(1, inner, &type) : MPI_Type_create_hvector(1, 1, 0, inner, &type), MPI_Type_free(&inner);
    expect_selection("contiguous", "nested ten deep", type, 3, 0, 134679);
}

/* A struct's members need not be aligned. */
static void send_packed_struct(void)
{
    enum { N = 3, SIZE = 1 + 8 + 2 + 4 };
    MPI_Datatype types[] = {MPI_CHAR, MPI_INT64_T, MPI_INT16_T, MPI_INT32_T}, members, type;
    unsigned char *in = new_buffer(N * SIZE, 0);
    with("struct", NULL);
    at("MPI_Sendrecv", "of a struct with no padding");
    MPI_Type_create_struct(4, (int[]){1, 1, 1, 1}, (MPI_Aint[]){0, 1, 9, 11}, types, &members);
    MPI_Type_create_resized(members, 0, SIZE, &type), MPI_Type_commit(&type);
    MPI_Sendrecv(pattern(me), N, type, after, 0, in, N, type, before, 0, world, MPI_STATUS_IGNORE);
    expect_bytes("the message", in, pattern(before), N * SIZE);
    MPI_Type_free(&members), MPI_Type_free(&type), free_buffer(in);
}

/* Many small elements, so that the pieces of a long message end within them. */
static void send_many_elements(void)
{
    enum { MANY = 70001 };
    struct { int32_t first; int64_t second; } *out = new_buffer(MANY * sizeof *out, 0), *in = new_buffer(MANY * sizeof *in, 0);
    int32_t *firsts = new_buffer(MANY * sizeof *firsts, 0), wrongs = 0;
    MPI_Datatype both, first, spaced;
    for (int i = 0; i < MANY; i++)
        out[i].first = i + 1, out[i].second = -i;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, (char *)&out->second - (char *)out}, (MPI_Datatype[]){MPI_INT32_T, MPI_INT64_T}, &both), MPI_Type_commit(&both);
    MPI_Type_create_resized(MPI_INT32_T, 0, 4, &first), MPI_Type_create_resized(first, 0, sizeof *out, &spaced), MPI_Type_commit(&spaced);
    with("struct", NULL), at("MPI_Sendrecv", "%d elements", MANY), MPI_Sendrecv(out, MANY, both, after, 0, in, MANY, both, before, 0, world, MPI_STATUS_IGNORE);
    expect_bytes("the message", in, out, MANY * sizeof *in);
    with("resized", NULL), at("MPI_Sendrecv", "%d elements, resized twice", MANY), MPI_Sendrecv(out, MANY, spaced, after, 0, firsts, MANY, MPI_INT32_T, before, 0, world, MPI_STATUS_IGNORE);
    for (int i = 0; i < MANY; i++)
        wrongs += firsts[i] != i + 1;
    expect("the number of wrong elements", wrongs, 0);
    MPI_Type_free(&both), MPI_Type_free(&first), MPI_Type_free(&spaced), free_buffer(out), free_buffer(in), free_buffer(firsts);
}

PART(typemaps, many_elements) { on_a_pair(send_many_elements); }

PART(typemaps, unusual)
{
    select_oddly();
    send_packed_struct();
}
