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

void join_world(MPI_Comm comm);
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
/* Says whether the recipe knows that this call on this type would end the job. The parts whose names end in layouts ask. */
int is_avoided(void);

void wrong(const char *format, ...) __attribute__((format(printf, 1, 2)));
int expect(const char *what, long long got, long long want);
int expect_bytes(const char *what, const void *got, const void *want, size_t bytes);
void expect_text(const char *got, int length, const char *want);
/* It spoils the source and the tag, so that the next call must set them. */
void expect_status(MPI_Status *status, int source, int tag, MPI_Datatype type, int count);
void expect_class(int code, int want);
void skip(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Calls check until it has had so many rounds, or falls behind a course that would end them in that many seconds.
 * So a slow transport or an emulator gets as far as a moment takes it. All ranks of the world call it. */
void repeat(void (*check)(int round), int rounds, double seconds);
/* Between these two, a call that has no communicator returns its error. So do some stacks' requests. */
void return_errors(void);
void report_errors(void);
void watch_window(MPI_Win window);

/* The same seed gives the same number on every rank. */
uint64_t random_of(uint64_t seed);
/* The next of a series of numbers below count. Each choice that is drawn so meets every other, where choices by turns keep in step. */
static inline int draw_below(uint64_t *series, int count) { return (int)(random_of(++*series) % count); }
/* As often in one power of two as in another. */
static inline int draw_size(uint64_t *series, int bits) { return draw_below(series, 2 << draw_below(series, bits)); }

/* The most that MPI_Wtime has gone back between two calls of at. */
extern double clock_went_back;

/* clock.c */

void start_clock(void);

/* state.c */

/* Checks what the program owns and MPI must leave alone, such as the way that numbers round. */
void expect_same_state(void);

/* memory.c */

/* A buffer is blank, lies so many bytes after a 64-byte boundary, and has guard bytes on both sides, which freeing checks. */
void *new_buffer(size_t bytes, int offset);
void free_buffer(void *buffer);
/* Has malloc reuse memory, as the first touch of a page takes longer than the tests spend on it. */
void keep_freed_memory(void);

/* Pages between two that may not be touched. They go where they are wanted, if that is not NULL and has room. */
unsigned char *map_pages(unsigned char *wanted, size_t bytes);
/* A page before an address whose lower 32 bits wrap round, or else turn negative. */
unsigned char *before_carry(int wraps);
void unmap_pages(unsigned char *pages, size_t bytes);

/* Addresses that take no memory until they are touched, or NULL on all ranks of the world if one has none. */
unsigned char *reserve(size_t bytes);

/* kinds.c */

enum communicator_kind { BY_DUP, BY_IDUP, BY_SPLIT, BY_CREATE, BY_CREATE_GROUP, BY_CART, BY_CART_SUB, BY_GRAPH, BY_DIST_GRAPH, BY_MERGE, COMMUNICATOR_KINDS };
extern const char *const communicator_names[COMMUNICATOR_KINDS];
/* It has the world's ranks, in their order or another. */
MPI_Comm make_communicator(int kind);
/* The lower ranks are one group, and the upper the other. */
MPI_Comm join_groups(void);

/* buffers.c */

/* Longer than any piece that a stack cuts, and with a short last one. The message is a buffer, and the same on every rank. */
enum { LONGEST = (17 << 20) + 4099 };
unsigned char *new_long_message(void);

/* pair.c */

/* Calls check with a world of the first and the last rank, while the others sleep. Where ranks outnumber cores,
 * a call then takes microseconds and not a time slice, which makes room for many more of them. */
void on_a_pair(void (*check)(void));
/* Calls check with a world of the first rank alone. */
void on_one_rank(void (*check)(void));

/* On a pair, it draws the call that completes the request. Among more ranks or threads it polls, and so lets the others run. */
void await_somehow(MPI_Request *request, MPI_Status *status);
#define await(request, status) await_somehow(request, status)

/* Returns once the rank after this one has come as far. No wildcard on the world takes its message. */
enum { GO = 32000 };
void wait_for_receiver(void);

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
const struct type *type_named(const char *name);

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
    __attribute__((aligned(16))) unsigned char of[MAX_RANKS][PERIOD * MAX_EXTENT], up_to[MAX_RANKS][PERIOD * MAX_EXTENT];
};

/* In the low range, no integer term or result has its top bit set. */
enum range { FULL_RANGE, LOW_RANGE };

void make_terms(struct terms *terms, const struct type *type, const struct op *op, int contributors, enum range range);
/* For the first operation that the type allows. */
void make_any_terms(struct terms *terms, const struct type *type, int contributors);
void fill_with_terms(const struct terms *terms, int rank, void *buffer, int count);
/* Checks count elements of the result over ranks 0 to last, from the element first on. */
int expect_result(const struct terms *terms, int last, const void *got, int first, int count);

/* external32.c */

int external_size(const struct type *type);
int is_long_double(const struct type *type);
/* Makes element i, as this machine has it and in external32's size bytes. */
void make_element(const struct type *type, unsigned char *native, unsigned char *external, int size, int i);
/* Real numbers may differ in their padding. */
void expect_elements(const struct type *type, const unsigned char *got, const unsigned char *want, int count);

/* forms.c */

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS = MPI_VERSION >= 4 ? 3 : 2 };

extern MPI_Request form_request;
/* If set, it is called once a collective has started. */
extern void (*before_waiting)(void);
const char *name_in_form(enum form form, const char *name);
void finish_form(enum form form);
/* Blanks a buffer of the next persistent collective until its second start, which must then not use what the first had. */
void hold_back(void *buffer, size_t bytes);

/* COUNTED(Recv, ...) calls MPI_Recv, or MPI_Recv_c while with_large_counts is set. */
extern int with_large_counts;
#if MPI_VERSION >= 4
#define COUNTED(name, ...) (with_large_counts ? MPI_##name##_c(__VA_ARGS__) : MPI_##name(__VA_ARGS__))
#else
#define COUNTED(name, ...) MPI_##name(__VA_ARGS__)
#endif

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

/* Any collective with the same count for each rank. The exchanges are numbered first, and then the reductions, which take the receiving side's count and type. */
struct even_call {
    int number;
    enum form form;
    const void *out;
    void *in;
    int out_count, in_count;
    MPI_Datatype out_type, in_type;
    MPI_Op op;
    MPI_Comm comm;
};
/* Other parts check the blocking call, which here says what the non-blocking one must give, whatever is done meanwhile. It makes receive buffers of so many bytes. */
void compare_forms(struct even_call c, size_t bytes, void (*meanwhile)(void), const char *circumstance);

/* Calls check with so many communicators of several ranks, whose members and order are drawn at random. Their ranks get the same seed. */
void on_drawn_communicators(int count, void (*check)(MPI_Comm comm, int rank, int size, uint64_t seed));

/* Calls check with the world, and then with its splits in two, so that every smaller size has its turn. */
void on_each_size(void (*check)(MPI_Comm comm, int rank, int size));

/* exchanges.c, neighbours.c and reductions.c */

enum exchange { BCAST, GATHER, GATHERV, SCATTER, SCATTERV, ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, EXCHANGES };
enum reduction { REDUCE, ALLREDUCE, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK, SCAN, EXSCAN, REDUCTIONS };

extern const char *const exchange_names[], *const neighbour_names[], *const reduction_names[];

/* Each call in each form, on little data, within one group. */
void exchange_briefly(MPI_Comm comm, int turn);
void reduce_briefly(MPI_Comm comm, int turn);

static inline int is_uneven(enum exchange kind) { return kind == GATHERV || kind == SCATTERV || kind == ALLGATHERV || kind >= ALLTOALLV; }
static inline int is_gather(enum exchange kind) { return kind == GATHER || kind == GATHERV; }
static inline int is_scatter(enum exchange kind) { return kind == SCATTER || kind == SCATTERV; }

/* messages.c */

enum mode { STANDARD, SYNCHRONOUS, BUFFERED, READY, MODES };

extern const char *const send_names[MODES][3];
/* Sends to the rank after this one. A persistent send is only made. */
void send_in_mode(enum mode mode, enum form form, const void *out, int count, MPI_Datatype type, int tag, MPI_Request *request);

/* models.c */

struct basic {
    const char *name;
    MPI_Datatype handle;
    int size;
};

enum { BASICS = 10, BASIC_BYTE = 6 };
const struct basic *basic_type(int number);

struct model {
    MPI_Datatype type;
    int derived, elements;
    /* The type of every element, or NULL if they differ. */
    const struct basic *basic;
    /* Its bytes, in the order of the type map. They lie from first to end, within the bounds. */
    struct run {
        int offset, bytes;
    } *runs;
    int run_count, size, first, end, lower, upper;
    /* A report names one constructor, and then all. That is the outermost, or a struct or resized within it, as most bugs lie in those. */
    const char *kind;
    char name[128];
};

enum constructor { CONTIGUOUS, VECTOR, HVECTOR, INDEXED, HINDEXED, INDEXED_BLOCK, HINDEXED_BLOCK, STRUCT, RESIZED, DUP, SUBARRAY, DARRAY, CONSTRUCTORS };

enum { MODELS = 20 * CONSTRUCTORS };
extern const char *const constructor_names[];

static inline int extent_of(const struct model *m) { return m->upper - m->lower; }
static inline int is_dense(const struct model *m) { return m->run_count == 1 && m->size == extent_of(m); }

struct model *model_of(const struct basic *basic);
/* A pair has no basic type. */
struct model *predefined_model(const struct type *type);
/* A random type, whose outermost constructor is number % CONSTRUCTORS. The same number gives the same on every rank. */
struct model *nested_model(int number);
/* Blocks with gaps, by a constructor from VECTOR to STRUCT, or SUBARRAY. */
struct model *long_model(enum constructor how, const struct basic *basic, int blocks, int length);
/* A struct of 4 bytes and 8, with a gap between and no bounds of its own. */
struct model *mixed_model(void);
/* So many elements side by side, as one. A report calls it by another's kind. */
struct model *contiguous_model(const struct basic *basic, int length, const char *kind);
/* Elements side by side, which begin so many of them from the address. */
struct model *shifted_model(const struct basic *basic, int shift, int length);
/* The same, with bounds that begin at the address and end after a gap. */
struct model *framed_model(const struct basic *basic, int shift, int length);
/* One element that lies within its bounds, which were moved twice. */
struct model *reframed_model(const struct basic *basic);
/* So many elements of a type that was given a gap, and then had it taken away. */
struct model *twice_resized_model(const struct basic *basic, int length);
/* A struct of short vectors of one type, which may overlap. Each begins where the last ends, or would go on. */
struct model *tight_model(int number);
/* A nested type that only sends: its blocks may be empty, overlap or go backwards, and a resized one may have any extent. */
struct model *loose_model(int number);
void free_model(struct model *m);

enum direction { PACKING, UNPACKING };
void copy_elements(const struct model *m, int count, void *spread, void *packed, enum direction direction);

/* contents.c */

/* Makes the type anew from its contents, all the way down. */
MPI_Datatype rebuild_type(MPI_Datatype type);

/* far.c */

/* Each of the two has two blocks of FAR_COUNT elements, one past 2 GiB and one past 4. */
enum { FAR_COUNT = 3 };
extern int64_t *far_out, *far_in;

/* Calls check on a pair, unless a process has too few addresses. */
void with_far_memory(void (*check)(void));
/* One of the type covers both blocks, or two if it is RESIZED, from the element that from gives. */
MPI_Datatype far_type(enum constructor how, int *from);
int64_t far_value(int rank, int block, int i);
/* Names the call, fills far_out and blanks far_in. */
void begin_far(const char *call, const char *type);
/* Checks that a block of far_in holds one of a rank's. */
void expect_far(int slot, int rank, int block);

/* layouts.c */

/* One end of a transfer: two blocks side by side, as a collective on a pair has. */
struct side {
    struct model *model;
    MPI_Datatype type;
    /* Of one block: its elements, the distance to the next, and the bytes from its first to its last. */
    int count, stride, span;
    /* The first byte of the first block, and the memory that may be touched. */
    unsigned char *start, *floor, *ceiling;
    /* If not 0, the address that the type holds itself, so that a call takes MPI_BOTTOM. */
    uintptr_t origin;
};

struct layout {
    struct side out, in;
    /* The data in a block, and the block that a call moves if it moves one. */
    int bytes, block, number, has_every_call, is_aligned;
    /* A message may have this tag, or one of the 40 below. */
    int tag;
    /* What each block of each rank is like where it arrives. */
    unsigned char *images[2][2];
    char name[256];
};

/* A file's view takes only a type whose bytes ascend from a lower bound that is not negative. */
enum view { NO_VIEW, VIEW_OUT, VIEW_IN };
/* Room for the two blocks of any layout. */
enum { LAYOUT_BYTES = 3 << 20 };

void for_each_layout(enum view view, void (*check)(struct layout *l));
/* Says whether the layout has a turn with the call of that number. If so, it names the call and blanks the receiving side. */
int begin_call(struct layout *l, int number, const char *call);
void blank_side(const struct side *s);
/* The address that a call takes for a block. */
void *address_of(const struct side *s, int block);
/* The arguments for the block that a call moves. */
#define OUT_BLOCK(l) address_of(&(l)->out, (l)->block), (l)->out.count, (l)->out.type
#define IN_BLOCK(l) address_of(&(l)->in, (l)->block), (l)->in.count, (l)->in.type
/* Puts one of this rank's own blocks into a slot of the receiving side, for a call that works in place. */
void load_block(const struct layout *l, int slot, int block);
/* Checks that a slot of the receiving side holds a rank's block, with nothing in its gaps or around the side. */
void expect_block(const struct layout *l, int slot, int rank, int block);

/* window.c */

/* A few more carry it into the upper half. */
static const int64_t below_carry = 0xfffffff0;

enum flavour { CREATED, ALLOCATED, DYNAMIC, SHARED };
enum epoch { FENCE, POST_AND_START, LOCK, LOCK_ALL, EPOCHS };

extern const char *const flavour_names[], *const epoch_names[];

struct window {
    MPI_Win handle;
    MPI_Comm comm;
    enum flavour flavour;
    int rank, size, next, previous, unit;
    size_t bytes;
    unsigned char *base;
    /* What to add to a displacement on each rank. */
    MPI_Aint origins[MAX_RANKS];
};

/* A shared window is of the ranks of one host. */
struct window open_window(enum flavour flavour, size_t bytes, int unit);
/* A window of MPI_Win_create over memory that stays the caller's, who ends it with MPI_Win_free. */
struct window window_over(void *base, size_t bytes, int unit);
void close_window(struct window *w);
MPI_Aint displacement(const struct window *w, int rank, size_t offset);
MPI_Group group_of(const struct window *w, int rank);

/* Loads and stores of a rank's own window go between these two, outside any other epoch. */
void begin_own(const struct window *w);
void end_own(const struct window *w);

/* The calls that accumulate an array. Those with an odd number fetch, and the last two have a request. */
enum { ARRAY_ACCUMULATIONS = 4 };
extern const char *const array_accumulation_names[ARRAY_ACCUMULATIONS];

struct accumulating {
    int call, target;
    MPI_Aint there;
    const void *out;
    void *got;
    int count, target_count;
    MPI_Datatype type, target_type;
    MPI_Op op;
};
void accumulate(const struct window *w, const struct accumulating *a);

/* An epoch in which each rank reaches the next. */
void begin_epoch(const struct window *w, enum epoch epoch);
void end_epoch(const struct window *w, enum epoch epoch);

/* threads.c */

enum { THREADS = 3 };
/* It skips the part unless MPI_THREAD_MULTIPLE was provided. */
int has_threads(void);
void in_threads(void (*work)(int thread));
/* Between these two, each thread has a copy of the parent to itself. */
extern MPI_Comm thread_comms[THREADS];
void copy_for_threads(MPI_Comm parent);
void free_thread_copies(void);
/* Returns once each of those threads has called it. */
void meet_threads(void);

/* file.c */

#define NO_MPI_IO "this MPI was built without MPI-IO"
#ifdef MPI_MODE_CREATE

struct file {
    MPI_File handle;
    MPI_Comm comm;
    char name[64];
    int rank, ranks;
    /* It is written too often to wait for the disk each time. */
    int is_synced_seldom;
};

/* Errors on files are returned, where other calls abort. */
#define TRY(call, ...) succeeds(#call, call(__VA_ARGS__))
void succeeds(const char *call, int code);

struct file name_file(const char *part);
int open_file(struct file *f, int mode);
/* All ranks of the world ask, before the file is made. */
int holds_sparse_files(const struct file *f);
void settle(struct file *f);
void expect_size(struct file *f, long long want);
/* These read past the library, so that an error in writing cannot cancel one in reading. */
void expect_on_disk(const struct file *f, long long offset, const void *want, int size);
/* All the file's ranks call this one. */
void expect_written(struct file *f, long long offset, const void *want, int size);
void expect_count(const MPI_Status *status, MPI_Datatype type, int want);

/* file_calls.c */

/* Those that read, and those that write. Each list ends with NULL. */
extern const char *const file_call_names[2][16];

struct file_access {
    int writes, number;
    void *data;
    int count;
    MPI_Datatype type;
    /* In the view's elements: where rank 0's data begins, and how long each rank's is. */
    MPI_Offset first, length;
};

/* Returns once the call is complete. */
MPI_Status call_file(const struct file *f, const struct file_access *a, MPI_Offset offset);
/* Each rank's data follows that of the rank before, also at the shared pointer. It checks the count and the position. */
void access_in_turn(struct file *f, struct file_access a);

#endif
#endif
