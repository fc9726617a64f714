/* The predefined types, as this compiler lays them out. */
#include "conformance.h"

#define SCALAR(mpi, type_kind, c_type, in_c)                                                                           \
    {.name = #mpi, .handle = mpi, .kind = type_kind, .size = sizeof(c_type), .of_c = in_c, .extent = sizeof(c_type)}
#define INTEGER(mpi, c_type) {#mpi, mpi, (c_type)-1 > 0 ? UNSIGNED : SIGNED, sizeof(c_type), 1, .extent = sizeof(c_type)}
#define PAIR_OF(value_type, index_type) struct { value_type value; index_type index; }
#define PAIR(mpi, value_kind, value_type, kind_of_index, index_type)                                                   \
    {#mpi, mpi, value_kind, sizeof(value_type), 0, offsetof(PAIR_OF(value_type, index_type), index), kind_of_index,    \
     sizeof(index_type), sizeof(PAIR_OF(value_type, index_type))}

/* Another language's type is left out if this build lacks it, or if its size is not the usual one. */
static int has_usual_size(const struct type *type)
{
    int size = 0;
    if (type->handle == MPI_DATATYPE_NULL)
        return 0;
    return_errors();
    int code = MPI_Type_size(type->handle, &size);
    report_errors();
    return code == MPI_SUCCESS && size == type->size + type->index_size;
}

static int is_reduced(const struct type *type)
{
    long double in[2] = {0, 0}, out[2] = {0, 0};
    return_errors();
    int code = MPI_Reduce_local(in, out, 1, type->handle, type->index_size ? MPI_MAXLOC : type->kind == LOGICAL ? MPI_LOR : MPI_SUM);
    report_errors();
    return code == MPI_SUCCESS;
}

/* A build without a language may keep its handles and refuse them. One that reduces any of them must reduce all. */
static int add_language(struct type *to, const struct type *types, int count)
{
    int added = 0, is_built = 0;
    for (int i = 0; i < count && !is_built; i++)
        is_built = has_usual_size(&types[i]) && is_reduced(&types[i]);
    for (int i = 0; i < count && is_built; i++)
        if (has_usual_size(&types[i]))
            to[added++] = types[i];
    return added;
}

const struct type *reducible_types(void)
{
    static struct type all[80];
    const struct type of_c[] = {
        INTEGER(MPI_SIGNED_CHAR, signed char), INTEGER(MPI_UNSIGNED_CHAR, unsigned char),
        INTEGER(MPI_SHORT, short), INTEGER(MPI_UNSIGNED_SHORT, unsigned short),
        INTEGER(MPI_INT, int), INTEGER(MPI_UNSIGNED, unsigned),
        INTEGER(MPI_LONG, long), INTEGER(MPI_UNSIGNED_LONG, unsigned long),
        INTEGER(MPI_LONG_LONG, long long), INTEGER(MPI_UNSIGNED_LONG_LONG, unsigned long long),
        INTEGER(MPI_INT8_T, int8_t), INTEGER(MPI_UINT8_T, uint8_t),
        INTEGER(MPI_INT16_T, int16_t), INTEGER(MPI_UINT16_T, uint16_t),
        INTEGER(MPI_INT32_T, int32_t), INTEGER(MPI_UINT32_T, uint32_t),
        INTEGER(MPI_INT64_T, int64_t), INTEGER(MPI_UINT64_T, uint64_t),
        SCALAR(MPI_AINT, SIGNED, MPI_Aint, 0), SCALAR(MPI_OFFSET, SIGNED, MPI_Offset, 0), SCALAR(MPI_COUNT, SIGNED, MPI_Count, 0),
        SCALAR(MPI_FLOAT, REAL, float, 1), SCALAR(MPI_DOUBLE, REAL, double, 1), SCALAR(MPI_LONG_DOUBLE, REAL, long double, 1),
        SCALAR(MPI_C_FLOAT_COMPLEX, COMPLEX, float[2], 1), SCALAR(MPI_C_DOUBLE_COMPLEX, COMPLEX, double[2], 1),
        SCALAR(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX, long double[2], 1),
        SCALAR(MPI_C_BOOL, LOGICAL, _Bool, 1), SCALAR(MPI_BYTE, BYTE, char, 1),
        PAIR(MPI_SHORT_INT, SIGNED, short, SIGNED, int), PAIR(MPI_2INT, SIGNED, int, SIGNED, int),
        PAIR(MPI_LONG_INT, SIGNED, long, SIGNED, int), PAIR(MPI_FLOAT_INT, REAL, float, SIGNED, int),
        PAIR(MPI_DOUBLE_INT, REAL, double, SIGNED, int), PAIR(MPI_LONG_DOUBLE_INT, REAL, long double, SIGNED, int),
    };
    const struct type of_cxx[] = {
        SCALAR(MPI_CXX_BOOL, LOGICAL, _Bool, 0), SCALAR(MPI_CXX_FLOAT_COMPLEX, COMPLEX, float[2], 0),
        SCALAR(MPI_CXX_DOUBLE_COMPLEX, COMPLEX, double[2], 0), SCALAR(MPI_CXX_LONG_DOUBLE_COMPLEX, COMPLEX, long double[2], 0),
    };
    /* MPI_LOGICAL is not among them, as only its compiler knows what true is. */
    const struct type of_fortran[] = {
        SCALAR(MPI_INTEGER, SIGNED, int, 0), SCALAR(MPI_REAL, REAL, float, 0), SCALAR(MPI_DOUBLE_PRECISION, REAL, double, 0),
        SCALAR(MPI_COMPLEX, COMPLEX, float[2], 0),
        PAIR(MPI_2INTEGER, SIGNED, int, SIGNED, int), PAIR(MPI_2REAL, REAL, float, REAL, float),
        PAIR(MPI_2DOUBLE_PRECISION, REAL, double, REAL, double),
    };
    /* The standard leaves each of these to the MPI. */
    const struct type optional[] = {
        SCALAR(MPI_DOUBLE_COMPLEX, COMPLEX, double[2], 0),
#if defined MPI_INTEGER1 && defined MPI_INTEGER2 && defined MPI_INTEGER8
        SCALAR(MPI_INTEGER1, SIGNED, int8_t, 0), SCALAR(MPI_INTEGER2, SIGNED, int16_t, 0), SCALAR(MPI_INTEGER8, SIGNED, int64_t, 0),
#endif
#if defined MPI_INTEGER4 && defined MPI_REAL4 && defined MPI_REAL8 && defined MPI_COMPLEX8 && defined MPI_COMPLEX16
        SCALAR(MPI_INTEGER4, SIGNED, int32_t, 0), SCALAR(MPI_REAL4, REAL, float, 0), SCALAR(MPI_REAL8, REAL, double, 0),
        SCALAR(MPI_COMPLEX8, COMPLEX, float[2], 0), SCALAR(MPI_COMPLEX16, COMPLEX, double[2], 0),
#endif
    };
    if (!all[0].name) {
        int count = COUNT(of_c);
        memcpy(all, of_c, sizeof of_c);
        count += add_language(all + count, of_cxx, COUNT(of_cxx));
        count += add_language(all + count, of_fortran, COUNT(of_fortran));
        for (int i = 0; i < COUNT(optional); i++)
            count += add_language(all + count, &optional[i], 1);
    }
    return all;
}

const struct type *type_named(const char *name)
{
    const struct type *type = reducible_types();
    while (strcmp(type->name, name))
        type++;
    return type;
}

union scalar {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f;
    double d;
    long double l;
};

uint64_t load_integer(const void *from, int size, int is_signed)
{
    union scalar s;
    memcpy(&s, from, size);
    uint64_t value = size == 1 ? s.u8 : size == 2 ? s.u16 : size == 4 ? s.u32 : s.u64, sign = (uint64_t)1 << (8 * size - 1);
    return is_signed ? (value ^ sign) - sign : value;
}

void store_integer(void *to, int size, uint64_t value)
{
    union scalar s;
    if (size == 1)
        s.u8 = value;
    else if (size == 2)
        s.u16 = value;
    else if (size == 4)
        s.u32 = value;
    else
        s.u64 = value;
    memcpy(to, &s, size);
}

long double load_real(const void *from, int size)
{
    union scalar s;
    memcpy(&s, from, size);
    return size == sizeof(float) ? s.f : size == sizeof(double) ? s.d : s.l;
}

void store_real(void *to, int size, long double value)
{
    union scalar s;
    memset(&s, 0, sizeof s);
    if (size == sizeof(float))
        s.f = value;
    else if (size == sizeof(double))
        s.d = value;
    else
        s.l = value;
    memcpy(to, &s, size);
    if (LDBL_MANT_DIG == 64 && size > 10) /* An x87 number's padding. */
        memset((char *)to + 10, 0, size - 10);
}
