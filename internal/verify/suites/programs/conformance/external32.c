/* The portable representation: big-endian, of sizes that the standard fixes, and IEEE throughout. */
#include "conformance.h"

int external_size(const struct type *type)
{
    int is_long = type->handle == MPI_LONG || type->handle == MPI_UNSIGNED_LONG;
    if (type->handle == MPI_LONG_DOUBLE)
        return 16;
    if (type->handle == MPI_C_LONG_DOUBLE_COMPLEX)
        return 32;
    if (type->handle == MPI_AINT || type->handle == MPI_OFFSET || type->handle == MPI_COUNT)
        return 8;
    return is_long ? 4 : type->size;
}

static void put_big_endian(unsigned char *to, int size, uint64_t value)
{
    for (int i = size - 1; i >= 0; i--, value >>= 8)
        to[i] = (unsigned char)value;
}

/* Makes the number (1 + fraction / 2^23) * 2^5, negative if odd, here and in the IEEE format of that size. */
static void make_real(unsigned char *native, int native_size, unsigned char *external, int size, uint32_t fraction)
{
    int exponent_bits = size == 4 ? 8 : size == 8 ? 11 : 15;
    uint64_t top = (uint64_t)(fraction & 1) << 63 | (uint64_t)((1 << (exponent_bits - 1)) + 4) << (63 - exponent_bits) |
                   (uint64_t)fraction << (40 - exponent_bits);
    store_real(native, native_size, (fraction & 1 ? -32 : 32) * (1 + fraction / 0x1p23L));
    memset(external, 0, size);
    put_big_endian(external, size < 8 ? size : 8, size < 8 ? top >> 32 : top);
}

void make_element(const struct type *type, unsigned char *native, unsigned char *external, int size, int i)
{
    int parts = type->kind == COMPLEX ? 2 : 1, narrower = size < type->size ? size : type->size;
    uint64_t bits = type->kind == LOGICAL ? i % 2u : (random_of(i) & ~((uint64_t)1 << 63)) | (uint64_t)(i % 2) << 63;
    unsigned char fitted[8];
    if (type->kind == REAL || type->kind == COMPLEX) {
        for (int part = 0; part < parts; part++)
            make_real(native + part * type->size / 2, type->size / parts, external + part * size / 2, size / parts, random_of(2 * i + part) % (1 << 23));
        return;
    }
    store_integer(fitted, narrower, type->kind == LOGICAL ? bits : bits >> (64 - 8 * narrower));
    bits = load_integer(fitted, narrower, type->kind == SIGNED);
    store_integer(native, type->size, bits);
    put_big_endian(external, size, bits);
}

void expect_elements(const struct type *type, const unsigned char *got, const unsigned char *want, int count)
{
    for (int offset = 0, width = type->kind == COMPLEX ? type->size / 2 : type->size; offset < count * type->size; offset += width)
        if (type->kind != REAL && type->kind != COMPLEX)
            expect_bytes("an element", got + offset, want + offset, width);
        else if (load_real(got + offset, width) != load_real(want + offset, width))
            wrong("a number is %La, and should be %La", load_real(got + offset, width), load_real(want + offset, width));
}

/* The packed data may lie at any offset, as external32 has no padding. */
static void convert(const struct type *type, int stride, int offset)
{
    enum { N = 5, ROOM = 2 * N * MAX_EXTENT };
    int size = external_size(type);
    unsigned char *native = new_buffer(ROOM, 0), *back = new_buffer(ROOM, 0), *want = new_buffer(ROOM, offset), *packed = new_buffer(ROOM, offset);
    MPI_Datatype all;
    MPI_Aint position = 0, said = 0;
    MPI_Type_vector(N, 1, stride, type->handle, &all);
    MPI_Type_commit(&all);
    MPI_Datatype used = stride == 1 ? type->handle : all;
    int count = stride == 1 ? N : 1;
    for (int i = 0; i < N; i++)
        make_element(type, native + i * stride * type->size, want + i * size, size, i);
    with(type->name, NULL);
    at("MPI_Pack_external_size", "%d elements, %d apart", N, stride);
    MPI_Pack_external_size("external32", count, used, &said);
    expect("the size", said, N * size);
    at("MPI_Pack_external", "%d elements, %d apart", N, stride);
    MPI_Pack_external("external32", native, count, used, packed, ROOM, &position);
    expect("the position", position, N * size);
    expect_bytes("what was packed", packed, want, ROOM);
    at("MPI_Unpack_external", "%d elements, %d apart", N, stride);
    position = 0;
    MPI_Unpack_external("external32", want, ROOM, &position, back, count, used);
    expect("the position", position, N * size);
    expect_elements(type, back, native, N * stride);
    MPI_Type_free(&all);
    free_buffer(native), free_buffer(back), free_buffer(want), free_buffer(packed);
}

int is_long_double(const struct type *type) { return type->handle == MPI_LONG_DOUBLE || type->handle == MPI_C_LONG_DOUBLE_COMPLEX; }

static void convert_those(int long_doubles)
{
    for (const struct type *type = reducible_types(); me == 0 && type->name; type++)
        if (!type->index_size && strcmp(type->name, "MPI_CXX_LONG_DOUBLE_COMPLEX") && is_long_double(type) == long_doubles)
            convert(type, 1, 0), convert(type, 1, 3), convert(type, 2, 1);
}

PART(typemaps, external32) { convert_those(0); }

/* Apart, as a library that cannot convert these may abort. */
PART(typemaps, external32_long_double) { convert_those(1); }

/* Whatever a library makes of a long double there, it must read that back. */
PART(typemaps, external32_round_trip)
{
    for (const struct type *type = reducible_types(); me == 0 && type->name; type++) {
        __attribute__((aligned(16))) unsigned char native[MAX_EXTENT], packed[MAX_EXTENT], back[MAX_EXTENT] = {0};
        MPI_Aint written = 0, read = 0;
        if (!is_long_double(type))
            continue;
        with(type->name, NULL);
        at("MPI_Unpack_external", "of what MPI_Pack_external gave");
        make_element(type, native, packed, external_size(type), 1);
        MPI_Pack_external("external32", native, 1, type->handle, packed, sizeof packed, &written);
        MPI_Unpack_external("external32", packed, written, &read, back, 1, type->handle);
        expect_elements(type, back, native, 1);
    }
}
