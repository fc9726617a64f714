/* Derived datatypes, each with a model: the list of the bytes that it covers. */
#include "conformance.h"

enum { MAX_BLOCKS = 4 };

static uint64_t draws;
static int draw(int least, int most) { return least + (int)(random_of(draws++) % (most - least + 1)); }

/* Runs that touch become one. */
static void add_run(struct model *m, int offset, int bytes)
{
    struct run *last = m->run_count ? &m->runs[m->run_count - 1] : NULL;
    m->first = !last || offset < m->first ? offset : m->first;
    m->end = !last || offset + bytes > m->end ? offset + bytes : m->end;
    m->size += bytes;
    if (last && last->offset + last->bytes == offset) {
        last->bytes += bytes;
        return;
    }
    if (m->run_count % 256 == 0 && !(m->runs = realloc(m->runs, (m->run_count + 256) * sizeof *m->runs)))
        fail("crash", "out of memory");
    m->runs[m->run_count++] = (struct run){offset, bytes};
}

/* Adds count copies of old, side by side from a displacement. */
static void add_block(struct model *m, const struct model *old, int displacement, int count)
{
    int lower = displacement + old->lower, upper = lower + count * extent_of(old);
    m->basic = !m->size || m->basic == old->basic ? old->basic : NULL;
    m->lower = !m->size || lower < m->lower ? lower : m->lower;
    m->upper = !m->size || upper > m->upper ? upper : m->upper;
    m->elements += count * old->elements;
    if (is_dense(old))
        add_run(m, displacement + old->first, count * old->size);
    else
        for (int i = 0; i < count; i++)
            for (int k = 0; k < old->run_count; k++)
                add_run(m, displacement + i * extent_of(old) + old->runs[k].offset, old->runs[k].bytes);
}

void copy_elements(const struct model *m, int count, void *spread, void *packed, enum direction direction)
{
    const struct run whole = {m->first, count * m->size}, *runs = is_dense(m) ? &whole : m->runs;
    char *next = packed;
    for (int i = 0, copies = is_dense(m) ? 1 : count; i < copies; i++)
        for (int k = 0; k < m->run_count; next += runs[k++].bytes) {
            char *place = (char *)spread + (ptrdiff_t)i * extent_of(m) + runs[k].offset;
            direction == PACKING ? memcpy(next, place, runs[k].bytes) : memcpy(place, next, runs[k].bytes);
        }
}

void free_model(struct model *m)
{
    if (m->derived)
        MPI_Type_free(&m->type);
    free(m->runs), free(m);
}

static struct model *new_model(const char *kind, const char *of)
{
    struct model *m = allocate(sizeof *m);
    *m = (struct model){.kind = kind, .derived = of != NULL};
    snprintf(m->name, sizeof m->name, "%.20s%s%.100s", kind, of ? " of " : "", of ? of : "");
    return m;
}

const struct basic *basic_type(int number)
{
    static struct basic all[BASICS];
    const struct basic basics[BASICS] = {{"MPI_CHAR", MPI_CHAR, 1},       {"MPI_INT16_T", MPI_INT16_T, 2}, {"MPI_INT32_T", MPI_INT32_T, 4},
                                         {"MPI_FLOAT", MPI_FLOAT, 4},     {"MPI_INT64_T", MPI_INT64_T, 8}, {"MPI_DOUBLE", MPI_DOUBLE, 8},
                                         {"MPI_BYTE", MPI_BYTE, 1},       {"MPI_INT", MPI_INT, sizeof(int)}, {"MPI_LONG", MPI_LONG, sizeof(long)},
                                         {"MPI_C_DOUBLE_COMPLEX", MPI_C_DOUBLE_COMPLEX, 16}};
    all[number % BASICS] = basics[number % BASICS];
    return &all[number % BASICS];
}

struct model *model_of(const struct basic *basic)
{
    struct model *m = new_model(basic->name, NULL);
    m->type = basic->handle, m->basic = basic, m->elements = 1, m->upper = basic->size;
    add_run(m, 0, basic->size);
    return m;
}

struct model *predefined_model(const struct type *type)
{
    static struct basic basic;
    basic = (struct basic){type->name, type->handle, type->size};
    struct model *m = model_of(&basic);
    if (type->index_size)
        add_run(m, type->index_offset, type->index_size), m->basic = NULL, m->upper = type->extent;
    return m;
}

static struct model *basic_model(void) { return model_of(basic_type(draw(0, 5))); }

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

const char *const constructor_names[] = {"contiguous",     "vector", "hvector", "indexed", "hindexed", "indexed_block",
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
    if (how != DARRAY && how != STRUCT && (old->kind == constructor_names[STRUCT] || old->kind == constructor_names[RESIZED]))
        m->kind = old->kind;
    free_model(old);
    return m;
}

struct model *nested_model(int i)
{
    with(constructor_names[i % CONSTRUCTORS], NULL);
    AT("MPI_Type_commit");
    draws = 1000 * i;
    struct model *m = random_model(i % CONSTRUCTORS, i / CONSTRUCTORS % (i % CONSTRUCTORS >= SUBARRAY ? 2 : 3));
    MPI_Type_commit(&m->type);
    return m;
}

struct model *long_model(enum constructor how, const struct basic *basic, int blocks, int length)
{
    struct model *old = model_of(basic), *m = new_model(constructor_names[how], basic->name);
    int stride = length + 3, uneven = how == INDEXED || how == HINDEXED || how == STRUCT;
    int *lengths = allocate(blocks * sizeof *lengths), *places = allocate(blocks * sizeof *places);
    MPI_Aint *byte_places = allocate(blocks * sizeof *byte_places);
    MPI_Datatype *types = allocate(blocks * sizeof *types);
    with(m->kind, NULL);
    at("MPI_Type_commit", "%d blocks of %d", blocks, length);
    for (int i = 0; i < blocks; i++) {
        lengths[i] = length + (uneven ? i % 3 : 0), places[i] = i * stride, byte_places[i] = places[i] * basic->size, types[i] = basic->handle;
        add_block(m, old, byte_places[i], lengths[i]);
    }
    if (how == VECTOR)
        MPI_Type_vector(blocks, length, stride, old->type, &m->type);
    else if (how == HVECTOR)
        MPI_Type_create_hvector(blocks, length, stride * basic->size, old->type, &m->type);
    else if (how == INDEXED)
        MPI_Type_indexed(blocks, lengths, places, old->type, &m->type);
    else if (how == HINDEXED)
        MPI_Type_create_hindexed(blocks, lengths, byte_places, old->type, &m->type);
    else if (how == INDEXED_BLOCK)
        MPI_Type_create_indexed_block(blocks, length, places, old->type, &m->type);
    else if (how == HINDEXED_BLOCK)
        MPI_Type_create_hindexed_block(blocks, length, byte_places, old->type, &m->type);
    else if (how == STRUCT)
        MPI_Type_create_struct(blocks, lengths, byte_places, types, &m->type);
    else
        MPI_Type_create_subarray(2, (int[]){blocks, stride}, (int[]){blocks, length}, (int[]){0, 0}, MPI_ORDER_C, old->type, &m->type), m->upper += 3 * basic->size;
    MPI_Type_commit(&m->type);
    free(lengths), free(places), free(byte_places), free(types), free_model(old);
    return m;
}

struct model *mixed_model(void)
{
    struct model *first = model_of(basic_type(2)), *second = model_of(basic_type(4)), *m = new_model(constructor_names[STRUCT], "MPI_INT32_T and MPI_INT64_T");
    add_block(m, first, 0, 1), add_block(m, second, 8, 1);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first->type, second->type}, &m->type), MPI_Type_commit(&m->type);
    free_model(first), free_model(second);
    return m;
}

struct model *contiguous_model(const struct basic *basic, int length, const char *kind)
{
    struct model *old = model_of(basic), *m = new_model(constructor_names[CONTIGUOUS], basic->name);
    add_block(m, old, 0, length), MPI_Type_contiguous(length, old->type, &m->type), MPI_Type_commit(&m->type), free_model(old), m->kind = kind;
    return m;
}

struct model *shifted_model(const struct basic *basic, int shift, int length)
{
    struct model *old = model_of(basic), *m = new_model("shifted", basic->name);
    with(m->kind, NULL);
    at("MPI_Type_commit", "one block of %d, from %d on", length, shift);
    add_block(m, old, shift * basic->size, length);
    MPI_Type_indexed(1, &length, &shift, old->type, &m->type), MPI_Type_commit(&m->type);
    free_model(old);
    return m;
}

struct model *tight_model(int number)
{
    const struct basic *basic = basic_type(number % 2 ? 7 : 5);
    struct model *old = model_of(basic), *m = new_model("tight-struct", basic->name);
    int members = (draws = 1000 * (MODELS + number), draw(1, MAX_BLOCKS)), length = draw(1, 2), ones[MAX_BLOCKS];
    MPI_Datatype types[MAX_BLOCKS];
    MPI_Aint places[MAX_BLOCKS];
    with(m->kind, NULL), at("MPI_Type_commit", "of number %d", number);
    for (int i = 0, next = 16; i < members; i++) {
        int blocks = draw(1, 3), stride = draw(0, 3) ? draw(length, 4) : -length * draw(0, 1);
        MPI_Type_vector(blocks, length, stride, old->type, &types[i]), places[i] = next * basic->size, ones[i] = 1;
        for (int block = 0; block < blocks; block++)
            add_block(m, old, (next + block * stride) * basic->size, length);
        next += draw(0, 2) ? blocks * (stride ? stride : length) : (blocks - 1) * stride + length, length = draw(0, 3) ? length : 3 - length;
    }
    members == 1 ? MPI_Type_create_hindexed(1, ones, places, *types, &m->type) : MPI_Type_create_struct(members, ones, places, types, &m->type);
    MPI_Type_commit(&m->type), free_model(old);
    while (members--)
        MPI_Type_free(&types[members]);
    return m;
}

static struct model *loose_type(const struct basic *basic, int depth)
{
    if (!depth)
        return model_of(basic);
    enum constructor how = draw(0, DUP);
    struct model *old = loose_type(basic, depth - 1), *m;
    /* Whether a struct is padded past its members' own bounds is disputed. */
    how = how == STRUCT && extent_of(old) % basic->size ? HINDEXED : how, m = new_model(constructor_names[how], old->name);
    int blocks = draw(1, MAX_BLOCKS), length = draw(1, 2), stride = draw(-3, 4), extent = extent_of(old), lengths[MAX_BLOCKS], places[MAX_BLOCKS], is_full = draw(0, blocks - 1);
    MPI_Aint bytes[MAX_BLOCKS];
    MPI_Datatype types[MAX_BLOCKS];
    /* Whether one member's own bounds hide another's is disputed too. */
    struct model *other = how == STRUCT && !strstr(old->name, "resized") ? model_of(basic) : old;
    /* A type of an odd extent stays aligned with itself. */
    int unit = extent % basic->size ? extent : basic->size;
    for (int i = 0; i < blocks && how >= VECTOR && how <= STRUCT; i++) {
        const struct model *member = i % 2 ? other : old;
        lengths[i] = how == INDEXED || how == HINDEXED || how == STRUCT ? draw(i == is_full, 3) : length, types[i] = member->type;
        places[i] = how <= HVECTOR ? i * stride : i && draw(0, 1) ? places[i - 1] + lengths[i - 1] - draw(0, 1) : draw(-3, 6);
        bytes[i] = places[i] * (how == VECTOR || how == INDEXED || how == INDEXED_BLOCK ? extent : unit);
        if (lengths[i])
            add_block(m, member, bytes[i], lengths[i]);
    }
    switch (how) {
    case CONTIGUOUS: add_block(m, old, 0, blocks), MPI_Type_contiguous(blocks, old->type, &m->type); break;
    case VECTOR: MPI_Type_vector(blocks, length, stride, old->type, &m->type); break;
    case HVECTOR: MPI_Type_create_hvector(blocks, length, stride * unit, old->type, &m->type); break;
    case INDEXED: MPI_Type_indexed(blocks, lengths, places, old->type, &m->type); break;
    case HINDEXED: MPI_Type_create_hindexed(blocks, lengths, bytes, old->type, &m->type); break;
    case INDEXED_BLOCK: MPI_Type_create_indexed_block(blocks, length, places, old->type, &m->type); break;
    case HINDEXED_BLOCK: MPI_Type_create_hindexed_block(blocks, length, bytes, old->type, &m->type); break;
    case STRUCT: MPI_Type_create_struct(blocks, lengths, bytes, types, &m->type); break;
    default: add_block(m, old, 0, 1), MPI_Type_dup(old->type, &m->type);
    }
    if (how == RESIZED) {
        int lower = draw(-1, 2) * basic->size;
        resize(m, lower, lower + draw(1, 4) * basic->size + (draw(0, 1) ? 0 : draw(1, 3)));
    }
    if (other != old)
        free_model(other);
    free_model(old);
    return m;
}

struct model *loose_model(int number)
{
    with("loose", NULL), at("MPI_Type_commit", "of number %d", number), draws = 1000 * (10 * MODELS + number);
    struct model *m = loose_type(basic_type(number % 2 ? 7 : 4), 1 + number % 3);
    MPI_Type_commit(&m->type);
    return m;
}

struct model *framed_model(const struct basic *basic, int shift, int length)
{
    struct model *m = shifted_model(basic, shift, length);
    resize(m, 0, m->upper + basic->size), MPI_Type_commit(&m->type), m->kind = constructor_names[RESIZED];
    return m;
}

struct model *reframed_model(const struct basic *basic)
{
    struct model *m = shifted_model(basic, 3, 1);
    resize(m, 2 * basic->size, 6 * basic->size), resize(m, 0, 7 * basic->size), MPI_Type_commit(&m->type), m->kind = constructor_names[RESIZED];
    return m;
}

struct model *twice_resized_model(const struct basic *basic, int length)
{
    struct model *old = model_of(basic), *m = new_model(constructor_names[RESIZED], "resized");
    with(m->kind, NULL), at("MPI_Type_commit", "of a type that was resized twice");
    MPI_Type_dup(basic->handle, &old->type), old->derived = 1, resize(old, 0, 2 * basic->size), resize(old, 0, basic->size);
    add_block(m, old, 0, length), MPI_Type_contiguous(length, old->type, &m->type), MPI_Type_commit(&m->type), free_model(old);
    return m;
}
