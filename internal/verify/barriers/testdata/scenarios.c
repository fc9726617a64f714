/* Programs that need the C library or the kernel. The argument names one, which two parties then play. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define ROUNDS 40

static struct {
    volatile long started, payload, flag, counter, answer;
    char buffer[1000];
} *shared;
static const char *scenario;
static int pipe_ends[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int handed_over;
volatile size_t length = sizeof shared->buffer;
char copy[1000];

static int is(const char *name) { return strcmp(scenario, name) == 0; }
static void fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
APART static void await(volatile long *word, long value) { while (*word < value) continue; }

APART static void fill_buffer(void) { memcpy(shared->buffer, copy, length); __asm__ volatile(""); }
APART static void raise_flag(void) { __atomic_fetch_add(&shared->flag, 1, __ATOMIC_RELAXED); __asm__ volatile(""); }
APART static void await_flag(long round) { while (shared->flag < round) continue; }
APART static void empty_buffer(void) { memcpy(copy, shared->buffer, length); __asm__ volatile(""); }

static void stream(int writer, int release)
{
    for (long round = 1; round <= ROUNDS; round++) {
        if (writer) {
            fill_buffer();
            if (release)
                fence();
            raise_flag();
            await(&shared->answer, round);
            fence();
        } else {
            await_flag(round);
            fence();
            empty_buffer();
            fence();
            shared->answer = round;
        }
    }
}

/* The flag orders nothing here. Only a pipe does, if it is used. */
static void through_kernel(int writer, int piped)
{
    char byte = 0;

    if (writer) {
        shared->payload = 1;
        if (piped ? write(pipe_ends[1], &byte, 1) != 1 : sched_yield())
            abort();
        shared->flag = 1;
        await(&shared->answer, 1);
    } else {
        await(&shared->flag, 1);
        if (piped ? read(pipe_ends[0], &byte, 1) != 1 : sched_yield())
            abort();
        shared->answer = shared->payload;
    }
}

/* Likewise with a mutex in private memory. */
static void through_mutex(int writer)
{
    if (writer) {
        shared->payload = 1;
        shared->flag = 1;
        pthread_mutex_lock(&mutex);
        handed_over = 1;
        pthread_mutex_unlock(&mutex);
        await(&shared->answer, 1);
        return;
    }
    await(&shared->flag, 1);
    for (int done = 0; !done;) {
        while (pthread_mutex_trylock(&mutex))
            continue;
        done = handed_over;
        pthread_mutex_unlock(&mutex);
    }
    shared->answer = shared->payload;
}

/* The reader polls the counter, which in odd rounds it knows from the flag to have moved. */
static void polled(int writer)
{
    for (long round = 1; round <= ROUNDS; round++) {
        if (writer) {
            shared->counter = round;
            shared->flag = round;
            await(&shared->answer, round);
        } else {
            if (round % 2)
                await(&shared->flag, round);
            await(&shared->counter, round);
            fence();
            shared->answer = round;
        }
    }
}

static void *play(void *writer)
{
    __atomic_fetch_add(&shared->started, 1, __ATOMIC_SEQ_CST);
    await(&shared->started, 2);
    if (is("killed") && !writer)
        __builtin_trap();
    else if (is("pipe") || is("yield"))
        through_kernel(!!writer, is("pipe"));
    else if (is("mutex"))
        through_mutex(!!writer);
    else if (is("polled"))
        polled(!!writer);
    else if (!is("killed"))
        stream(!!writer, is("released") || is("threads-released"));
    return NULL;
}

int main(int argc, char **argv)
{
    const int access = PROT_READ | PROT_WRITE;
    int file = memfd_create("scenario", 0);
    pthread_t thread;

    scenario = argv[argc - 1];
    if (is("private"))
        return 0;
    if (pipe(pipe_ends) || ftruncate(file, 2 << 16))
        return 1;
    if (is("system-v")) {
        int id = shmget(IPC_PRIVATE, 4096, 0600);
        shared = shmat(id, NULL, 0);
        shmctl(id, IPC_RMID, NULL);
    } else {
        shared = mmap(NULL, 4096, access, MAP_SHARED, file, 1 << 16);
    }
    if (is("mutex") || is("threads") || is("threads-released")) {
        pthread_create(&thread, NULL, play, NULL);
        play(argv);
        return pthread_join(thread, NULL);
    }
    if (fork() == 0) {
        if (is("remapped"))
            shared = (void *)((char *)mmap(NULL, 2 << 16, access, MAP_SHARED, file, 0) + (1 << 16));
        play(NULL);
        _exit(0);
    }
    play(argv);
    return wait(NULL) < 0;
}
