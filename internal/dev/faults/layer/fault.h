/* A PMPI layer that plants the one fault that PLANTED_FAULT names. ../faults.toml describes each. */
#ifndef FAULT_H
#define FAULT_H

#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KIB 1024L
#define MIB (KIB * KIB)

/* FAULT is true, and leaves the mark "reached", where the chosen fault's condition holds. No other condition is evaluated. */
#define FAULT(name, condition) (chosen(#name) && (condition) && reached())

#pragma GCC visibility push(hidden)

int chosen(const char *name);
int reached(void);
/* mark makes an empty file in the directory PLANTED_FAULT_MARKS. */
void mark(const char *name);

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
int is_inter(MPI_Comm comm);
/* is_uneven reports an intracommunicator whose size is no power of two. */
int is_uneven(MPI_Comm comm);
int topology_of(MPI_Comm comm);
/* dimensions_of is 0 unless the communicator is Cartesian. */
int dimensions_of(MPI_Comm comm);
/* reject fails a call through the communicator's error handler. */
int reject(MPI_Comm comm, int class);
/* hang never returns, and uses no CPU. */
void hang(void);

MPI_Count bytes_of(MPI_Count count, MPI_Datatype type);
MPI_Aint extent_of(MPI_Datatype type);
MPI_Aint true_lb_of(MPI_Datatype type);
MPI_Aint true_extent_of(MPI_Datatype type);
/* envelope_of also takes a type of a large-count constructor, which MPI_Type_get_envelope refuses. */
struct envelope { MPI_Count integers, addresses, large_counts, types; int combiner; };
struct envelope envelope_of(MPI_Datatype type);
int is_derived(MPI_Datatype type);
int has_gaps(MPI_Datatype type);
/* plain_bytes is the size of a buffer of a predefined type without gaps, and 0 for any other. */
MPI_Count plain_bytes(MPI_Count count, MPI_Datatype type);
/* without_gaps is as many adjacent bytes as the type has. */
MPI_Datatype without_gaps(MPI_Datatype type);
/* moved_to_zero is the type with its data moved so that it starts at the buffer's address. */
MPI_Datatype moved_to_zero(MPI_Datatype type);

/* copy_of is never freed where an operation may outlive its call. */
void *copy_of(const void *from, size_t bytes);
/* zeroed is a copy with a part cleared. */
void *zeroed(const void *buf, size_t bytes, size_t from, size_t length);
void swap_bytes(void *a, void *b, size_t bytes);
void reverse_each(void *items, size_t count, size_t width);
int is_misaligned(const void *address, int alignment);
/* threads_alternate reports that another thread has called it since this one last did. */
int threads_alternate(void);

/* A nonblocking operation is surely unfinished from set_pending until its thread next waits for or tests any request. */
enum pending { NOTHING, BROADCAST, REDUCTION, DUPLICATION };
void set_pending(enum pending kind);
int is_pending(enum pending kind);

/* The handles that the chosen fault watches. A freed one must be dropped, as MPI uses it again. */
void watch(intptr_t handle);
void unwatch(intptr_t handle);
int is_watched(intptr_t handle);

/* end_backlog sends what MPI_Bsend has held back, before a call that may wait for it. */
void end_backlog(void);

#pragma GCC visibility pop

#endif
