/* The ends of each real type's range, and the types of other languages whose values C cannot name. */
#include "conformance.h"

#include <math.h>

/* Past the widest vector, so that each pair of terms is in one and in the rest. */
enum { EXTREMES = 71 };

static int is_same_real(long double a, long double b) { return a != a ? b != b : a == b && !signbit(a) == !signbit(b); }

static void reduce_pair_of_terms(const struct type *type, const struct op *op, const void *terms[2], void *in, int way)
{
    size_t bytes = EXTREMES * type->extent;
    with(type->name, op->name);
    at(way == 0 ? "MPI_Reduce_local" : way == 1 ? "MPI_Allreduce" : "MPI_Iallreduce", "%d elements at the ends of the range", EXTREMES);
    if (way == 0)
        MPI_Reduce_local(terms[me], memcpy(in, terms[!me], bytes), EXTREMES, type->handle, op->handle);
    else
        COLLECTIVE(way - 1, Allreduce, Iallreduce, terms[me], in, EXTREMES, type->handle, op->handle, world);
}

static void reduce_extremes_of(const struct type *type)
{
    int size = type->size, is_float = size == sizeof(float), is_wide = !is_float && size != sizeof(double) && LDBL_MANT_DIG != 106;
    long double most = is_float ? FLT_MAX : is_wide ? LDBL_MAX : DBL_MAX, least = is_float ? FLT_MIN : is_wide ? LDBL_MIN : DBL_MIN;
    long double digit = is_float ? FLT_EPSILON : is_wide ? LDBL_EPSILON : DBL_EPSILON;
    const struct {
        int op;
        long double a, b, want;
    } rows[] = {{SUM, INFINITY, 1, INFINITY}, {SUM, NAN, 1, NAN},          {SUM, -0.0, -0.0, -0.0},           {SUM, most, -most, 0},
                {SUM, most, most, INFINITY},  {SUM, least, -least / 2, least / 2}, {SUM, 1, 0.75 * digit, 1 + digit}, {SUM, -1, -0.25 * digit, -1},
                {PROD, -1, 0, -0.0},          {PROD, INFINITY, 0, NAN},    {PROD, least, 0.25, least / 4},    {PROD, most, -2, -INFINITY},
                {MAX, -INFINITY, -INFINITY, -INFINITY}, {MAX, -most, -INFINITY, -most}, {MAX, least / 4, 0, least / 4}, {MAX, most, INFINITY, INFINITY},
                {MIN, INFINITY, INFINITY, INFINITY},    {MIN, most, INFINITY, most},    {MIN, -least / 4, 0, -least / 4}, {MIN, -most, most, -most}};
    unsigned char *terms[2] = {new_buffer(EXTREMES * size, 0), new_buffer(EXTREMES * size, 0)}, *in = new_buffer(EXTREMES * size, 0);
    for (int row = 0; row < COUNT(rows); row++) {
        for (int i = 0; i < EXTREMES; i++)
            store_real(terms[i % 2] + i * size, size, rows[row].a), store_real(terms[!(i % 2)] + i * size, size, rows[row].b);
        for (int way = 0; way < 3; way++) {
            reduce_pair_of_terms(type, predefined_ops() + rows[row].op, (const void **)terms, in, way);
            for (int i = 0; i < EXTREMES; i++)
                if (!is_same_real(load_real(in + i * size, size), rows[row].want))
                    wrong("element %d, of %La and %La, is %La", i, rows[row].a, rows[row].b, load_real(in + i * size, size));
        }
    }
    free_buffer(terms[0]), free_buffer(terms[1]), free_buffer(in);
}

/* A search that starts from some small number, or that subtracts, fails where every rank has the last value or index there is. */
static void locate_extremes_of(const struct type *type)
{
    unsigned char *terms[2] = {new_buffer(EXTREMES * type->extent, 0), new_buffer(EXTREMES * type->extent, 0)}, *in = new_buffer(EXTREMES * type->extent, 0);
    uint64_t top = (uint64_t)1 << (type->size < 8 ? 8 * type->size - 1 : 63);
    for (int i = 0; i < 2 * EXTREMES; i++) {
        unsigned char *term = terms[i % 2] + i / 2 * type->extent;
        type->kind == REAL ? store_real(term, type->size, i / 2 % 2 ? INFINITY : -INFINITY) : store_integer(term, type->size, top - i / 2 % 2);
        store_integer(term + type->index_offset, type->index_size, (i + i / 4) % 2 ? INT_MAX : INT_MIN + i / 2);
    }
    for (int turn = 0; turn < 6; turn++) {
        reduce_pair_of_terms(type, predefined_ops() + MAXLOC + turn % 2, (const void **)terms, in, turn / 2);
        for (int i = 0; i < EXTREMES; i++)
            expect("the index of a tie", (int)load_integer(in + i * type->extent + type->index_offset, type->index_size, 1), INT_MIN + i);
    }
    free_buffer(terms[0]), free_buffer(terms[1]), free_buffer(in);
}

static void reduce_extremes(void)
{
    for (const struct type *type = reducible_types(); type->name; type++)
        if (type->index_size && type->index_kind == SIGNED)
            locate_extremes_of(type);
        /* IBM's long double has other limits than its digits suggest. */
        else if (!type->index_size && type->kind == REAL && (LDBL_MANT_DIG != 106 || type->handle != MPI_LONG_DOUBLE))
            reduce_extremes_of(type);
}

PART(reductions, extremes) { on_a_pair(reduce_extremes); }

static int can_reduce(MPI_Datatype type, int want_size, MPI_Op op)
{
    long double in[2] = {0, 0}, both[2] = {0, 0};
    int size = 0;
    return_errors();
    int can = type != MPI_DATATYPE_NULL && MPI_Type_size(type, &size) == MPI_SUCCESS && size == want_size && MPI_Reduce_local(in, both, 1, type, op) == MPI_SUCCESS;
    report_errors();
    return can;
}

/* Whatever a Fortran compiler gives for true, it takes 1 for that. */
static void reduce_logicals(void)
{
    const struct type type = {.name = "MPI_LOGICAL", .handle = MPI_LOGICAL, .extent = sizeof(int)};
    int terms[2][EXTREMES], in[EXTREMES];
    if (!can_reduce(MPI_LOGICAL, sizeof(int), MPI_LOR)) {
        skip("this MPI was built without Fortran");
        return;
    }
    MPI_Datatype copy;
    MPI_Aint lower, extent = -1;
    with(type.name, NULL), AT("MPI_Type_dup"), MPI_Type_dup(MPI_LOGICAL, &copy), MPI_Type_get_extent(copy, &lower, &extent), MPI_Type_free(&copy);
    expect("the copy's extent", extent, sizeof(int));
    for (int i = 0; i < EXTREMES; i++)
        terms[0][i] = i % 2, terms[1][i] = i / 2 % 2;
    for (int turn = 0; turn < 9; turn++) {
        int code = LAND + turn % 3;
        reduce_pair_of_terms(&type, predefined_ops() + code, (const void *[]){terms[0], terms[1]}, in, turn / 3);
        for (int i = 0; i < EXTREMES; i++)
            expect("whether an element is true", in[i] != 0, code == LAND ? i % 4 == 3 : code == LOR ? i % 4 != 0 : i % 4 == 1 || i % 4 == 2);
    }
}

PART(reductions, logicals) { on_a_pair(reduce_logicals); }
