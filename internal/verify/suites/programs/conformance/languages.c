/* Types whose form is the compiler's choice: plain char, and Fortran's kinds. */
#include "conformance.h"

/* The standard has no operation on MPI_CHAR, but stacks do, and programs use them. It may count as signed anywhere, and as unsigned only where char is. */
static void reduce_chars(void)
{
    enum { N = 35 };
    char out[N], in[N] = {0};
    memset(out, me ? 0x90 : 0x21, N);
    return_errors();
    int offered = MPI_Reduce_local(out, in, 1, MPI_CHAR, MPI_MAX) == MPI_SUCCESS;
    report_errors();
    if (!offered)
        skip("this MPI does not reduce MPI_CHAR, and need not");
    for (int turn = 0; offered && turn < 3 * PERSISTENT; turn++) {
        const struct op *op = predefined_ops() + (int[]){SUM, MAX, MIN}[turn % 3];
        enum form form = (enum form)(turn / 3);
        int as_signed = op->code == SUM ? 0xb1 : op->code == MAX ? 0x21 : 0x90, as_unsigned = op->code == SUM ? 0xb1 : 0x21 + 0x90 - as_signed;
        with("MPI_CHAR", op->name);
        at(name_in_form(form, "Allreduce"), "%d elements", N);
        COLLECTIVE(form, Allreduce, Iallreduce, out, in, N, MPI_CHAR, op->handle, world);
        for (int i = 0; i < N; i++)
            expect("an element's bits", (unsigned char)in[i], CHAR_MIN == 0 && (unsigned char)in[0] == as_unsigned ? as_unsigned : as_signed);
    }
}

PART(reductions, chars) { on_a_pair(reduce_chars); }

/* An MPICH without Fortran declares these, and may not have them. */
#pragma weak MPI_Type_create_f90_integer
#pragma weak MPI_Type_create_f90_real
#pragma weak MPI_Type_create_f90_complex

static void reduce_kind(const char *call, int code, MPI_Datatype handle, enum kind kind, int size)
{
    static struct terms terms;
    const struct type type = {.name = "-", .handle = handle, .kind = kind, .size = size, .extent = size};
    int got = 0;
    with(NULL, NULL);
    at(call, "of %d bytes", size);
    /* Every compiler has the kinds of 4 bytes and more. */
    if (size >= 4)
        expect("the result", code, MPI_SUCCESS);
    if (code != MPI_SUCCESS || handle == MPI_DATATYPE_NULL || (MPI_Type_size(handle, &got), !expect("the size", got, size)))
        return;
    unsigned char in[MAX_EXTENT] = {0};
    at(call, "of %d bytes, in a message", size), make_any_terms(&terms, &type, 2);
    expect("the result", MPI_Sendrecv(terms.of[0], 1, handle, 0, 0, in, 1, handle, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE), MPI_SUCCESS), expect_result(&terms, 0, in, 0, 1);
    expect("MPI_Allreduce's result", MPI_Allreduce(MPI_IN_PLACE, in, 1, handle, MPI_SUM, MPI_COMM_SELF), MPI_SUCCESS);
    for (const struct op *op = predefined_ops(); op->code <= MIN; op++) {
        if (!allows(&type, op))
            continue;
        make_terms(&terms, &type, op, 2, FULL_RANGE);
        at(call, "of %d bytes, in MPI_Reduce_local", size);
        expect("the result", MPI_Reduce_local(terms.of[0], terms.of[1], PERIOD, handle, op->handle), MPI_SUCCESS);
        expect_result(&terms, 1, terms.of[1], 0, PERIOD);
    }
}

/* Each asks for the most that a size holds. */
PART(reductions, kinds)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    int has_fortran = 0, code;
    for (const struct type *t = reducible_types(); t->name; t++)
        has_fortran |= !strcmp(t->name, "MPI_INTEGER");
    if (!has_fortran || !MPI_Type_create_f90_integer)
        skip("this MPI was built without Fortran");
    if (!has_fortran || !MPI_Type_create_f90_integer || me != 0)
        return;
    return_errors();
#define TRY_KIND(call, kind, size, ...) code = call(__VA_ARGS__, &type), reduce_kind(#call, code, type, kind, size)
    TRY_KIND(MPI_Type_create_f90_integer, SIGNED, 1, 2), TRY_KIND(MPI_Type_create_f90_integer, SIGNED, 2, 4);
    TRY_KIND(MPI_Type_create_f90_integer, SIGNED, 4, 9), TRY_KIND(MPI_Type_create_f90_integer, SIGNED, 8, 18);
    TRY_KIND(MPI_Type_create_f90_real, REAL, 4, 6, 37), TRY_KIND(MPI_Type_create_f90_real, REAL, 8, 15, MPI_UNDEFINED);
    TRY_KIND(MPI_Type_create_f90_real, REAL, 8, MPI_UNDEFINED, 38);
    TRY_KIND(MPI_Type_create_f90_complex, COMPLEX, 8, 6, 37), TRY_KIND(MPI_Type_create_f90_complex, COMPLEX, 16, 15, 307);
    TRY_KIND(MPI_Type_create_f90_complex, COMPLEX, 16, 7, MPI_UNDEFINED), TRY_KIND(MPI_Type_create_f90_complex, COMPLEX, 16, MPI_UNDEFINED, 38);
    report_errors();
}
