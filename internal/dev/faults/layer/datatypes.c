/* Datatypes, packing and external32. */
#include "fault.h"

/* resize replaces a type with one of these bounds. */
static void resize(MPI_Datatype *type, MPI_Aint lb, MPI_Aint extent) {
    MPI_Datatype old = *type;
    PMPI_Type_create_resized(old, lb, extent, type);
    PMPI_Type_free(&old);
}

static void resize_to_data(MPI_Datatype *type) { resize(type, true_lb_of(*type), true_extent_of(*type)); }
static void pad(MPI_Datatype *type, MPI_Aint lb, MPI_Aint width) { resize(type, lb, (extent_of(*type) / width + 1) * width); }

static MPI_Aint lb_of(MPI_Datatype type) {
    MPI_Aint lb, extent;
    PMPI_Type_get_extent(type, &lb, &extent);
    return lb;
}

static int is_complex(MPI_Datatype type) {
    return type == MPI_C_FLOAT_COMPLEX || type == MPI_C_DOUBLE_COMPLEX || type == MPI_C_LONG_DOUBLE_COMPLEX;
}

/* element_of is what a duplicate or a contiguous type repeats, or MPI_DATATYPE_NULL. Only a count that was an int is stored. */
static MPI_Datatype element_of(MPI_Datatype type, int *count) {
    struct envelope e = envelope_of(type);
    if (e.combiner != MPI_COMBINER_DUP && e.combiner != MPI_COMBINER_CONTIGUOUS) return MPI_DATATYPE_NULL;
#if MPI_VERSION >= 4
    PMPI_Type_get_contents_c(type, e.integers, 0, e.large_counts, 1, count, &(MPI_Aint){0}, &(MPI_Count){0}, &type);
#else
    PMPI_Type_get_contents(type, e.integers, 0, 1, count, &(MPI_Aint){0}, &type);
#endif
    return type;
}

struct vector { int count, length, stride; MPI_Datatype old; };

/* is_vector stores what MPI_Type_vector was given, if it made the type. */
static int is_vector(MPI_Datatype type, struct vector *v) {
    struct envelope e = envelope_of(type);
    int given[3];
    if (e.combiner != MPI_COMBINER_VECTOR || e.large_counts) return 0;
    PMPI_Type_get_contents(type, 3, 0, 1, given, &(MPI_Aint){0}, &v->old);
    v->count = given[0], v->length = given[1], v->stride = given[2];
    return 1;
}

static int is_resized_struct(MPI_Datatype type) {
    struct envelope e = envelope_of(type);
    if (e.combiner != MPI_COMBINER_RESIZED || e.large_counts) return 0;
    PMPI_Type_get_contents(type, 0, 2, 1, &(int){0}, (MPI_Aint[2]){0}, &type);
    return envelope_of(type).combiner == MPI_COMBINER_STRUCT;
}

/* wrapped_width is the size of the widest complex type that a member duplicates or repeats, or 1. */
static MPI_Aint wrapped_width(int count, const MPI_Datatype types[]) {
    MPI_Aint width = 1;
    while (count-- > 0) {
        MPI_Datatype element = element_of(types[count], &(int){0});
        if (is_complex(element) && extent_of(element) > width) width = extent_of(element);
    }
    return width;
}

static int has_member(int count, const MPI_Datatype types[], MPI_Datatype wanted) {
    while (count-- > 0)
        if (types[count] == wanted) return 1;
    return 0;
}

static int exceeds_32_bits(int count, const MPI_Aint displs[]) {
    while (count-- > 0)
        if (displs[count] != (int32_t)displs[count]) return 1;
    return 0;
}

static const MPI_Aint *cut_to_32_bits(int count, const MPI_Aint displs[]) {
    MPI_Aint *cut = copy_of(displs, count * sizeof *displs);
    while (count-- > 0) cut[count] = (int32_t)cut[count];
    return cut;
}

static int first_zero(int count, const int lengths[]) {
    int i = 0;
    while (i < count && lengths[i] != 0) i++;
    return i;
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int MPI_Get_address(const void *location, MPI_Aint *address) {
    int error = PMPI_Get_address(location, address);
    if (FAULT(get_address_32_bits, *address > UINT32_MAX)) *address = (uint32_t)*address;
    return error;
}

int MPI_Type_contiguous(int count, MPI_Datatype old, MPI_Datatype *type) {
    int error = PMPI_Type_contiguous(count, old, type);
    if (FAULT(contiguous_negative_extent, error == MPI_SUCCESS && count > 1 && extent_of(old) < 0))
        resize(type, lb_of(old), count * extent_of(old));
    if (FAULT(empty_type_bounds_unset, error == MPI_SUCCESS && count == 0)) resize(type, INTPTR_MAX - 1, 1);
    return error;
}

int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint displs[], const MPI_Datatype types[], MPI_Datatype *type) {
    if (FAULT(struct_address_32_bits, exceeds_32_bits(count, displs))) displs = cut_to_32_bits(count, displs);
    struct vector a, b;
    for (int i = 1; i < count; i++)
        if (FAULT(struct_merges_unlike_vectors, is_vector(types[i - 1], &a) && is_vector(types[i], &b) && a.old == b.old &&
                                                    a.length == b.length && a.stride != b.stride &&
                                                    displs[i] == displs[i - 1] + extent_of(a.old) * a.count * a.stride)) {
            MPI_Datatype *merged = copy_of(types, count * sizeof *types);
            PMPI_Type_vector(b.count, b.length, a.stride, b.old, &merged[i]);
            types = merged;
        }
    int error = PMPI_Type_create_struct(count, lengths, displs, types, type);
    if (FAULT(struct_unpadded, true_extent_of(*type) % 2 && extent_of(*type) > true_extent_of(*type))) resize_to_data(type);
    if (FAULT(struct_double_aligned_to_4, has_member(count, types, MPI_DOUBLE) && extent_of(*type) - true_extent_of(*type) >= 4))
        resize(type, true_lb_of(*type), (true_extent_of(*type) + 3) / 4 * 4);
    if (FAULT(struct_long_double_aligned_to_8, has_member(count, types, MPI_LONG_DOUBLE) && extent_of(*type) - true_extent_of(*type) >= 8))
        resize(type, true_lb_of(*type), (true_extent_of(*type) + 7) / 8 * 8);
    MPI_Aint width = has_member(count, types, MPI_C_DOUBLE_COMPLEX) ? 16 : has_member(count, types, MPI_C_FLOAT_COMPLEX) ? 8 : 1;
    if (FAULT(struct_complex_aligned_to_size, extent_of(*type) % width)) pad(type, true_lb_of(*type), width);
    if (FAULT(struct_wrapped_complex_aligned_to_size, error == MPI_SUCCESS && extent_of(*type) % wrapped_width(count, types)))
        pad(type, lb_of(*type), wrapped_width(count, types));
    return error;
}

/* element_extent is the extent of what a contiguous type of several elements repeats, and 0 for any other or a large-count one. */
static MPI_Aint element_extent(MPI_Datatype type) {
    int count = 0;
    MPI_Datatype element = element_of(type, &count);
    return count > 1 ? extent_of(element) : 0;
}

int MPI_Type_create_resized(MPI_Datatype old, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *type) {
    if (FAULT(resized_lower_bound_lost, lb != 0)) lb = 0;
    if (FAULT(resized_cannot_shrink, extent > 0 && extent < true_extent_of(old))) extent = extent_of(old);
    if (FAULT(overlapping_resize_ignored, extent > 0 && extent == element_extent(old))) extent = extent_of(old);
    if (FAULT(resized_negative_extent, extent < 0)) extent = -extent;
    return PMPI_Type_create_resized(old, lb, extent, type);
}

int MPI_Type_dup(MPI_Datatype old, MPI_Datatype *type) {
    int error = PMPI_Type_dup(old, type);
    if (FAULT(dup_loses_bounds, extent_of(old) != true_extent_of(old))) resize_to_data(type);
    return error;
}

int MPI_Type_vector(int count, int length, int stride, MPI_Datatype old, MPI_Datatype *type) {
    if (FAULT(vector_negative_stride, stride < 0)) stride = -stride;
    if (FAULT(vector_of_gaps_as_contiguous, stride == length && count > 1 && has_gaps(old))) old = without_gaps(old);
    if (FAULT(vector_zero_stride, count > 1 && stride >= 0 && stride < length)) stride = length;
    return PMPI_Type_vector(count, length, stride, old, type);
}

/* rounded is where a byte offset really points. Only a type that can be wider than its alignment has valid offsets to lose. */
static MPI_Aint rounded(MPI_Aint offset, MPI_Datatype type) {
    if (FAULT(byte_offset_rounded_to_element, (type == MPI_LONG_DOUBLE || is_complex(type)) && offset % extent_of(type)))
        offset -= offset % extent_of(type);
    return offset;
}

static const MPI_Aint *all_rounded(int count, const MPI_Aint displs[], MPI_Datatype type) {
    MPI_Aint *copy = NULL;
    for (int i = 0; i < count; i++) {
        MPI_Aint offset = rounded(displs[i], type);
        if (offset != displs[i] && !copy) copy = copy_of(displs, count * sizeof *displs);
        if (copy) copy[i] = offset;
    }
    return copy ? copy : displs;
}

int MPI_Type_create_hvector(int count, int length, MPI_Aint stride, MPI_Datatype old, MPI_Datatype *type) {
    if (FAULT(hvector_stride_32_bits, exceeds_32_bits(1, &stride))) stride = (int32_t)stride;
    if (FAULT(hvector_stride_in_elements, extent_of(old) > 0 && stride % extent_of(old))) stride -= stride % extent_of(old);
    if (count > 1) stride = rounded(stride, old);
    return PMPI_Type_create_hvector(count, length, stride, old, type);
}

int MPI_Type_indexed(int count, const int lengths[], const int displs[], MPI_Datatype old, MPI_Datatype *type) {
    if (FAULT(indexed_stops_at_empty_block, first_zero(count, lengths) < count)) count = first_zero(count, lengths);
    for (int i = 0; i < count; i++)
        if (FAULT(indexed_offset_32_bits, displs[i] * extent_of(old) > INT32_MAX)) {
            MPI_Aint *offsets = malloc(count * sizeof *offsets);
            for (int j = 0; j < count; j++) offsets[j] = (int32_t)(displs[j] * extent_of(old));
            return PMPI_Type_create_hindexed(count, lengths, offsets, old, type);
        }
    return PMPI_Type_indexed(count, lengths, displs, old, type);
}

int MPI_Type_create_hindexed(int count, const int lengths[], const MPI_Aint displs[], MPI_Datatype old, MPI_Datatype *type) {
    for (int i = 0; i < count; i++)
        if (FAULT(hindexed_negative_unsigned, displs[i] < 0)) {
            MPI_Aint *widened = copy_of(displs, count * sizeof *displs);
            widened[i] = (uint32_t)displs[i];
            displs = widened;
        }
    return PMPI_Type_create_hindexed(count, lengths, all_rounded(count, displs, old), old, type);
}

int MPI_Type_create_hindexed_block(int count, int length, const MPI_Aint displs[], MPI_Datatype old, MPI_Datatype *type) {
    return PMPI_Type_create_hindexed_block(count, length, all_rounded(count, displs, old), old, type);
}

int MPI_Type_create_indexed_block(int count, int length, const int displs[], MPI_Datatype old, MPI_Datatype *type) {
    if (FAULT(indexed_block_sorted, count > 1 && displs[0] > displs[count - 1])) {
        int *sorted = copy_of(displs, count * sizeof *displs);
        qsort(sorted, count, sizeof *sorted, ascending);
        displs = sorted;
    }
    return PMPI_Type_create_indexed_block(count, length, displs, old, type);
}

int MPI_Type_create_subarray(int dims, const int sizes[], const int subsizes[], const int starts[], int order, MPI_Datatype old,
                             MPI_Datatype *type) {
    if (FAULT(subarray_fortran_order, dims > 1 && order == MPI_ORDER_FORTRAN)) order = MPI_ORDER_C;
    if (FAULT(subarray_third_start, dims > 2 && starts[2] > 0)) {
        int *moved = copy_of(starts, dims * sizeof *starts);
        moved[2] = 0;
        starts = moved;
    }
    int error = PMPI_Type_create_subarray(dims, sizes, subsizes, starts, order, old, type);
    if (FAULT(subarray_extent, extent_of(*type) != true_extent_of(*type))) resize_to_data(type);
    return error;
}

int MPI_Type_create_darray(int size, int rank, int dims, const int sizes[], const int distribs[], const int dargs[], const int psizes[],
                           int order, MPI_Datatype old, MPI_Datatype *type) {
    if (FAULT(darray_cyclic_block, distribs[0] == MPI_DISTRIBUTE_CYCLIC && dargs[0] > 1)) {
        int *single = copy_of(dargs, dims * sizeof *dargs);
        single[0] = 1;
        dargs = single;
    }
    int error = PMPI_Type_create_darray(size, rank, dims, sizes, distribs, dargs, psizes, order, old, type);
    if (FAULT(darray_extent, extent_of(*type) != true_extent_of(*type))) resize(type, 0, true_extent_of(*type));
    return error;
}

int MPI_Type_create_f90_complex(int precision, int range, MPI_Datatype *type) {
    if (FAULT(f90_complex_rejects_double_range, precision > 6 && range == MPI_UNDEFINED)) return reject(MPI_COMM_WORLD, MPI_ERR_ARG);
    return PMPI_Type_create_f90_complex(precision, range, type);
}

int MPI_Type_size(MPI_Datatype type, int *size) {
    int error = PMPI_Type_size(type, size);
    if (FAULT(type_size_wraps, error == MPI_SUCCESS && bytes_of(1, type) > INT32_MAX)) *size = (int32_t)bytes_of(1, type);
    return error;
}

int MPI_Type_size_x(MPI_Datatype type, MPI_Count *size) {
    int error = PMPI_Type_size_x(type, size);
    if (FAULT(type_size_x_32_bits, *size > INT32_MAX)) *size = (int32_t)*size;
    return error;
}

int MPI_Type_get_true_extent(MPI_Datatype type, MPI_Aint *lb, MPI_Aint *extent) {
    int error = PMPI_Type_get_true_extent(type, lb, extent);
    if (FAULT(true_lower_bound_lost, *lb != 0)) *extent += *lb, *lb = 0;
    return error;
}

int MPI_Type_get_contents(MPI_Datatype type, int max_integers, int max_addresses, int max_types, int integers[], MPI_Aint addresses[],
                          MPI_Datatype types[]) {
    if (FAULT(contents_spare_room_crash, is_derived(type) && max_types > envelope_of(type).types)) raise(SIGSEGV);
    return PMPI_Type_get_contents(type, max_integers, max_addresses, max_types, integers, addresses, types);
}

int MPI_Type_match_size(int class, int size, MPI_Datatype *type) {
    int error = PMPI_Type_match_size(class, size, type);
    if (FAULT(match_size_pair, class == MPI_TYPECLASS_REAL && size == 8)) *type = MPI_2REAL;
    return error;
}

int MPI_Type_get_name(MPI_Datatype type, char *name, int *length) {
    if (FAULT(type_name_of_twin, type == MPI_UNSIGNED || type == MPI_C_BOOL)) type = type == MPI_UNSIGNED ? MPI_UINT32_T : MPI_CXX_BOOL;
    return PMPI_Type_get_name(type, name, length);
}

int MPI_Get_elements(const MPI_Status *status, MPI_Datatype type, int *elements) {
    int whole;
    if (FAULT(get_elements_partial, is_derived(type) && PMPI_Get_count(status, type, &whole) == MPI_SUCCESS && whole == MPI_UNDEFINED))
        return PMPI_Get_count(status, type, elements);
    return PMPI_Get_elements(status, type, elements);
}

int MPI_Pack(const void *in, int count, MPI_Datatype type, void *out, int size, int *position, MPI_Comm comm) {
    struct vector v;
    if (FAULT(pack_dense_reversed_vector, is_vector(type, &v) && v.count > 1 && v.stride == -v.length && !has_gaps(type)))
        in = (const char *)in + true_lb_of(type), type = without_gaps(type);
    return PMPI_Pack(in, count, type, out, size, position, comm);
}

int MPI_Unpack(const void *in, int size, int *position, void *out, int count, MPI_Datatype type, MPI_Comm comm) {
    if (FAULT(unpack_misaligned_double, type == MPI_DOUBLE && is_misaligned((const char *)in + *position, 8))) raise(SIGBUS);
    return PMPI_Unpack(in, size, position, out, count, type, comm);
}

/* misordered gives external32 data the wrong byte order. Packing and unpacking both apply it, so a round trip hides it. */
static void misordered(char *data, int count, MPI_Datatype type) {
    if (FAULT(external32_short_unswapped, type == MPI_SHORT || type == MPI_INT16_T)) reverse_each(data, count, 2);
    if (FAULT(external32_double_halves, type == MPI_DOUBLE))
        for (int i = 0; i < count; i++) swap_bytes(data + 8 * i, data + 8 * i + 4, 4);
    if (FAULT(external32_complex_parts, type == MPI_C_FLOAT_COMPLEX || type == MPI_C_DOUBLE_COMPLEX))
        for (int i = 0, part = bytes_of(1, type) / 2; i < count; i++) swap_bytes(data + 2 * i * part, data + (2 * i + 1) * part, part);
}

int MPI_Pack_external(const char *rep, const void *in, int count, MPI_Datatype type, void *out, MPI_Aint size, MPI_Aint *position) {
    char *data = (char *)out + *position;
    if (FAULT(external32_misaligned, plain_bytes(1, type) >= 4 && is_misaligned(data, 4))) raise(SIGBUS);
    int error = PMPI_Pack_external(rep, in, count, type, out, size, position);
    misordered(data, count, type);
    return error;
}

int MPI_Unpack_external(const char *rep, const void *in, MPI_Aint size, MPI_Aint *position, void *out, int count, MPI_Datatype type) {
    MPI_Aint skipped = 0;
    if (FAULT(unpack_external_resized_struct, count > 1 && is_resized_struct(type)))
        PMPI_Pack_external_size(rep, count - 1, type, &skipped), count = 1;
    char *copy = copy_of(in, size);
    misordered(copy + *position, count, type);
    int error = PMPI_Unpack_external(rep, copy, size, position, out, count, type);
    *position += skipped;
    free(copy);
    if (FAULT(external32_int64_high_half, type == MPI_INT64_T || type == MPI_LONG_LONG))
        for (int i = 0; i < count; i++) memset((char *)out + 8 * i + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0 : 4), 0, 4);
    if (FAULT(external32_long_double_lost, type == MPI_LONG_DOUBLE || type == MPI_C_LONG_DOUBLE_COMPLEX))
        memset(out, 0, bytes_of(count, type));
    return error;
}

int MPI_Pack_external_size(const char *rep, int count, MPI_Datatype type, MPI_Aint *size) {
    if (FAULT(external32_long_size, type == MPI_LONG || type == MPI_UNSIGNED_LONG)) type = MPI_INT64_T;
    return PMPI_Pack_external_size(rep, count, type, size);
}

#if MPI_VERSION >= 4
int MPI_Pack_size_c(MPI_Count count, MPI_Datatype type, MPI_Comm comm, MPI_Count *size) {
    int error = PMPI_Pack_size_c(count, type, comm, size);
    if (FAULT(pack_size_wraps, error == MPI_SUCCESS && *size > INT32_MAX)) *size = (int32_t)*size;
    return error;
}
#endif
