/* Runs the trigger that the argument names. */
#define _GNU_SOURCE
#include "trigger.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

int rank, size;

void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: rank %d: not true: %s\n", file, line, rank, condition);
    MPI_Abort(WORLD, 1);
}

char *pattern(size_t bytes) {
    void *memory;
    CHECK(posix_memalign(&memory, 4096, bytes + 64) == 0);
    for (size_t i = 0; i < bytes + 64; i++) ((char *)memory)[i] = 1 + i % 127;
    return memory;
}

char *untouched(size_t bytes) {
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

int *counting(int first, int count) {
    int *numbers = malloc(count * sizeof *numbers);
    for (int i = 0; i < count; i++) numbers[i] = first + i;
    return numbers;
}

MPI_Datatype committed(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return type;
}

MPI_Datatype spaced(void) {
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &type);
    return committed(type);
}

MPI_Datatype displaced(int ints) {
    MPI_Datatype type;
    MPI_Type_create_indexed_block(1, 1, &ints, MPI_INT, &type);
    return committed(type);
}

MPI_Comm between(void) {
    MPI_Comm inter;
    MPI_Intercomm_create(SELF, 0, WORLD, 1 - rank, 0, &inter);
    return inter;
}

static pthread_barrier_t turn;
static void (*turn_step)(void);

static void *take_turns(void *second) {
    for (int i = 0; i < 4; i++) {
        if (i % 2 == (second != NULL)) turn_step();
        pthread_barrier_wait(&turn);
    }
    return NULL;
}

void in_turns(void (*step)(void)) {
    pthread_t second;
    turn_step = step;
    pthread_barrier_init(&turn, NULL, 2);
    CHECK(pthread_create(&second, NULL, take_turns, &turn) == 0);
    take_turns(NULL);
    pthread_join(second, NULL);
}

static void *start_together(void *unused) {
    pthread_barrier_wait(&turn);
    turn_step();
    return unused;
}

void at_once(void (*step)(void)) {
    pthread_t second;
    turn_step = step;
    pthread_barrier_init(&turn, NULL, 2);
    CHECK(pthread_create(&second, NULL, start_together, NULL) == 0);
    start_together(NULL);
    pthread_join(second, NULL);
    pthread_barrier_destroy(&turn);
}

void holds_until_joined(void (*wait)(void), void (*join)(void)) {
    enum { READY = 98, RETURNED };
    if (rank == 0) {
        MPI_Send(NULL, 0, MPI_INT, 1, READY, WORLD);
        wait();
        MPI_Send(NULL, 0, MPI_INT, 1, RETURNED, WORLD);
        return;
    }
    if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, READY, WORLD, IGNORE);
    for (int i = 0, early; rank == 1 && i < 100; i++) {
        usleep(10000);
        MPI_Iprobe(0, RETURNED, WORLD, &early, IGNORE);
        CHECK(!early);
    }
    join();
    if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, RETURNED, WORLD, IGNORE);
}

int main(int argc, char **argv) {
    char symbol[128];
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(argc == 2 && provided == MPI_THREAD_MULTIPLE);
    snprintf(symbol, sizeof symbol, "trigger_%s", argv[1]);
    void (*trigger)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, symbol);
    CHECK(trigger != NULL);
    trigger();
    MPI_Finalize();
    return 0;
}
