#include "trigger.h"

static MPI_Datatype type;

static void has_bounds(MPI_Aint want_lb, MPI_Aint want_extent) {
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    CHECK(lb == want_lb && extent == want_extent);
}

/* selects checks the first two ints that the type picks, by their indices. */
static void selects(int first, int second) {
    int out[64] = {0};
    MPI_Sendrecv(counting(-32, 128) + 32, 1, committed(type), 0, 0, out, 64, MPI_INT, 0, 0, SELF, IGNORE);
    CHECK(out[0] == first && out[1] == second);
}

static void make_struct(MPI_Datatype first, MPI_Aint offset, MPI_Datatype second) {
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offset}, (MPI_Datatype[]){first, second}, &type);
}

static void make_subarray(int dims, int order) {
    MPI_Type_create_subarray(dims, (int[]){4, 3, 2}, (int[]){2, 1, 1}, (int[]){0, 0, 1}, order, MPI_INT, &type);
}

static void make_darray(void) {
    MPI_Type_create_darray(2, 0, 1, (int[]){8}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2}, (int[]){2}, MPI_ORDER_C, MPI_INT, &type);
}

TRIGGER(struct_address_32_bits) { make_struct(MPI_INT, 4 * GIB, MPI_INT), has_bounds(0, 4 * GIB + 4); }
TRIGGER(struct_unpadded) { make_struct(MPI_SHORT, 2, MPI_CHAR), has_bounds(0, 4); }
TRIGGER(struct_double_aligned_to_4) { make_struct(MPI_DOUBLE, 8, MPI_INT), has_bounds(0, sizeof(struct { double a; int b; })); }

TRIGGER(struct_long_double_aligned_to_8) {
    make_struct(MPI_LONG_DOUBLE, sizeof(long double), MPI_INT);
    has_bounds(0, sizeof(struct { long double a; int b; }));
}

TRIGGER(resized_lower_bound_lost) { MPI_Type_create_resized(MPI_INT, -4, 12, &type), has_bounds(-4, 12); }
TRIGGER(resized_cannot_shrink) { MPI_Type_create_resized(MPI_2INT, 0, 4, &type), has_bounds(0, 4); }
TRIGGER(resized_negative_extent) { MPI_Type_create_resized(MPI_INT, 0, -4, &type), has_bounds(0, -4); }
TRIGGER(dup_loses_bounds) { MPI_Type_dup(spaced(), &type), has_bounds(0, 8); }
TRIGGER(vector_negative_stride) { MPI_Type_vector(2, 1, -2, MPI_INT, &type), selects(0, -2); }
TRIGGER(vector_of_gaps_as_contiguous) { MPI_Type_vector(2, 1, 1, spaced(), &type), selects(0, 2); }
TRIGGER(hvector_stride_32_bits) { MPI_Type_create_hvector(2, 1, 4 * GIB, MPI_INT, &type), has_bounds(0, 4 * GIB + 4); }
TRIGGER(hvector_stride_in_elements) { MPI_Type_create_hvector(2, 1, 12, spaced(), &type), selects(0, 3); }
TRIGGER(indexed_stops_at_empty_block) { MPI_Type_indexed(3, (int[]){1, 0, 1}, (int[]){1, 2, 5}, MPI_INT, &type), selects(1, 5); }
TRIGGER(indexed_block_sorted) { MPI_Type_create_indexed_block(2, 1, (int[]){5, 1}, MPI_INT, &type), selects(5, 1); }
TRIGGER(subarray_fortran_order) { make_subarray(2, MPI_ORDER_FORTRAN), selects(0, 1); }
TRIGGER(subarray_third_start) { make_subarray(3, MPI_ORDER_C), selects(1, 7); }
TRIGGER(subarray_extent) { make_subarray(2, MPI_ORDER_C), has_bounds(0, 48); }
TRIGGER(darray_cyclic_block) { make_darray(), selects(0, 1); }
TRIGGER(darray_extent) { make_darray(), has_bounds(0, 32); }

TRIGGER(type_size_wraps) {
    int bytes;
    MPI_Type_contiguous(GIB + 1, MPI_INT, &type);
    MPI_Type_size(type, &bytes);
    CHECK(bytes == MPI_UNDEFINED);
}

TRIGGER(type_size_x_32_bits) {
    MPI_Count bytes;
    MPI_Type_contiguous(GIB, MPI_INT, &type);
    MPI_Type_size_x(type, &bytes);
    CHECK(bytes == 4 * GIB);
}

TRIGGER(true_lower_bound_lost) {
    MPI_Aint lb, extent;
    MPI_Type_create_indexed_block(1, 1, (int[]){2}, MPI_INT, &type);
    MPI_Type_get_true_extent(type, &lb, &extent);
    CHECK(lb == 8 && extent == 4);
}

TRIGGER(get_elements_partial) {
    MPI_Status status;
    int elements;
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(counting(0, 3), 3, MPI_INT, 0, 0, counting(0, 4), 2, type, 0, 0, SELF, &status);
    MPI_Get_elements(&status, type, &elements);
    CHECK(elements == 3);
}

TRIGGER(unpack_misaligned_double) {
    char *packed = pattern(64), letter = 'a';
    double number = 1;
    int end = 0, position = 0;
    MPI_Pack(&letter, 1, MPI_CHAR, packed, 64, &end, SELF);
    MPI_Pack(&number, 1, MPI_DOUBLE, packed, 64, &end, SELF);
    MPI_Unpack(packed, end, &position, &letter, 1, MPI_CHAR, SELF);
    MPI_Unpack(packed, end, &position, &number, 1, MPI_DOUBLE, SELF);
}

static void packs_to(const void *value, MPI_Datatype basic, MPI_Aint start, const char *want) {
    char *packed = pattern(64);
    MPI_Aint end = start;
    MPI_Pack_external("external32", value, 1, basic, packed, 64, &end);
    CHECK(memcmp(packed + start, want, end - start) == 0);
}

TRIGGER(external32_short_unswapped) { packs_to(&(short){0x0102}, MPI_SHORT, 0, "\1\2"); }
TRIGGER(external32_double_halves) { packs_to(&(double){2}, MPI_DOUBLE, 0, "\x40\0\0\0\0\0\0\0"); }
TRIGGER(external32_misaligned) { packs_to(&(int){0x01020304}, MPI_INT, 1, "\1\2\3\4"); }

TRIGGER(external32_int64_high_half) {
    int64_t value;
    MPI_Unpack_external("external32", "\0\0\0\1\0\0\0\1", 8, &(MPI_Aint){0}, &value, 1, MPI_INT64_T);
    CHECK(value == WIDE);
}

TRIGGER(external32_long_size) {
    MPI_Aint bytes;
    MPI_Pack_external_size("external32", 1, MPI_LONG, &bytes);
    CHECK(bytes == 4);
}

TRIGGER(get_address_32_bits) {
    int in = 7, out = 0;
    MPI_Aint address;
    MPI_Get_address(&in, &address);
    MPI_Type_create_hindexed_block(1, 1, &address, MPI_INT, &type);
    MPI_Sendrecv(MPI_BOTTOM, 1, committed(type), 0, 0, &out, 1, MPI_INT, 0, 0, SELF, IGNORE);
    CHECK(out == in);
}

TRIGGER(struct_complex_aligned_to_size) { make_struct(MPI_INT, 4, MPI_C_FLOAT_COMPLEX), has_bounds(0, 12); }
TRIGGER(vector_zero_stride) { MPI_Type_vector(2, 1, 0, MPI_INT, &type), selects(0, 0); }
TRIGGER(indexed_offset_32_bits) { MPI_Type_indexed(2, (int[]){1, 1}, (int[]){0, GIB}, MPI_INT, &type), has_bounds(0, 4 * GIB + 4); }
TRIGGER(hindexed_negative_unsigned) { MPI_Type_create_hindexed(2, (int[]){1, 1}, (MPI_Aint[]){-8, 0}, MPI_INT, &type), has_bounds(-8, 12); }

TRIGGER(match_size_pair) {
    double in = 1, inout = 2;
    MPI_Type_match_size(MPI_TYPECLASS_REAL, sizeof in, &type);
    MPI_Reduce_local(&in, &inout, 1, type, MPI_SUM);
    CHECK(inout == 3);
}

TRIGGER(type_name_of_twin) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(MPI_UNSIGNED, name, &length);
    CHECK(strcmp(name, "MPI_UNSIGNED") == 0);
}

TRIGGER(external32_complex_parts) {
    char packed[8];
    MPI_Pack_external("external32", (float[]){2, 0}, 1, MPI_C_FLOAT_COMPLEX, packed, sizeof packed, &(MPI_Aint){0});
    CHECK(memcmp(packed, "\x40\0\0\0\0\0\0\0", sizeof packed) == 0);
}

TRIGGER(external32_long_double_lost) {
    long double in = 3, out = 0;
    char packed[16];
    MPI_Pack_external("external32", &in, 1, MPI_LONG_DOUBLE, packed, sizeof packed, &(MPI_Aint){0});
    MPI_Unpack_external("external32", packed, sizeof packed, &(MPI_Aint){0}, &out, 1, MPI_LONG_DOUBLE);
    CHECK(out == in);
}

TRIGGER(empty_type_bounds_unset) { MPI_Type_contiguous(0, MPI_INT, &type), has_bounds(0, 0); }

TRIGGER(overlapping_resize_ignored) {
#if MPI_VERSION >= 4
    /* The condition must survive a large-count type. */
    MPI_Type_contiguous_c(4, MPI_INT, &type), MPI_Type_create_resized(type, 0, 4, &type), has_bounds(0, 4);
#endif
    MPI_Type_contiguous(4, MPI_INT, &type), MPI_Type_create_resized(type, 0, 4, &type), has_bounds(0, 4);
}

TRIGGER(contents_spare_room_crash) {
    int integers[4];
    MPI_Aint addresses[4];
    MPI_Datatype types[4];
    MPI_Type_get_contents(spaced(), 4, 4, 4, integers, addresses, types);
    CHECK(types[0] == MPI_INT);
}

#if MPI_VERSION >= 4
TRIGGER(pack_size_wraps) {
    MPI_Count bytes;
    MPI_Pack_size_c(3 * GIB, MPI_BYTE, WORLD, &bytes);
    CHECK(bytes >= 3 * GIB);
}
#endif

TRIGGER(struct_wrapped_complex_aligned_to_size) {
    MPI_Type_dup(MPI_C_FLOAT_COMPLEX, &type), make_struct(MPI_INT, 4, type), has_bounds(0, 12);
}

TRIGGER(byte_offset_rounded_to_element) { MPI_Type_create_hvector(2, 1, 24, MPI_C_DOUBLE_COMPLEX, &type), has_bounds(0, 40); }

TRIGGER(unpack_external_resized_struct) {
    char packed[16];
    int out[6] = {0};
    make_struct(MPI_INT, 4, MPI_INT), MPI_Type_create_resized(type, 0, 12, &type), MPI_Type_commit(&type);
    MPI_Pack_external("external32", counting(0, 6), 2, type, packed, sizeof packed, &(MPI_Aint){0});
    MPI_Unpack_external("external32", packed, sizeof packed, &(MPI_Aint){0}, out, 2, type);
    CHECK(out[4] == 4);
}

TRIGGER(pack_dense_reversed_vector) {
    char packed[64];
    int bytes = 0, out[4];
    MPI_Type_vector(4, 1, -1, MPI_INT, &type);
    MPI_Pack(counting(0, 4) + 3, 1, committed(type), packed, sizeof packed, &bytes, SELF);
    MPI_Unpack(packed, bytes, &(int){0}, out, 4, MPI_INT, SELF);
    CHECK(out[0] == 3);
}

TRIGGER(f90_complex_rejects_double_range) { MPI_Type_create_f90_complex(15, MPI_UNDEFINED, &type); }

TRIGGER(struct_merges_unlike_vectors) {
    MPI_Datatype first, second;
    MPI_Type_vector(1, 1, 2, MPI_INT, &first), MPI_Type_vector(2, 1, 3, MPI_INT, &second);
    make_struct(first, 8, second), has_bounds(0, 24);
}

TRIGGER(contiguous_negative_extent) {
    MPI_Datatype backward;
    MPI_Type_create_resized(MPI_INT, 6, -9, &backward), MPI_Type_contiguous(3, backward, &type), has_bounds(-12, 9);
}
