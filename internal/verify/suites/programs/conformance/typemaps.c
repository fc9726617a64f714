/* Derived datatypes, held against their models. */
#include "conformance.h"

/* The buffer holds just the bytes from the type's first to its last. */
static void move_model(const struct model *m, int count)
{
    unsigned messages = new_messages(ranks);
    int first = m->first, span = m->end - first + (count - 1) * extent_of(m), room, position = 0;
    unsigned char *out = memcpy(new_buffer(span, first & 7), pattern(messages + me), span), *in = new_buffer(span, first & 7), *want = new_buffer(span, 0);
    unsigned char *in_order = allocate(count * m->size);
    MPI_Status status;
    for (int sender = 0; sender < 2; sender++) {
        copy_elements(m, count, (char *)pattern(messages + (sender ? before : me)) - first, in_order, PACKING);
        copy_elements(m, count, want - first, in_order, UNPACKING);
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
            if (position == 1 + count * m->size)
                expect_bytes("what was packed", packed + 1, in_order, count * m->size);
            at("MPI_Unpack", "%d of %s", count, m->name);
            room = position, position = 1;
            MPI_Unpack(packed, room, &position, in - first, count, m->type, world);
            expect("the position", position, room);
            free_buffer(packed);
        }
        expect_bytes("the receive buffer", in, want, span);
    }
    free_buffer(out), free_buffer(in), free_buffer(want), free(in_order);
}

PART(typemaps, elements)
{
    for (int i = 0; i < MODELS && me == 0; i++) {
        struct model *m = nested_model(i);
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

/* A pair is a value and an index, and a message may end within a struct. Apart, as stacks get each wrong. */
static void count_parts(void)
{
    MPI_Datatype members[] = {MPI_DOUBLE, MPI_INT}, whole;
    MPI_Status status;
    long double out[8] = {0}, in[8];
    int count = -1;
    for (const struct type *type = reducible_types(); type->name; type++)
        if (type->index_size && type->index_kind == SIGNED && type->handle != MPI_2INTEGER) {
            with(type->name, NULL), at("MPI_Get_elements", "of 3 pairs"), MPI_Sendrecv(out, 3, type->handle, 0, 0, in, 3, type->handle, 0, 0, world, &status);
            MPI_Get_elements(&status, type->handle, &count), expect("the count", count, 6);
        }
    with("struct", NULL), at("MPI_Get_elements", "of a message that ends within a struct");
    MPI_Type_create_struct(2, (int[]){2, 2}, (MPI_Aint[]){0, 16}, members, &whole), MPI_Type_commit(&whole);
    MPI_Sendrecv(out, 1, MPI_DOUBLE, 0, 0, in, 2, whole, 0, 0, world, &status), MPI_Get_elements(&status, whole, &count), expect("the count", count, 1);
    MPI_Type_free(&whole);
}

PART(typemaps, counted_parts) { on_one_rank(count_parts); }

static void move_models(void)
{
    for (int i = 0; i < MODELS; i++) {
        struct model *m = nested_model(i);
        /* Some are long enough to be sent in pieces. */
        int most = (MAX_MESSAGE / 16) / extent_of(m) + 1, long_count = 70000 / m->size + 1;
        move_model(m, i % 11 ? 1 + i % 5 % 3 : long_count < most ? long_count : most);
        free_model(m);
    }
}

PART(typemaps, random) { on_a_pair(move_models); }

static void expect_layout(const char *name, MPI_Datatype type, long long size, long long extent)
{
    MPI_Aint lower, got_extent;
    int got_size;
    with(name, NULL);
    AT("MPI_Type_get_extent");
    MPI_Type_size(type, &got_size), MPI_Type_get_extent(type, &lower, &got_extent);
    expect("the size", got_size, size), expect("the lower bound", lower, 0), expect("the extent", got_extent, extent);
}

/* A pair's data ends before its padding. */
static void expect_true_extent(const struct type *type)
{
    MPI_Aint lower = -1, extent = -1;
    MPI_Count size = -1;
    AT("MPI_Type_get_true_extent");
    MPI_Type_get_true_extent(type->handle, &lower, &extent), MPI_Type_size_x(type->handle, &size), expect("the size as an MPI_Count", size, type->size + type->index_size);
    expect("the true lower bound", lower, 0), expect("the true extent", extent, type->index_size ? type->index_offset + type->index_size : type->size);
}

/* A struct with no bounds of its own is padded as the compiler pads it. */
#define EXPECT_PADDING(mpi, c_type)                                                                                    \
    do {                                                                                                               \
        struct padded { char first; c_type value; char last; };                                                        \
        MPI_Aint places[] = {0, offsetof(struct padded, value), offsetof(struct padded, last)};                        \
        struct tailed { c_type value; char next, last; };                                                              \
        MPI_Aint tail_places[] = {offsetof(struct tailed, next), 0, offsetof(struct tailed, last)};                    \
        expect_padding("struct-with-" #mpi, mpi, places, sizeof(c_type) + 2, sizeof(struct padded));                   \
        expect_padding("struct-with-" #mpi, mpi, tail_places, sizeof(c_type) + 2, sizeof(struct tailed));              \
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

/* The standard has two names for two types. */
static void expect_name(const struct type *type)
{
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length = 0;
    AT("MPI_Type_get_name");
    MPI_Type_get_name(type->handle, name, &length);
    int is_synonym = (type->handle == MPI_LONG_LONG && !strcmp(name, "MPI_LONG_LONG_INT")) || (type->handle == MPI_C_COMPLEX && !strcmp(name, "MPI_C_COMPLEX"));
    expect_text(name, length, is_synonym ? name : type->name);
}

PART(typemaps, predefined)
{
    MPI_Datatype matched;
    for (const struct type *type = reducible_types(); type->name; type++) {
        int is_x87 = LDBL_MANT_DIG == 64 && (type->kind == REAL || type->kind == COMPLEX) && type->size % sizeof(long double) == 0;
        expect_layout(type->name, type->handle, type->size + type->index_size, type->extent), expect_true_extent(type);
        expect_name(type);
        MPI_Type_dup(type->handle, &matched), expect_layout(type->name, matched, type->size + type->index_size, type->extent), MPI_Type_free(&matched);
        /* Random bytes are no x87 number, and a library may copy those as numbers. */
        send_predefined(type->name, type->handle, is_x87 || type->kind == LOGICAL ? 0 : type->size, type->extent);
    }
    expect_layout("MPI_CHAR", MPI_CHAR, 1, 1), expect_layout("MPI_PACKED", MPI_PACKED, 1, 1);
    expect_layout("MPI_WCHAR", MPI_WCHAR, sizeof(wchar_t), sizeof(wchar_t));
    send_predefined("MPI_WCHAR", MPI_WCHAR, sizeof(wchar_t), sizeof(wchar_t));
    EXPECT_PADDING(MPI_C_BOOL, _Bool);
    EXPECT_PADDING(MPI_WCHAR, wchar_t);
    EXPECT_PADDING(MPI_AINT, MPI_Aint);
    EXPECT_PADDING(MPI_OFFSET, MPI_Offset);
    EXPECT_PADDING(MPI_UINT64_T, uint64_t);
    EXPECT_PADDING(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex);
    EXPECT_PADDING(MPI_SHORT, short);
    EXPECT_PADDING(MPI_INT, int);
    EXPECT_PADDING(MPI_LONG, long);
    EXPECT_PADDING(MPI_LONG_LONG, long long);
    EXPECT_PADDING(MPI_FLOAT, float);
    EXPECT_PADDING(MPI_DOUBLE, double);
    EXPECT_PADDING(MPI_LONG_DOUBLE, long double);
    EXPECT_PADDING(MPI_C_FLOAT_COMPLEX, float _Complex);
    EXPECT_PADDING(MPI_C_DOUBLE_COMPLEX, double _Complex);
    for (const struct type *type = reducible_types(); type->name; type++)
        for (int size = 4; !strcmp(type->name, "MPI_INTEGER") && size <= 8; size += 4) { /* Some have these only with Fortran. */
            uint64_t in, both;
            MPI_Type_match_size(MPI_TYPECLASS_INTEGER, size, &matched);
            expect_layout("MPI_Type_match_size", matched, size, size);
            store_integer(&in, size, -1), store_integer(&both, size, 3), MPI_Reduce_local(&in, &both, 1, matched, MPI_SUM);
            expect("a sum of integers", load_integer(&both, size, 1), 2);
            MPI_Type_match_size(MPI_TYPECLASS_REAL, size, &matched);
            expect_layout("MPI_Type_match_size", matched, size, size);
            store_real(&in, size, -1.5), store_real(&both, size, 3.5), MPI_Reduce_local(&in, &both, 1, matched, MPI_SUM);
            expect("whether a sum of reals is right", load_real(&both, size) == 2, 1);
        }
}

/* Absolute addresses of the stack, the heap and static data lie far apart, and some are negative as 32-bit numbers. */
static void use_addresses(void)
{
    static int in_data;
    int on_stack, *on_heap = (int *)map_pages(NULL, 1 << 20), *places[] = {&in_data, &on_stack, on_heap}, lengths[] = {1, 1, 1};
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
    unmap_pages((unsigned char *)on_heap, 1 << 20);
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
                {"resized", 8, far, 8, 0},                       {"subarray", 16, 20000000000LL, 20000000000LL, 0},
                {"indexed_block", 16, 8 * many + 8, 8 * many + 8, 0}, {"hindexed_block", 16, far + 8, far + 8, 0}, {"darray", 10000000000LL, 20000000000LL, 20000000000LL, 0},
                {"vector", 8LL << 32, 8LL << 32, 8LL << 32, 0},  {"contiguous", 24 * many, 24 * many, 24 * many, 0}, {"dup", 8 * many, 8 * many, 8 * many, 0},
                {"hvector", 16, far + 8, 8, 0},                  {"indexed", 16, 8 * many + 8, 8, 0},           {"struct", 16 * many, 16 * many, 16 * many, 0},
                {"hindexed", 4 * many, 4 * many, 4 * many, 0}};
    MPI_Type_contiguous((int)many, MPI_DOUBLE, &huge[0].type);
    MPI_Type_vector(2, 1, (int)many, MPI_DOUBLE, &huge[1].type);
    MPI_Type_create_hvector(2, 1, (MPI_Aint)far, MPI_DOUBLE, &huge[2].type);
    MPI_Type_indexed(2, lengths, places, MPI_DOUBLE, &huge[3].type);
    MPI_Type_create_hindexed(2, lengths, byte_places, MPI_DOUBLE, &huge[4].type);
    MPI_Type_create_struct(2, lengths, byte_places, doubles, &huge[5].type);
    MPI_Type_create_resized(MPI_DOUBLE, 0, (MPI_Aint)far, &huge[6].type);
    MPI_Type_create_subarray(2, sizes, parts, starts, MPI_ORDER_C, MPI_DOUBLE, &huge[7].type);
    MPI_Type_create_indexed_block(2, 1, places, MPI_DOUBLE, &huge[8].type);
    MPI_Type_create_hindexed_block(2, 1, byte_places, MPI_DOUBLE, &huge[9].type);
    MPI_Type_create_darray(2, 1, 2, sizes, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_BLOCK}, (int[]){MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG},
                           (int[]){2, 1}, MPI_ORDER_C, MPI_DOUBLE, &huge[10].type);
    MPI_Type_vector(1 << 16, 1 << 16, 1 << 16, MPI_DOUBLE, &huge[11].type);
    MPI_Type_contiguous(3, huge[0].type, &huge[12].type);
    MPI_Type_dup(huge[0].type, &huge[13].type);
    MPI_Type_create_hvector(2, 1, (MPI_Aint)-far, MPI_DOUBLE, &huge[14].type);
    MPI_Type_indexed(2, lengths, (int[]){0, (int)-many}, MPI_DOUBLE, &huge[15].type);
    MPI_Type_create_struct(2, (int[]){(int)many, (int)many}, (MPI_Aint[]){0, (MPI_Aint)(8 * many)}, doubles, &huge[16].type);
    MPI_Type_create_hindexed(4, (int[]){(int)many, (int)many, (int)many, (int)many}, (MPI_Aint[]){0, (MPI_Aint)many, (MPI_Aint)(2 * many), (MPI_Aint)(3 * many)}, MPI_BYTE, &huge[17].type);
    MPI_Datatype joined;
    with("struct", NULL), at("MPI_Type_commit", "of %lld bytes", 8 * many + 4);
    MPI_Type_create_struct(2, lengths, (MPI_Aint[]){0, (MPI_Aint)far * 2}, (MPI_Datatype[]){huge[0].type, MPI_INT}, &joined), MPI_Type_commit(&joined), MPI_Type_free(&joined);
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
        at("MPI_Type_get_contents", "of %lld bytes", huge[i].extent);
        MPI_Datatype copy = rebuild_type(huge[i].type);
        MPI_Type_get_extent(copy, &lower, &extent), expect("the extent of a type that is made from them", extent, huge[i].extent);

        MPI_Type_free(&copy), MPI_Type_free(&huge[i].type);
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
