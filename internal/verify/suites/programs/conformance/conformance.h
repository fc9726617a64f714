/* What the conformance tests share. They hold an MPI to the standard, version 3.1, and report each
 * wrong result with its call, type and operation. A test goes on after one, so that a run shows them all. */
#ifndef CONFORMANCE_H
#define CONFORMANCE_H

#include "../smoke.h"

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_RANKS = 8, BLANK = 0 };

/* check.c */

/* A copy of MPI_COMM_WORLD for the part under way, and this rank's place in it as a ring. */
extern MPI_Comm world;
extern int me, ranks, before, after;

void begin_part(void);
void end_part(void);

/* PART(test, name) { ... } defines a part that the table lists. */
#define PART(test, name)                                                                                               \
    static void test##_##name(void);                                                                                   \
    void test_##test##_##name(void)                                                                                    \
    {                                                                                                                  \
        begin_part();                                                                                                  \
        test##_##name();                                                                                               \
        end_part();                                                                                                    \
    }                                                                                                                  \
    static void test##_##name(void)

/* These say what a wrong result, a crash or a hang is of. A type and an operation last until the next, or the part's end. */
void with(const char *type, const char *op);
void at(const char *call, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define AT(call) at(call, "%s", "")

void wrong(const char *format, ...) __attribute__((format(printf, 1, 2)));
int expect(const char *what, long long got, long long want);
int expect_bytes(const char *what, const void *got, const void *want, size_t bytes);
void expect_status(const MPI_Status *status, int source, int tag, MPI_Datatype type, int count);
void expect_class(int code, int want);
void skip(const char *format, ...) __attribute__((format(printf, 1, 2)));
void watch_window(MPI_Win window);

/* A buffer is blank, lies so many bytes after a 64-byte boundary, and has guard bytes on both sides, which freeing checks. */
void *new_buffer(size_t bytes, int offset);
void free_buffer(void *buffer);

/* The same seed gives the same number on every rank. */
uint64_t random_of(uint64_t seed);

/* The most that MPI_Wtime has gone back between two calls of at. */
extern double clock_went_back;

/* types.c */

enum kind { SIGNED, UNSIGNED, REAL, COMPLEX, LOGICAL, BYTE };

struct type {
    const char *name;
    MPI_Datatype handle;
    /* Of a pair, these describe the value. */
    enum kind kind;
    int size;
    /* The logical operations take only C's integers. */
    int of_c;
    /* A pair's index is at this offset, and of this kind and size. */
    int index_offset;
    enum kind index_kind;
    int index_size;
    int extent;
};

/* The predefined types that this MPI has and can reduce. The list ends with one that has no name. */
const struct type *reducible_types(void);

uint64_t load_integer(const void *from, int size, int is_signed);
void store_integer(void *to, int size, uint64_t value);
long double load_real(const void *from, int size);
void store_real(void *to, int size, long double value);

/* terms.c */

struct op {
    const char *name;
    MPI_Op handle;
    enum { SUM, PROD, MAX, MIN, LAND, LOR, LXOR, BAND, BOR, BXOR, MAXLOC, MINLOC } code;
};

/* The predefined operations. The list ends with one that has no name. */
const struct op *predefined_ops(void);
int allows(const struct type *type, const struct op *op);

/* Terms repeat with this period, which is prime, so that an element in the wrong place is seen. */
enum { PERIOD = 37, MAX_EXTENT = 32 };

/* Each rank's terms, and the results over ranks 0 to r. They are exact in any order of evaluation. */
struct terms {
    const struct type *type;
    const struct op *op;
    unsigned char of[MAX_RANKS][PERIOD * MAX_EXTENT], up_to[MAX_RANKS][PERIOD * MAX_EXTENT];
};

void make_terms(struct terms *terms, const struct type *type, const struct op *op, int contributors);
void fill_with_terms(const struct terms *terms, int rank, void *buffer, int count);
/* Checks count elements of the result over ranks 0 to last, from the element first on. */
int expect_result(const struct terms *terms, int last, const void *got, int first, int count);

/* forms.c */

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS = MPI_VERSION >= 4 ? 3 : 2 };

extern MPI_Request form_request;
const char *name_in_form(enum form form, const char *name);
void finish_form(enum form form);

/* COLLECTIVE(form, Bcast, Ibcast, ...) calls a collective in that form, and waits for it. */
#if MPI_VERSION >= 4
#define START_PERSISTENT(name, ...) MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &form_request)
#else
#define START_PERSISTENT(name, ...) 0
#endif
#define COLLECTIVE(form, name, iname, ...)                                                                             \
    ((form) == BLOCKING      ? MPI_##name(__VA_ARGS__)                                                                 \
     : (form) == NONBLOCKING ? MPI_##iname(__VA_ARGS__, &form_request)                                                 \
                             : START_PERSISTENT(name, __VA_ARGS__),                                                    \
     finish_form(form))

/* Calls check with the world, and then with its splits in two, so that every smaller size has its turn. */
void on_each_size(void (*check)(MPI_Comm comm, int rank, int size));

#endif
