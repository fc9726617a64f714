/* The shapes that data can have, for trying every call that moves data on each: datatypes, sizes, and places in memory.
 * A fault seldom lies in a call alone or in a shape alone. */
#include "conformance.h"

#include <sys/mman.h>
#include <unistd.h>

enum placement { ALIGNED, MISALIGNED, AT_PAGE_END, AT_PAGE_START, OUT_MISALIGNED, IN_MISALIGNED, OFF_A_VECTOR, OUT_AT_BOTTOM, IN_AT_BOTTOM, UNTOUCHED };
/* The first few are tried at every size. */
enum { PLACEMENTS = OUT_MISALIGNED };
/* Which side has the derived type. The other has its elements side by side. */
enum shaped { BOTH_SHAPED, OUT_SHAPED, IN_SHAPED, SHAPINGS };
enum { MARGIN = 64, SHORT_LAYOUT = 5000 };

static struct {
    enum view view;
    void (*check)(struct layout *l);
    unsigned char *out, *in;
    int count, tags[4];
    MPI_Comm communicators[COMMUNICATOR_KINDS];
    /* If set, the data: not every pattern of bits is a value of every type. */
    const struct terms *terms;
    /* If not 0, the size of a page. The second of those that are sent, and all that receive, have no memory yet. */
    size_t untouched;
} layouts;

void *address_of(const struct side *s, int block) { return (void *)((uintptr_t)s->start - s->model->first + block * s->stride - s->origin); }

static size_t margin_before(const struct side *s) { return s->start - s->floor < MARGIN ? s->start - s->floor : MARGIN; }

static size_t margin_after(const struct side *s)
{
    size_t room = s->ceiling - (s->start + s->stride + s->span);
    return room < MARGIN ? room : MARGIN;
}

void blank_side(const struct side *s) { memset(s->start - margin_before(s), BLANK, margin_before(s) + s->stride + s->span + margin_after(s)); }

int begin_call(struct layout *l, int number, const char *call)
{
    /* A long layout has one call in three, and a file's calls are slower still. */
    int one_in = (l->bytes > SHORT_LAYOUT ? 3 : 1) * (layouts.view ? 3 : 1);
    if (!l->has_every_call && random_of(100 * l->number + number) % one_in)
        return 0;
    const char *kind = (l->out.model->derived || !l->out.model->basic ? l->out : l->in).model->kind;
    /* A known bug with structs that are sent in pieces then hides none with those that are not. */
    with(kind == constructor_names[STRUCT] && !layouts.view && l->bytes < SHORT_LAYOUT / 2 ? "short-struct" : kind, NULL);
    at(call, "%s", l->name);
    blank_side(&l->in);
    if (layouts.untouched)
        madvise(layouts.out + layouts.untouched, layouts.untouched, MADV_DONTNEED), madvise(layouts.in, LAYOUT_BYTES, MADV_DONTNEED);
    return !is_avoided();
}

void load_block(const struct layout *l, int slot, int block) { memcpy(l->in.start + slot * l->in.stride, l->images[me][block], l->in.span); }

void expect_block(const struct layout *l, int slot, int rank, int block)
{
    static const unsigned char blanks[MARGIN] = {BLANK};
    const struct side *s = &l->in;
    expect_bytes("the block", s->start + slot * s->stride, l->images[rank][block], slot ? s->span : s->stride);
    expect_bytes("what lies before the buffer", s->start - margin_before(s), blanks, margin_before(s));
    expect_bytes("what lies after the buffer", s->start + s->stride + s->span, blanks, margin_after(s));
}

static int alignment_of(const struct basic *basic) { return basic->size % 16 ? basic->size & -basic->size : 16; }

static struct side side_of(struct model *m, int count, int sends, enum placement placement, int turn)
{
    unsigned char *pages = sends ? layouts.out : layouts.in;
    int span = count ? (count - 1) * extent_of(m) + m->end - m->first : 0;
    struct side s = {m, m->type, count, count * extent_of(m), span, pages, pages, pages + LAYOUT_BYTES, 0};
    if (placement == AT_PAGE_END)
        s.start = s.ceiling - s.stride - s.span;
    else if (placement != AT_PAGE_START && placement != UNTOUCHED)
        s.start += 4096 - MARGIN + (m->first & 15);
    if (placement == MISALIGNED || placement == (sends ? OUT_MISALIGNED : IN_MISALIGNED))
        s.start += placement == MISALIGNED ? 1 + 2 * (turn % 8) : 1 + turn % 7;
    if (placement == OFF_A_VECTOR)
        s.start += (m->basic ? alignment_of(m->basic) : 16) * (1 + 2 * (turn % 2));
    if (placement == (sends ? OUT_AT_BOTTOM : IN_AT_BOTTOM)) {
        MPI_Aint address;
        MPI_Get_address(address_of(&s, 0), &address), s.origin = (uintptr_t)address_of(&s, 0);
        if (count)
            MPI_Type_create_hindexed_block(1, 1, &address, m->type, &s.type), MPI_Type_commit(&s.type), m->kind = "absolute";
    }
    return s;
}

static int fits_a_view(const struct model *m)
{
    for (int i = 1; i < m->run_count; i++)
        if (m->runs[i].offset < m->runs[i - 1].offset)
            return 0;
    return m->lower >= 0 && (m->derived || m->basic);
}

static void make_images(struct layout *l, unsigned char *const *sources)
{
    unsigned char *packed = allocate(l->bytes + 1);
    for (int i = 0; i < 4; i++) {
        struct side sender = l->out, image = l->in;
        sender.start = sources[i / 2], sender.origin = image.origin = 0;
        image.start = l->images[i / 2][i % 2] = memset(allocate(image.stride + 1), BLANK, image.stride);
        copy_elements(sender.model, sender.count, address_of(&sender, i % 2), packed, PACKING);
        copy_elements(image.model, image.count, address_of(&image, 0), packed, UNPACKING);
    }
    free(packed);
}

static void check_layout(struct layout *l, unsigned first)
{
    unsigned char *sources[2];
    for (int rank = 0; rank < 2; rank++)
        if (layouts.terms)
            fill_with_terms(layouts.terms, rank, sources[rank] = allocate(2 * l->out.stride), 2 * l->out.stride / layouts.terms->type->extent);
        else if (layouts.untouched)
            sources[rank] = memcpy(allocate(2 * l->out.stride), pattern(first + rank), 2 * l->out.stride), memset(sources[rank] + layouts.untouched, 0, layouts.untouched);
        else
            sources[rank] = (unsigned char *)pattern(first + rank);
    memcpy(l->out.start, sources[me], l->out.stride + l->out.span);
    make_images(l, sources);
    layouts.check(l);
    expect_bytes("the send buffer", l->out.start, sources[me], l->out.stride + l->out.span);
    for (int i = 0; i < 4; i++)
        free(l->images[i / 2][i % 2]);
    if (layouts.terms || layouts.untouched)
        free(sources[0]), free(sources[1]);
}

/* It frees the model. */
static void try_layout(struct model *m, int bytes, enum shaped shaped, enum placement placement, int has_every_call)
{
    static const char *const placement_names[] = {"", ", misaligned", ", ending at an unmapped page", ", beginning after an unmapped page",
                                                  ", from a misaligned buffer", ", to a misaligned buffer", ", aligned for an element alone",
                                                  ", from MPI_BOTTOM", ", to MPI_BOTTOM", ", in untouched pages"};
    int most = (LAYOUT_BYTES / 2 - 4096) / extent_of(m), count = (bytes + m->size - 1) / m->size < most ? (bytes + m->size - 1) / m->size : most;
    struct layout l = {.bytes = count * m->size, .block = placement == AT_PAGE_END, .number = layouts.count++, .has_every_call = has_every_call};
    const struct basic *basic = m->basic ? m->basic : basic_type(BASIC_BYTE);
    /* The side whose elements lie side by side may have a derived type too. */
    struct model *flat = m->basic && random_of(l.number) / 1024 % 3 == 0 ? contiguous_model(basic, m->elements, m->kind) : model_of(basic);
    unsigned first = new_messages(2);
    int kind = random_of(l.number) / 2 % COMMUNICATOR_KINDS;
    join_world(layouts.communicators[kind]), l.tag = layouts.tags[random_of(l.number) / 64 % COUNT(layouts.tags)];
    if (layouts.view && !fits_a_view(m))
        shaped = layouts.view == VIEW_IN ? OUT_SHAPED : IN_SHAPED;
    else if (!m->basic || !m->derived)
        shaped = BOTH_SHAPED;
    l.out = side_of(shaped == IN_SHAPED ? flat : m, shaped == IN_SHAPED ? l.bytes / flat->size : count, 1, placement, l.number);
    l.in = side_of(shaped == OUT_SHAPED ? flat : m, shaped == OUT_SHAPED ? l.bytes / flat->size : count, 0, placement, l.number / 3);
    l.is_aligned = m->basic && ((uintptr_t)address_of(&l.out, 0) | (uintptr_t)address_of(&l.in, 0)) % alignment_of(m->basic) == 0;
    snprintf(l.name, sizeof l.name, "%d bytes as %d of %s%s%s%s, after %s", l.bytes, count, m->name,
             shaped == BOTH_SHAPED ? "" : shaped == OUT_SHAPED ? " to contiguous" : " from contiguous", placement_names[placement],
             with_large_counts ? ", with large counts" : "", communicator_names[kind]);
    /* Setting a view is slow, so files take every other layout. */
    if (!layouts.view || has_every_call || random_of(l.number) % 2)
        check_layout(&l, first);
    if (l.out.origin && count)
        MPI_Type_free(&l.out.type);
    if (l.in.origin && count)
        MPI_Type_free(&l.in.type);
    free_model(m), free_model(flat);
}

/* Stacks change their method at sizes from a few bytes to a mebibyte, and a long transfer's last piece is short. */
static void try_sizes_and_constructors(void)
{
    static const int sizes[] = {1, 3, 23, 61, 255, 1021, 4097, 8193, 16385, 32771, 65537, 140001};
    static const enum constructor long_ones[] = {VECTOR, HVECTOR, INDEXED, HINDEXED, INDEXED_BLOCK, HINDEXED_BLOCK, STRUCT, SUBARRAY};
    const int longest = (1 << 20) + 4099;
    for (int i = 0; i < COUNT(sizes) * PLACEMENTS; i++)
        try_layout(model_of(basic_type(i % 3 ? i + i / BASICS : BASIC_BYTE)), sizes[i / PLACEMENTS], BOTH_SHAPED, i % PLACEMENTS, i % 9 == 4);
    try_layout(model_of(basic_type(BASIC_BYTE)), longest, BOTH_SHAPED, AT_PAGE_END, 1);
    try_layout(model_of(basic_type(5)), longest, BOTH_SHAPED, ALIGNED, 0);
    for (int i = 0; i < 2 * SHAPINGS * CONSTRUCTORS; i++) {
        struct model *m = nested_model(i);
        /* A file may take a system call for each of their short blocks. */
        try_layout(m, i < SHAPINGS * CONSTRUCTORS ? m->size * (1 + i % 5 % 3) : layouts.view ? 701 : 9001, (i + i / CONSTRUCTORS) % SHAPINGS, i % 7 < PLACEMENTS ? i % 7 : ALIGNED, 0);
    }
    /* More blocks than one system call takes, and blocks that are longer than a stack's own buffers. */
    for (int i = 0; i < 2 * COUNT(long_ones); i++) {
        const struct basic *basic = basic_type(i);
        int blocks = i % 2 ? 5 : 1031, length = i % 2 ? 17001 / basic->size : 1 + i % 3;
        try_layout(long_model(long_ones[i / 2], basic, blocks, length), 1, i % SHAPINGS, i % 4 == 1 ? AT_PAGE_END : ALIGNED, i < SHAPINGS);
    }
    try_layout(long_model(VECTOR, basic_type(5), 261, 503), 1, BOTH_SHAPED, ALIGNED, 1);
    /* A stack takes these for contiguous, and must still heed where they begin. */
    for (int i = 0; i < 4; i++)
        try_layout(shifted_model(basic_type(4 + 3 * (i % 2)), i == 1 ? -3 : 6, 7), i == 3 ? 70001 : 1 + 99 * i, i < 2 ? BOTH_SHAPED : i - 1, ALIGNED, i < 2);
    try_layout(shifted_model(basic_type(7), 6, 1), 1, BOTH_SHAPED, ALIGNED, 1), try_layout(framed_model(basic_type(7), 6, 7), 1, BOTH_SHAPED, ALIGNED, 1);
    try_layout(reframed_model(basic_type(7)), 61, BOTH_SHAPED, ALIGNED, 1);
    for (int basic = 2; basic <= 4; basic += 2)
        try_layout(contiguous_model(basic_type(basic), 1, "contiguous"), 1, BOTH_SHAPED, ALIGNED, 1);
    if (layouts.view)
        return;
    try_layout(mixed_model(), 20001, BOTH_SHAPED, ALIGNED, 1);
    /* Past the pieces of an accumulation, and with a description that is itself a long message. */
    try_layout(twice_resized_model(basic_type(7), 70001), 1, BOTH_SHAPED, ALIGNED, 1);
    try_layout(long_model(HINDEXED, basic_type(BASIC_BYTE), 5501, 1), 1, BOTH_SHAPED, ALIGNED, 0);
}

/* No data; a last piece that is full; counts that just pass 8 and 16 bits; and each side in a place of its own. */
static void try_edges(void)
{
    static const struct {
        int basic, count;
        enum placement placement;
    } edges[] = {{7, 0, ALIGNED},          {5, 0, OUT_AT_BOTTOM},     {2, 0, IN_AT_BOTTOM},     {5, 1, OUT_MISALIGNED},  {4, 1, IN_MISALIGNED},
                 {3, 64, OFF_A_VECTOR},    {7, 256, OUT_MISALIGNED},  {5, 512, IN_MISALIGNED},  {4, 1024, OFF_A_VECTOR}, {1, 65536, IN_MISALIGNED},
                 {6, 65536, OUT_MISALIGNED}, {7, 5, OUT_AT_BOTTOM},   {5, 3, IN_AT_BOTTOM},     {5, 2051, OUT_AT_BOTTOM}, {7, 4099, IN_AT_BOTTOM}};
    for (int i = 0; i < COUNT(edges); i++) {
        const struct basic *basic = basic_type(edges[i].basic);
        try_layout(model_of(basic), edges[i].count * basic->size, BOTH_SHAPED, edges[i].placement, 1);
    }
    try_layout(long_model(VECTOR, basic_type(7), 3, 2), 0, BOTH_SHAPED, ALIGNED, 1);
    for (int i = 0; i < 2; i++)
        try_layout(long_model(VECTOR, basic_type(5), 4, 2), 99, BOTH_SHAPED, OUT_MISALIGNED + i, 1);
    with_large_counts = MPI_VERSION >= 4;
    for (int i = 0; with_large_counts && i < 3; i++)
        try_layout(i == 1 ? long_model(VECTOR, basic_type(7), 3, 2) : model_of(basic_type(i ? 1 : 7)), i < 2 ? 61 : 2 * 65539, i == 1 ? IN_SHAPED : BOTH_SHAPED, ALIGNED, 1);
    with_large_counts = 0;
    /* An adapter's stack need not notice madvise. */
    if (job.shares_memory)
        layouts.untouched = sysconf(_SC_PAGESIZE), try_layout(model_of(basic_type(7)), 70001 + 2 * layouts.untouched, BOTH_SHAPED, UNTOUCHED, 1), layouts.untouched = 0;
}

static void try_predefined_types(void)
{
    static struct terms terms;
    layouts.terms = &terms;
    for (const struct type *type = reducible_types(); type->name; type++) {
        make_any_terms(&terms, type, 2);
        try_layout(predefined_model(type), (1 + layouts.count / 2 % 3 * 5) * type->size, BOTH_SHAPED, layouts.count / 2 % 2 ? OFF_A_VECTOR : AT_PAGE_END, 0);
        try_layout(predefined_model(type), type->index_size ? 4000 : 9001, BOTH_SHAPED, ALIGNED, 0);
    }
    layouts.terms = NULL;
}

void for_each_layout(enum view view, void (*check)(struct layout *l))
{
    MPI_Comm pair = world;
    int *limit, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &limit, &found);
    layouts.view = view, layouts.check = check, layouts.count = 0;
    layouts.tags[0] = 40, layouts.tags[1] = 32767, layouts.tags[2] = *limit / 2 + 20, layouts.tags[3] = *limit;
    layouts.out = map_pages(before_carry(me), LAYOUT_BYTES), layouts.in = map_pages(before_carry(!me), LAYOUT_BYTES);
    for (int kind = 0; kind < COMMUNICATOR_KINDS; kind++)
        layouts.communicators[kind] = make_communicator(kind);
    try_sizes_and_constructors(), try_edges(), try_predefined_types();
    join_world(pair);
    for (int kind = 0; kind < COMMUNICATOR_KINDS; kind++)
        MPI_Comm_free(&layouts.communicators[kind]);
    unmap_pages(layouts.out, LAYOUT_BYTES), unmap_pages(layouts.in, LAYOUT_BYTES);
}
