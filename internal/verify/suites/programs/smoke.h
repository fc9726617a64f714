/* What the smoke tests share. They keep to C99 and MPI-2, so that old stacks compile them. */
#ifndef SMOKE_H
#define SMOKE_H

#define _GNU_SOURCE 1
/* So that readdir and fopen work on any file system from a 32-bit program. */
#define _FILE_OFFSET_BITS 64
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum {
    MAX_MESSAGE = 4 << 20,
    MAX_WINDOW = 16,
    /* Odd, so that the messages of a window start at every alignment. */
    GUARD = 33,
    /* Room for a window of messages and the guard after each. */
    MAX_BUFFER = 2 * MAX_MESSAGE + MAX_WINDOW * GUARD
};

enum { TAG_ARRIVE = 1, TAG_RELEASE, TAG_DATA, TAG_LAST, TAG_READY, TAG_DONE, TAG_TELL, TAG_FIGURES };

/* A team is the ranks that a test involves. The pair is the first and the last
 * rank, which are on different hosts if the job has several. */
enum team { PAIR, EVERYONE };

struct job {
    int rank, ranks, ranks_per_host;
    int sizes[1024], size_count;
    const char *prefix, *device;
    const char *libraries[32];
    int library_count;
    /* Globs of CASE/CALL/TYPE, for what is known to crash or hang. */
    const char *avoided[256];
    int avoided_count;
    /* How long a soak lasts. */
    double seconds;
    /* What MPI_Init_thread provided, in a job that has the setting threads. */
    int thread_level;
    /* The transport is shared memory. */
    int shares_memory;
    int is_emulated;

    /* The case under way, and the message size that it has reached. */
    const char *case_name;
    int case_index, size, on_heap;
    enum team team;
    /* The rank whose data this one is checking, or -1. It shares the blame for a failure. */
    int peer;
};
extern struct job job;

/* report.c: the lines that the driver reads. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void wait_until_read(void);
void fail(const char *class, const char *format, ...) __attribute__((format(printf, 2, 3), noreturn));
void doing(const char *what);

/* team.c */
int partner(void);
void await(MPI_Request *request, MPI_Status *status);
void await_peer(int peer, MPI_Request *request, MPI_Status *status);
void signal_rank(int rank, int tag);
void await_rank(int rank, int tag);
int tell(int value);
double now(void);
void idle_until_released(void);
void release_idle_ranks(void);
void arrive(void);
void release(void);
void try_size(int size);
void wait_before_finalize(void);

/* yield.c. on_tick is called from a signal handler, at least once a second, while ranks take turns. */
extern void (*on_tick)(void);
/* awake is how many of this host's ranks are at work, or 0 to end the turns. */
void take_turns(int awake);
/* For a loop that polls. */
void give_way(void);
/* Says that the rank has gone on to another call. */
void note_progress(void);
void pause_for(double seconds);

/* pattern.c */
struct buffers {
    unsigned char *out, *in;
};
void *allocate(size_t bytes);
struct buffers get_buffers(size_t bytes);
void put_buffers(struct buffers buffers);
unsigned new_messages(int count);
const unsigned char *pattern(unsigned message);
void blank(void *in, int size);
int same_bytes(const void *first, const void *second, size_t bytes);
void check_bytes(const char *what, const void *got, const void *want, int size);
void check_message(const char *what, const void *in, unsigned message, int size);
void check_status(const char *what, MPI_Status *status, int source, int size);

/* evidence.c */
void check_libraries(void);
void say_placement(void);
void say_counters(const char *moment);

/* sweeps.c and traffic.c */
int window_for(int size);
void exchange(int to, int from, unsigned first, int window, int size);

#endif
