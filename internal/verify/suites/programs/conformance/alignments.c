/* Where a type's alignment counts, which need not be its size: in a constructor's bytes, and in the memory that MPI allocates. */
#include "conformance.h"

#define ALIGNMENT_OF(c_type) offsetof(struct { char first; c_type value; }, value)

static int alignment_in_struct(const struct type *type)
{
    int width = type->kind == COMPLEX ? type->size / 2 : type->size;
    return width > 8 ? ALIGNMENT_OF(long double) : width == 8 ? ALIGNMENT_OF(int64_t) : width;
}

static int takes_bytes(enum constructor how) { return how == HVECTOR || how == HINDEXED || how == HINDEXED_BLOCK || how == STRUCT || how == RESIZED; }

/* Two elements, the second so many bytes after the first. That is the element's size, unless the constructor takes bytes. */
static MPI_Datatype two_elements(enum constructor how, MPI_Datatype element, MPI_Aint apart)
{
    int ones[] = {1, 1}, indices[] = {0, 1};
    MPI_Aint places[] = {0, apart};
    MPI_Datatype both, inner;
    if (how == CONTIGUOUS)
        MPI_Type_contiguous(2, element, &both);
    else if (how == VECTOR)
        MPI_Type_vector(2, 1, 1, element, &both);
    else if (how == HVECTOR)
        MPI_Type_create_hvector(2, 1, apart, element, &both);
    else if (how == INDEXED)
        MPI_Type_indexed(2, ones, indices, element, &both);
    else if (how == HINDEXED)
        MPI_Type_create_hindexed(2, ones, places, element, &both);
    else if (how == INDEXED_BLOCK)
        MPI_Type_create_indexed_block(2, 1, indices, element, &both);
    else if (how == HINDEXED_BLOCK)
        MPI_Type_create_hindexed_block(2, 1, places, element, &both);
    else if (how == STRUCT)
        MPI_Type_create_struct(2, ones, places, (MPI_Datatype[]){element, element}, &both);
    else {
        how == DUP ? MPI_Type_dup(element, &inner) : MPI_Type_create_resized(element, 0, apart, &inner);
        MPI_Type_contiguous(2, inner, &both), MPI_Type_free(&inner);
    }
    MPI_Type_commit(&both);
    return both;
}

/* A struct is padded for its most aligned member, also if that is derived. */
static void pad_for_member(const struct type *type, enum constructor how)
{
    MPI_Datatype members[] = {two_elements(how, type->handle, type->size), MPI_CHAR}, whole;
    MPI_Aint lower, extent;
    at("MPI_Type_get_extent", "of a struct of %s and a char", constructor_names[how]);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 2 * type->size}, members, &whole);
    MPI_Type_get_extent(whole, &lower, &extent), expect("the extent", extent, 2 * type->size + alignment_in_struct(type));
    MPI_Type_free(&whole), MPI_Type_free(&members[0]);
}

static void move_apart(const struct type *type, enum constructor how, int gap)
{
    int size = type->size, apart = size + gap;
    unsigned char *spread = new_buffer(apart + size, 0), *back = new_buffer(apart + size, 0), *dense = new_buffer(2 * size, 0), external[MAX_EXTENT];
    MPI_Datatype both = two_elements(how, type->handle, apart);
    MPI_Aint lower, extent;
    for (int i = 0; i < 2; i++)
        make_element(type, spread + i * apart, external, external_size(type), i + 1);
    at("MPI_Type_get_true_extent", "of %s, with elements %d bytes apart", constructor_names[how], apart);
    MPI_Type_get_true_extent(both, &lower, &extent), expect("the true extent", extent, apart + size);
    at("MPI_Sendrecv", "from and to %s, with elements %d bytes apart", constructor_names[how], apart);
    MPI_Sendrecv(spread, 1, both, me, 0, dense, 2, type->handle, me, 0, world, MPI_STATUS_IGNORE);
    MPI_Sendrecv(dense, 2, type->handle, me, 0, back, 1, both, me, 0, world, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++)
        expect_elements(type, dense + i * size, spread + i * apart, 1), expect_elements(type, back + i * apart, spread + i * apart, 1);
    expect_bytes("the gap", back + size, spread + size, gap);
    MPI_Type_free(&both), free_buffer(spread), free_buffer(back), free_buffer(dense);
}

static void build_on_each_type(void)
{
    for (const struct type *type = reducible_types(); type->name; type++)
        for (enum constructor how = CONTIGUOUS; type->of_c && how <= DUP; how++) {
            with(type->name, NULL);
            if (how != RESIZED) /* Its bounds are its own. */
                pad_for_member(type, how);
            for (int gaps = 1; takes_bytes(how) && gaps <= 3; gaps += 2)
                move_apart(type, how, gaps * alignment_in_struct(type));
        }
}

PART(typemaps, alignment) { on_one_rank(build_on_each_type); }

static void expect_aligned(const void *base) { expect("the base's distance from a long double's alignment", (uintptr_t)base % ALIGNMENT_OF(long double), 0); }

/* A compiler takes that alignment for granted, and x86's vector moves trap without it. */
static void allocate_each_way(void)
{
    for (int bytes = 32; bytes <= 1 << 18; bytes *= 20) {
        void *base;
        with(NULL, NULL), at("MPI_Alloc_mem", "%d bytes", bytes);
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &base), expect_aligned(base), MPI_Free_mem(base);
        for (int shares = 0; shares <= 1; shares++) {
            struct window w = open_window(shares ? SHARED : ALLOCATED, bytes, 1);
            at(flavour_names[w.flavour], "%d bytes", bytes), expect_aligned(w.base), close_window(&w);
        }
    }
}

PART(windows, alignment) { MPI_VERSION >= 4 ? on_a_pair(allocate_each_way) : skip("the promise of alignment came with MPI 4.0"); }
