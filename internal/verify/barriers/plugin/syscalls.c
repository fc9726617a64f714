/*
 * System calls map shared memory, make threads, and synchronise. We cannot see which calls talk to each other, as the way may
 * lead through a launcher. So each call that could is ordered after all such calls that began before it returned.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model.h"

const struct system_calls generic_calls = {
    .mmap = 222, .munmap = 215, .mremap = 216, .shmat = 196, .shmdt = 197, .ipc = -1, .clone = 220, .exit = 93,
    /* sched_yield, nanosleep, clock_nanosleep, clock_gettime, gettimeofday, times, getrusage, getpid, gettid, getcpu, brk */
    .unrelated = {124, 101, 115, 113, 169, 153, 165, 172, 178, 168, 214},
    /* ppoll, pselect6, epoll_pwait */
    .polling = {73, 72, 22},
    /* sched_yield, nanosleep, clock_nanosleep, futex, wait4, clone, execve, exit, exit_group */
    .waiting = {124, 101, 115, 98, 260, 220, 221, 93, 94},
};

/* The operations of the call ipc. */
enum { IPC_SHMAT = 21, IPC_SHMDT = 22 };

/* A process is traced from its first shared mapping on. */
bool tracing, threaded;
unsigned thread_exits;
static __thread struct thread *current;
static __thread uint64_t call_arguments[6];

/* The caller has the turn. */
struct thread *this_thread(void) { return current ? current : (current = new_thread()); }

static bool is_listed(const int *list, int number)
{
    while (*list && *list != number)
        list++;
    return *list;
}

void before_system_call(int number, const uint64_t arguments[6])
{
    const struct system_calls *calls = architecture->calls;

    memcpy(call_arguments, arguments, sizeof call_arguments);
    if (number == calls->clone && arguments[0] & CLONE_THREAD)
        threaded = true;
    if (tracing && !job->stopped && !is_listed(calls->unrelated, number) && !is_listed(calls->polling, number)) {
        take_turn();
        release_to_kernel(this_thread());
        thread_exits += number == calls->exit;
    }
    if (is_listed(calls->waiting, number) || is_listed(calls->polling, number))
        give_turn();
}

static void note_mapping(uint64_t address, uint64_t length, int flags, int file, uint64_t offset)
{
    char name[64];
    struct statx status = {0};

    shadow_unmap(address, length);
    if (!(flags & MAP_SHARED))
        return;
    if (flags & MAP_ANONYMOUS) {
        snprintf(name, sizeof name, "anonymous-%u", job->anonymous_count++);
        offset = 0;
    } else if (statx(file, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_BTIME, &status) == 0 && S_ISREG(status.stx_mode)) {
        /* The time of birth tells a file from an earlier one with its inode. */
        snprintf(name, sizeof name, "%x.%x-%" PRIx64 "-%x", status.stx_dev_major, status.stx_dev_minor, (uint64_t)status.stx_ino, status.stx_btime.tv_nsec);
    } else {
        return;
    }
    shadow_map(name, address, length, offset);
    tracing = true;
}

static void note_segment(int id, uint64_t address)
{
    char name[64];
    struct shmid_ds status;

    if (shmctl(id, IPC_STAT, &status))
        return;
    snprintf(name, sizeof name, "segment-%d", id);
    shadow_unmap(address, status.shm_segsz);
    shadow_map(name, address, status.shm_segsz, 0);
    tracing = true;
}

static void note_memory(int number, uint64_t result)
{
    const struct system_calls *calls = architecture->calls;
    const uint64_t *a = call_arguments;

    if (number == calls->mmap) {
        note_mapping(result, a[1], a[3], a[4], a[5]);
    } else if (number == calls->munmap) {
        shadow_unmap(a[0], a[1]);
        forget_modules();
    } else if (number == calls->mremap) {
        shadow_move(a[0], a[1], result, a[2]);
    } else if (number == calls->shmat) {
        note_segment(a[0], result);
    } else if (number == calls->shmdt) {
        shadow_detach(a[0]);
    } else if (number == calls->ipc && (uint16_t)a[0] == IPC_SHMAT) {
        note_segment(a[1], *(uint64_t *)(guest_base + a[3]));
    } else if (number == calls->ipc && (uint16_t)a[0] == IPC_SHMDT) {
        shadow_detach(a[4]);
    }
}

void after_system_call(int number, int64_t result)
{
    const struct system_calls *calls = architecture->calls;
    bool may_share = (number == calls->mmap && call_arguments[3] & MAP_SHARED) || number == calls->shmat || number == calls->ipc;

    if (number == calls->clone && result == 0) {
        /* This is the child of a fork. */
        current = NULL;
        threaded = false;
    }
    if (result < 0 || job->stopped || !(tracing || may_share) || is_listed(calls->unrelated, number) ||
        (result == 0 && is_listed(calls->polling, number)))
        return;
    take_turn();
    note_memory(number, result);
    if (tracing)
        acquire_from_kernel(this_thread());
    else
        give_turn();
}
