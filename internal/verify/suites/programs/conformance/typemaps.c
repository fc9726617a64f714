/* Derived datatypes, held against a model: the list of the bytes that each one covers. */
#include "conformance.h"

enum { MAX_BYTES = 6000, MAX_BLOCKS = 4 };

struct model {
    MPI_Datatype type;
    int derived, elements;
    /* The offset of each byte, in the order of the type map. */
    int size, offsets[MAX_BYTES];
    int lower, upper;
    char name[128];
};

static uint64_t draws;
static int draw(int least, int most) { return least + (int)(random_of(draws++) % (most - least + 1)); }

static int extent_of(const struct model *m) { return m->upper - m->lower; }

/* Adds count copies of old, side by side from a displacement. */
static void add_block(struct model *m, const struct model *old, int displacement, int count)
{
    for (int i = 0; i < count; i++, displacement += extent_of(old)) {
        if (!m->size || displacement + old->lower < m->lower)
            m->lower = displacement + old->lower;
        if (!m->size || displacement + old->upper > m->upper)
            m->upper = displacement + old->upper;
        for (int k = 0; k < old->size; k++)
            m->offsets[m->size++] = displacement + old->offsets[k];
        m->elements += old->elements;
    }
}

static void free_model(struct model *m)
{
    if (m->derived)
        MPI_Type_free(&m->type);
    free(m);
}

static struct model *new_model(const char *name, const char *of)
{
    struct model *m = allocate(sizeof *m);
    m->derived = of != NULL, m->elements = m->size = m->lower = m->upper = 0;
    snprintf(m->name, sizeof m->name, "%.20s%s%.100s", name, of ? " of " : "", of ? of : "");
    return m;
}

static struct model *basic_model(void)
{
    const MPI_Datatype types[] = {MPI_CHAR, MPI_INT16_T, MPI_INT32_T, MPI_FLOAT, MPI_INT64_T, MPI_DOUBLE};
    const char *const names[] = {"char", "int16_t", "int32_t", "float", "int64_t", "double"};
    const int sizes[] = {1, 2, 4, 4, 8, 8}, which = draw(0, COUNT(types) - 1);
    struct model *m = new_model(names[which], NULL);
    m->type = types[which], m->elements = 1, m->upper = sizes[which];
    for (; m->size < sizes[which]; m->size++)
        m->offsets[m->size] = m->size;
    return m;
}

static void resize(struct model *m, int lower, int upper)
{
    MPI_Datatype inner = m->type;
    MPI_Type_create_resized(inner, m->lower = lower, (m->upper = upper) - lower, &m->type);
    MPI_Type_free(&inner);
}

/* A subarray, or a process's part of a distributed array, of up to four dimensions and in either order. */
static void add_array(struct model *m, const struct model *old, int distributed)
{
    enum { MOST = 4 };
    int dimensions = old->derived ? 2 : draw(1, MOST), in_c = draw(0, 1), order = in_c ? MPI_ORDER_C : MPI_ORDER_FORTRAN, all = 1, processes = 1, process = 0;
    int sizes[MOST], parts[MOST], starts[MOST], grid[MOST], place[MOST], ways[MOST], arguments[MOST], runs[MOST];
    for (int d = 0; d < dimensions; d++) {
        sizes[d] = draw(3, old->derived || dimensions == MOST ? 4 : 7), parts[d] = draw(1, 2), starts[d] = draw(0, sizes[d] - parts[d]);
        int way = draw(0, 4);
        ways[d] = way == 0 ? MPI_DISTRIBUTE_NONE : way == 1 ? MPI_DISTRIBUTE_BLOCK : MPI_DISTRIBUTE_CYCLIC;
        grid[d] = way ? 2 : 1, place[d] = draw(0, grid[d] - 1), arguments[d] = way > 2 ? 2 : MPI_DISTRIBUTE_DFLT_DARG;
        runs[d] = way > 2 ? 2 : way == 2 ? 1 : (sizes[d] + grid[d] - 1) / grid[d];
        all *= sizes[d], processes *= grid[d], process = process * grid[d] + place[d];
    }
    if (distributed)
        MPI_Type_create_darray(processes, process, dimensions, sizes, ways, arguments, grid, order, old->type, &m->type);
    else
        MPI_Type_create_subarray(dimensions, sizes, parts, starts, order, old->type, &m->type);
    for (int i = 0; i < all; i++) {
        int inside = 1;
        for (int k = 0, rest = i; k < dimensions; k++) {
            int d = in_c ? dimensions - 1 - k : k, index = rest % sizes[d];
            inside &= distributed ? index / runs[d] % grid[d] == place[d] : index >= starts[d] && index < starts[d] + parts[d];
            rest /= sizes[d];
        }
        if (inside)
            add_block(m, old, i * extent_of(old), 1);
    }
    m->lower = 0, m->upper = all * extent_of(old);
}

enum constructor { CONTIGUOUS, VECTOR, HVECTOR, INDEXED, HINDEXED, INDEXED_BLOCK, HINDEXED_BLOCK, STRUCT, RESIZED, DUP, SUBARRAY, DARRAY, CONSTRUCTORS };

static const char *const constructor_names[] = {"contiguous",     "vector", "hvector", "indexed", "hindexed", "indexed_block",
                                                "hindexed_block", "struct", "resized", "dup",     "subarray", "darray"};

static struct model *random_model(enum constructor how, int depth);

static struct model *inner_model(int depth) { return depth ? random_model(draw(0, DUP), depth - 1) : basic_model(); }

/* How a struct is padded is the library's choice, so it is given its bounds. */
static void add_struct(struct model *m, const struct model *old, int blocks, const int *lengths)
{
    struct model *other = basic_model();
    MPI_Datatype types[MAX_BLOCKS];
    MPI_Aint places[MAX_BLOCKS];
    for (int i = 0, next = draw(-2, 2) * 8; i < blocks; i++) {
        const struct model *member = i % 2 ? other : old;
        types[i] = member->type, places[i] = next - member->lower / 8 * 8 + 8;
        add_block(m, member, places[i], lengths[i]);
        next = (m->upper + 15) / 8 * 8;
    }
    MPI_Type_create_struct(blocks, lengths, places, types, &m->type);
    resize(m, m->lower / 8 * 8 - 8, m->upper / 8 * 8 + 8);
    free_model(other);
}

/* No two blocks overlap, so that the type may receive. Strides and displacements may be negative, and out of order. */
static struct model *random_model(enum constructor how, int depth)
{
    struct model *old = inner_model(depth), *m = new_model(constructor_names[how], old->name);
    int extent = extent_of(old), blocks = draw(2, how == STRUCT ? 3 : MAX_BLOCKS), length = draw(1, 2), stride = (length + draw(0, 2)) * (draw(0, 2) ? 1 : -1);
    int lengths[MAX_BLOCKS], places[MAX_BLOCKS], shift = draw(0, MAX_BLOCKS), origin = draw(-4, 3);
    MPI_Aint byte_places[MAX_BLOCKS];
    for (int i = 0; i < blocks; i++) {
        lengths[i] = how == INDEXED || how == HINDEXED || how == STRUCT ? draw(1, 2) : length;
        places[i] = how <= HVECTOR ? i * stride : origin + (i + shift) % blocks * 3 + draw(0, 1);
        byte_places[i] = places[i] * extent;
        if (how >= VECTOR && how <= HINDEXED_BLOCK)
            add_block(m, old, byte_places[i], lengths[i]);
    }
    switch (how) {
    case CONTIGUOUS:
        add_block(m, old, 0, blocks), MPI_Type_contiguous(blocks, old->type, &m->type);
        break;
    case VECTOR:
        MPI_Type_vector(blocks, length, stride, old->type, &m->type);
        break;
    case HVECTOR:
        MPI_Type_create_hvector(blocks, length, stride * extent, old->type, &m->type);
        break;
    case INDEXED:
        MPI_Type_indexed(blocks, lengths, places, old->type, &m->type);
        break;
    case HINDEXED:
        MPI_Type_create_hindexed(blocks, lengths, byte_places, old->type, &m->type);
        break;
    case INDEXED_BLOCK:
        MPI_Type_create_indexed_block(blocks, length, places, old->type, &m->type);
        break;
    case HINDEXED_BLOCK:
        MPI_Type_create_hindexed_block(blocks, length, byte_places, old->type, &m->type);
        break;
    case STRUCT:
        add_struct(m, old, blocks, lengths);
        break;
    case RESIZED:
    case DUP:
        add_block(m, old, 0, 1), MPI_Type_dup(old->type, &m->type);
        if (how == RESIZED)
            resize(m, m->lower - 8 * draw(0, 2), m->upper + 8 * draw(0, 2));
        break;
    default:
        add_array(m, old, how == DARRAY);
    }
    free_model(old);
    return m;
}

static void check_bounds(const struct model *m, int *first, int *end)
{
    MPI_Aint lower, extent;
    MPI_Count big_size, big_lower, big_extent;
    int size;
    *first = *end = m->offsets[0];
    for (int i = 0; i < m->size; i++)
        *first = m->offsets[i] < *first ? m->offsets[i] : *first, *end = m->offsets[i] >= *end ? m->offsets[i] + 1 : *end;
    at("MPI_Type_size", "%s", m->name);
    MPI_Type_size(m->type, &size), MPI_Type_size_x(m->type, &big_size);
    expect("the size", size, m->size), expect("the size as an MPI_Count", big_size, m->size);
    at("MPI_Type_get_extent", "%s", m->name);
    MPI_Type_get_extent(m->type, &lower, &extent), MPI_Type_get_extent_x(m->type, &big_lower, &big_extent);
    expect("the lower bound", lower, m->lower), expect("the extent", extent, extent_of(m));
    expect("the lower bound as an MPI_Count", big_lower, m->lower), expect("the extent as an MPI_Count", big_extent, extent_of(m));
    at("MPI_Type_get_true_extent", "%s", m->name);
    MPI_Type_get_true_extent(m->type, &lower, &extent), MPI_Type_get_true_extent_x(m->type, &big_lower, &big_extent);
    expect("the true lower bound", lower, *first), expect("the true extent", extent, *end - *first);
    expect("the true lower bound as an MPI_Count", big_lower, *first), expect("the true extent as an MPI_Count", big_extent, *end - *first);
}

/* The buffer holds just the bytes from the type's first to its last. */
static void move_model(const struct model *m, int count, int first, int end)
{
    unsigned messages = new_messages(ranks);
    int span = end - first + (count - 1) * extent_of(m), room, position = 0;
    unsigned char *out = memcpy(new_buffer(span, first & 7), pattern(messages + me), span), *in = new_buffer(span, first & 7), *want = new_buffer(span, 0);
    MPI_Status status;
    for (int sender = 0; sender < 2; sender++) {
        const unsigned char *sent = pattern(messages + (sender ? before : me));
        for (int i = 0; i < count; i++)
            for (int k = 0, base = i * extent_of(m) - first; k < m->size; k++)
                want[base + m->offsets[k]] = sent[base + m->offsets[k]];
        if (sender) {
            at("MPI_Sendrecv", "%d of %s", count, m->name);
            MPI_Sendrecv(out - first, count, m->type, after, 0, in - first, count, m->type, before, 0, world, &status);
            expect_status(&status, before, 0, m->type, count);
        } else {
            at("MPI_Pack", "%d of %s", count, m->name);
            MPI_Pack_size(count, m->type, world, &room);
            unsigned char *packed = new_buffer(room + 1, 0);
            position = 1; /* After something else that was packed. */
            MPI_Pack(out - first, count, m->type, packed, room + 1, &position, world);
            /* Where packing adds nothing, it must keep the order of the type map. */
            for (int k = 0; position == 1 + count * m->size && k < m->size; k++)
                expect("a packed byte", packed[1 + k], sent[m->offsets[k] - first]);
            at("MPI_Unpack", "%d of %s", count, m->name);
            room = position, position = 1;
            MPI_Unpack(packed, room, &position, in - first, count, m->type, world);
            expect("the position", position, room);
            free_buffer(packed);
        }
        expect_bytes("the receive buffer", in, want, span);
    }
    free_buffer(out), free_buffer(in), free_buffer(want);
}

enum { MODELS = 20 * CONSTRUCTORS };

/* The same number gives the same type on every rank. */
static struct model *model_number(int i)
{
    with(constructor_names[i % CONSTRUCTORS], NULL);
    AT("MPI_Type_commit");
    draws = 1000 * i;
    struct model *m = random_model(i % CONSTRUCTORS, i / CONSTRUCTORS % (i % CONSTRUCTORS >= SUBARRAY ? 2 : 3));
    MPI_Type_commit(&m->type);
    return m;
}

PART(typemaps, elements)
{
    for (int i = 0; i < MODELS && me == 0; i++) {
        struct model *m = model_number(i);
        MPI_Status status = {0};
        MPI_Count big_count = 0;
        int count = 0;
        at("MPI_Get_elements", "2 of %s", m->name);
        MPI_Status_set_elements(&status, MPI_BYTE, 2 * m->size);
        MPI_Get_elements(&status, m->type, &count), MPI_Get_elements_x(&status, m->type, &big_count);
        expect("the count", count, 2 * m->elements), expect("the count as an MPI_Count", big_count, 2 * m->elements);
        free_model(m);
    }
}

PART(typemaps, random)
{
    for (int i = 0; i < MODELS; i++) {
        struct model *m = model_number(i);
        int first, end;
        check_bounds(m, &first, &end);
        /* Some are long enough to be sent in pieces. */
        int most = (MAX_MESSAGE / 16) / extent_of(m) + 1, long_count = 70000 / m->size + 1;
        move_model(m, i % 11 ? 1 + i % 5 % 3 : long_count < most ? long_count : most, first, end);
        free_model(m);
    }
}

static void expect_layout(const char *name, MPI_Datatype type, long long size, long long extent)
{
    MPI_Aint lower, got_extent;
    int got_size;
    with(name, NULL);
    AT("MPI_Type_get_extent");
    MPI_Type_size(type, &got_size), MPI_Type_get_extent(type, &lower, &got_extent);
    expect("the size", got_size, size), expect("the lower bound", lower, 0), expect("the extent", got_extent, extent);
}

/* A struct with no bounds of its own is padded as the compiler pads it. */
#define EXPECT_PADDING(mpi, c_type)                                                                                    \
    do {                                                                                                               \
        struct padded { char first; c_type value; char last; };                                                        \
        MPI_Aint places[] = {0, offsetof(struct padded, value), offsetof(struct padded, last)};                        \
        expect_padding("struct-with-" #mpi, mpi, places, sizeof(c_type) + 2, sizeof(struct padded));                   \
    } while (0)

static void expect_padding(const char *name, MPI_Datatype member, const MPI_Aint *places, int size, int extent)
{
    MPI_Datatype types[] = {MPI_CHAR, member, MPI_CHAR}, whole;
    int lengths[] = {1, 1, 1};
    MPI_Type_create_struct(3, lengths, places, types, &whole);
    expect_layout(name, whole, size, extent);
    MPI_Type_free(&whole);
}

static void send_predefined(const char *name, MPI_Datatype type, int size, int extent)
{
    enum { N = 3 };
    unsigned char *in = new_buffer(N * extent, 0), *out = memcpy(new_buffer(N * extent, 0), pattern(me), N * extent);
    MPI_Status status;
    with(name, NULL);
    at("MPI_Sendrecv", "%d elements", N);
    MPI_Sendrecv(out, N, type, after, 0, in, N, type, before, 0, world, &status);
    expect_status(&status, before, 0, type, N);
    for (int i = 0; i < N; i++)
        expect_bytes("an element", in + i * extent, pattern(before) + i * extent, size);
    free_buffer(in), free_buffer(out);
}

PART(typemaps, predefined)
{
    MPI_Datatype matched;
    for (const struct type *type = reducible_types(); type->name; type++) {
        int is_x87 = LDBL_MANT_DIG == 64 && (type->kind == REAL || type->kind == COMPLEX) && type->size % sizeof(long double) == 0;
        expect_layout(type->name, type->handle, type->size + type->index_size, type->extent);
        /* Random bytes are no x87 number, and a library may copy those as numbers. */
        send_predefined(type->name, type->handle, is_x87 || type->kind == LOGICAL ? 0 : type->size, type->extent);
    }
    expect_layout("MPI_CHAR", MPI_CHAR, 1, 1);
    expect_layout("MPI_WCHAR", MPI_WCHAR, sizeof(wchar_t), sizeof(wchar_t));
    send_predefined("MPI_WCHAR", MPI_WCHAR, sizeof(wchar_t), sizeof(wchar_t));
    EXPECT_PADDING(MPI_SHORT, short);
    EXPECT_PADDING(MPI_INT, int);
    EXPECT_PADDING(MPI_LONG, long);
    EXPECT_PADDING(MPI_LONG_LONG, long long);
    EXPECT_PADDING(MPI_FLOAT, float);
    EXPECT_PADDING(MPI_DOUBLE, double);
    EXPECT_PADDING(MPI_LONG_DOUBLE, long double);
    EXPECT_PADDING(MPI_C_DOUBLE_COMPLEX, double _Complex);
    for (const struct type *type = reducible_types(); type->name; type++)
        for (int size = 4; !strcmp(type->name, "MPI_INTEGER") && size <= 8; size += 4) { /* Some have these only with Fortran. */
            MPI_Type_match_size(MPI_TYPECLASS_INTEGER, size, &matched);
            expect_layout("MPI_Type_match_size", matched, size, size);
            MPI_Type_match_size(MPI_TYPECLASS_REAL, size, &matched);
            expect_layout("MPI_Type_match_size", matched, size, size);
        }
}

/* Absolute addresses of the stack, the heap and static data lie far apart, and some are negative as 32-bit numbers. */
static void use_addresses(void)
{
    static int in_data;
    int on_stack, *on_heap = allocate(1 << 20), *places[] = {&in_data, &on_stack, on_heap}, lengths[] = {1, 1, 1};
    MPI_Aint addresses[3], next;
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT}, all;
    with("MPI_INT", NULL);
    AT("MPI_Get_address");
    for (int i = 0; i < 3; i++)
        MPI_Get_address(places[i], &addresses[i]);
    MPI_Get_address(on_heap + 70001, &next);
    expect("the distance between two addresses", next - addresses[2], 70001 * sizeof(int));
#if MPI_VERSION > 3 || MPI_SUBVERSION >= 1
    AT("MPI_Aint_add");
    expect("the sum", MPI_Aint_add(addresses[2], 70001 * sizeof(int)), next);
    AT("MPI_Aint_diff");
    expect("the difference", MPI_Aint_diff(addresses[2], next), -70001 * (long long)sizeof(int));
    expect("the difference", MPI_Aint_diff(addresses[1], addresses[0]), (MPI_Aint)((uintptr_t)&on_stack - (uintptr_t)&in_data));
#endif
    for (int as_struct = 0; as_struct < 2; as_struct++) {
        with(as_struct ? "struct" : "hindexed", NULL);
        at("MPI_Sendrecv", "from MPI_BOTTOM");
        as_struct ? MPI_Type_create_struct(3, lengths, addresses, types, &all) : MPI_Type_create_hindexed(3, lengths, addresses, MPI_INT, &all);
        MPI_Type_commit(&all);
        int got[3] = {0};
        for (int i = 0; i < 3; i++)
            *(volatile int *)places[i] = 10 * me + i + 1;
        MPI_Sendrecv(MPI_BOTTOM, 1, all, after, 0, got, 3, MPI_INT, before, 0, world, MPI_STATUS_IGNORE);
        at("MPI_Bcast", "into MPI_BOTTOM");
        MPI_Bcast(MPI_BOTTOM, 1, all, ranks - 1, world);
        for (int i = 0; i < 3; i++) {
            expect("an element that was sent", got[i], 10 * before + i + 1);
            expect("an element", *(volatile int *)places[i], 10 * (ranks - 1) + i + 1);
        }
        MPI_Type_free(&all);
    }
    free(on_heap);
}

/* These take no memory, and their sizes and bounds do not fit 32 bits. */
static void describe_huge_types(void)
{
    const long long far = (5LL << 32) + 8, many = 3LL << 28;
    const int lengths[] = {1, 1}, places[] = {0, (int)many}, sizes[] = {50000, 50000}, parts[] = {1, 2}, starts[] = {49999, 49998};
    const MPI_Aint byte_places[] = {0, (MPI_Aint)far};
    const MPI_Datatype doubles[] = {MPI_DOUBLE, MPI_DOUBLE};
    struct {
        const char *name;
        long long size, extent, end;
        MPI_Datatype type;
    } huge[] = {{"contiguous", 8 * many, 8 * many, 8 * many, 0}, {"vector", 16, 8 * many + 8, 8 * many + 8, 0}, {"hvector", 16, far + 8, far + 8, 0},
                {"indexed", 16, 8 * many + 8, 8 * many + 8, 0},  {"hindexed", 16, far + 8, far + 8, 0},         {"struct", 16, far + 8, far + 8, 0},
                {"resized", 8, far, 8, 0},                       {"subarray", 16, 20000000000LL, 20000000000LL, 0}};
    MPI_Type_contiguous((int)many, MPI_DOUBLE, &huge[0].type);
    MPI_Type_vector(2, 1, (int)many, MPI_DOUBLE, &huge[1].type);
    MPI_Type_create_hvector(2, 1, (MPI_Aint)far, MPI_DOUBLE, &huge[2].type);
    MPI_Type_indexed(2, lengths, places, MPI_DOUBLE, &huge[3].type);
    MPI_Type_create_hindexed(2, lengths, byte_places, MPI_DOUBLE, &huge[4].type);
    MPI_Type_create_struct(2, lengths, byte_places, doubles, &huge[5].type);
    MPI_Type_create_resized(MPI_DOUBLE, 0, (MPI_Aint)far, &huge[6].type);
    MPI_Type_create_subarray(2, sizes, parts, starts, MPI_ORDER_C, MPI_DOUBLE, &huge[7].type);
    for (int i = 0; i < COUNT(huge); i++) {
        MPI_Count size, big_lower, big_extent;
        MPI_Aint lower, extent;
        int small_size;
        with(huge[i].name, NULL);
        at("MPI_Type_size", "of %lld bytes", huge[i].size);
        MPI_Type_size_x(huge[i].type, &size), MPI_Type_size(huge[i].type, &small_size);
        expect("the size as an MPI_Count", size, huge[i].size), expect("the size", small_size, size > INT_MAX ? MPI_UNDEFINED : size);
        at("MPI_Type_get_extent", "of %lld bytes", huge[i].extent);
        MPI_Type_get_extent(huge[i].type, &lower, &extent), MPI_Type_get_extent_x(huge[i].type, &big_lower, &big_extent);
        expect("the extent", extent, huge[i].extent), expect("the extent as an MPI_Count", big_extent, huge[i].extent);
        at("MPI_Type_get_true_extent", "of %lld bytes", huge[i].extent);
        MPI_Type_get_true_extent(huge[i].type, &lower, &extent), MPI_Type_get_true_extent_x(huge[i].type, &big_lower, &big_extent);
        expect("the true upper bound", lower + extent, huge[i].end), expect("the true upper bound as an MPI_Count", big_lower + big_extent, huge[i].end);
        MPI_Type_free(&huge[i].type);
    }
}

/* A message may end inside a datatype, and a datatype or its blocks may be empty. */
static void use_parts_of_types(void)
{
    const int out[7] = {1, 2, 3, 4, 5, 6, 7}, want[10] = {1, 0, 2, 0, 3, 4, 0, 5, 0, 0}, lengths[] = {0, 2, 0, 1}, places[] = {1, 2, 5, 6};
    int in[10] = {0}, count, integers[3], integer_count, address_count, type_count, combiner;
    MPI_Datatype spaced, with_empty, empty, inner;
    MPI_Aint none;
    MPI_Status status;
    MPI_Type_vector(3, 1, 2, MPI_INT, &spaced), MPI_Type_indexed(4, lengths, places, MPI_INT, &with_empty), MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&spaced), MPI_Type_commit(&with_empty), MPI_Type_commit(&empty);
    with("vector", NULL);
    at("MPI_Get_elements", "of a message that ends inside the datatype");
    MPI_Sendrecv(out, 5, MPI_INT, after, 0, in, 2, spaced, before, 0, world, &status);
    MPI_Get_elements(&status, spaced, &count);
    expect("the count", count, 5);
    expect_status(&status, before, 0, spaced, MPI_UNDEFINED);
    expect_bytes("the receive buffer", in, want, sizeof want);
    AT("MPI_Type_get_contents");
    MPI_Type_get_envelope(spaced, &integer_count, &address_count, &type_count, &combiner);
    if (expect("the combiner", combiner, MPI_COMBINER_VECTOR) && expect("the number of integers", integer_count, 3)) {
        MPI_Type_get_contents(spaced, 3, 0, 1, integers, &none, &inner);
        expect("the count, length and stride, as digits", 100 * integers[0] + 10 * integers[1] + integers[2], 312);
        expect("whether the inner type is MPI_INT", inner == MPI_INT, 1);
    }
    with("indexed", NULL);
    at("MPI_Sendrecv", "with empty blocks");
    MPI_Sendrecv(out, 1, with_empty, after, 0, in, 10, MPI_INT, before, 0, world, &status);
    expect_status(&status, before, 0, MPI_INT, 3);
    expect("the elements, as digits", 100 * in[0] + 10 * in[1] + in[2], 347);
    with("contiguous", NULL);
    at("MPI_Sendrecv", "of an empty datatype");
    MPI_Sendrecv(out, 3, empty, after, 0, in, 3, empty, before, 0, world, &status);
    expect_status(&status, before, 0, empty, 0);
    MPI_Type_free(&spaced), MPI_Type_free(&with_empty), MPI_Type_free(&empty);
}

/* Copies of a type may interleave, and byte strides need not be whole elements. Both read a column of a matrix. */
static void use_odd_strides(void)
{
    enum { ROWS = 5, COLUMNS = 3, PITCH = COLUMNS * sizeof(int) + 1 };
    const int lengths[ROWS] = {1, 1, 1, 1, 1};
    const MPI_Aint places[ROWS] = {0, PITCH, 2 * PITCH, 3 * PITCH, 4 * PITCH};
    for (int indexed = 0; indexed < 2; indexed++) {
        int got[COLUMNS][ROWS];
        MPI_Datatype column, narrow;
        indexed ? MPI_Type_create_hindexed(ROWS, lengths, places, MPI_INT, &column) : MPI_Type_create_hvector(ROWS, 1, PITCH, MPI_INT, &column);
        MPI_Type_create_resized(column, 0, sizeof(int), &narrow), MPI_Type_commit(&narrow);
        expect_layout(indexed ? "hindexed" : "hvector", narrow, ROWS * sizeof(int), sizeof(int));
        at("MPI_Sendrecv", "of a matrix with rows of %d bytes, by columns", PITCH);
        MPI_Sendrecv(pattern(me), COLUMNS, narrow, after, 0, got, COLUMNS * ROWS, MPI_INT, before, 0, world, MPI_STATUS_IGNORE);
        for (int i = 0; i < COLUMNS * ROWS; i++)
            expect_bytes("an element", &got[i / ROWS][i % ROWS], pattern(before) + i % ROWS * PITCH + i / ROWS * sizeof(int), sizeof(int));
        MPI_Type_free(&column), MPI_Type_free(&narrow);
    }
}

PART(typemaps, limits)
{
    use_odd_strides();
    use_addresses();
    use_parts_of_types();
    if (sizeof(void *) > 4)
        describe_huge_types();
}
