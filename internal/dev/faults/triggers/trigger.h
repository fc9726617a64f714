/* A trigger is a correct MPI program that the fault of the same name makes fail. */
#ifndef TRIGGER_H
#define TRIGGER_H

#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRIGGER(name) void trigger_##name(void)
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
/* DEADLINE turns a hang into a failure. */
#define DEADLINE() alarm(15)

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF
#define IGNORE MPI_STATUS_IGNORE
#define GIB (1LL << 30)
/* WIDE has a bit in each half of 64, and PRECISE more digits than a double. */
#define WIDE 0x100000001LL
#define PRECISE (1 + 0x1p-60L)

extern int rank, size;

void fail(const char *file, int line, const char *condition);
/* pattern is page-aligned, has no zero, and has 64 bytes to spare. */
char *pattern(size_t bytes);
/* untouched is zeros that take no memory until they are used. */
char *untouched(size_t bytes);
/* counting is first, first + 1, and so on. */
int *counting(int first, int count);
MPI_Datatype committed(MPI_Datatype type);
/* spaced is an int and a gap of one. */
MPI_Datatype spaced(void);
/* displaced is one int, so many ints from the buffer's address. */
MPI_Datatype displaced(int ints);
/* between is an intercommunicator of rank 0 and rank 1. */
MPI_Comm between(void);
/* in_turns has two threads call step in turn, twice each. */
void in_turns(void (*step)(void));
/* at_once has two threads call step together. */
void at_once(void (*step)(void));
/* holds_until_joined checks that wait does not return in rank 0 before rank 1 calls join. */
void holds_until_joined(void (*wait)(void), void (*join)(void));

#endif
