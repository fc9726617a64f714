/* A PMPI layer that breaks a real MPI in the way that FAULT names, above 10000 bytes. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int is(const char *fault) { return !strcmp(getenv("FAULT"), fault); }

static int large(int count, MPI_Datatype type)
{
    int size;
    PMPI_Type_size(type, &size);
    return count * size > 10000;
}

static int pinned(void)
{
    cpu_set_t set;
    return !sched_getaffinity(0, sizeof set, &set) && CPU_COUNT(&set) == 1;
}

static int late(void)
{
    static int calls;
    return ++calls > 300;
}

static int on_bad_host(void)
{
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    return !strcmp(host, "n2");
}

/* Returns a copy with one bit wrong, or the buffer itself. */
static const void *spoiled(const void *buffer, int count, MPI_Datatype type)
{
    int bytes;
    if (!large(count, type) || (type != MPI_BYTE && type != MPI_INT && type != MPI_DOUBLE_PRECISION))
        return buffer;
    while (is("host-hangs") && on_bad_host())
        pause();
    if (is("host-crashes") && on_bad_host())
        raise(SIGSEGV);
    if (!is("corrupt") && !(is("pinned") && pinned()) && !(is("late") && late()) && !(is("host-corrupts") && on_bad_host()))
        return buffer;
    PMPI_Type_size(type, &bytes);
    bytes *= count;
    char *copy = memcpy(malloc(bytes), buffer, bytes);
    copy[bytes - 1] ^= 0x10;
    return copy;
}

/* Leaves the launcher's reach, holding shared memory, and notes both in the file TRACES. */
static void leave_process(void)
{
    char name[64];
    if (fork() != 0)
        return;
    setsid();
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    for (int descriptor = 0; descriptor < 256; descriptor++)
        close(descriptor);
    snprintf(name, sizeof name, "/dev/shm/mpiport-fault-%d", getpid());
    int memory = open(name, O_RDWR | O_CREAT, 0600);
    if (ftruncate(memory, 4096) == 0)
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    dprintf(open(getenv("TRACES"), O_WRONLY | O_CREAT | O_APPEND, 0600), "/proc/%d %s\n", getpid(), name);
    sleep(300);
    _exit(0);
}

static int held[2], launcher;

static void *forward_slowly(void *unused)
{
    do
        usleep(20 * 1000);
    while (splice(held[0], NULL, launcher, NULL, 1 << 16, 0) > 0);
    return unused;
}

/* Stands for a launcher that is slow to read a rank's output, and drops the rest when the rank dies. */
static void hold_output(void)
{
    pthread_t thread;
    launcher = dup(STDOUT_FILENO);
    if (pipe(held) || dup2(held[1], STDOUT_FILENO) < 0 || pthread_create(&thread, NULL, forward_slowly, NULL))
        abort();
}

int MPI_Init(int *argc, char ***argv)
{
    if (getenv("TRACES"))
        leave_process();
    if (is("crash-unread"))
        hold_output();
    /* What a launcher of another stack does to a rank. */
    if (is("alone"))
        unsetenv("PMI_FD");
    int code = PMPI_Init(argc, argv), rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    /* Each start adds a byte to the file STARTS. */
    if (is("second-start") && rank == 0) {
        int starts = open(getenv("STARTS"), O_WRONLY | O_CREAT | O_APPEND, 0600);
        if (write(starts, "", 1) == 1 && lseek(starts, 0, SEEK_CUR) == 2)
            abort();
    }
    return code;
}

/* Shows the file CPUINFO in place of the kernel's. */
FILE *fopen64(const char *path, const char *mode)
{
    FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen64");
    return real(getenv("CPUINFO") && !strcmp(path, "/proc/cpuinfo") ? getenv("CPUINFO") : path, mode);
}

int MPI_Sendrecv(const void *out, int count, MPI_Datatype type, int to, int tag, void *in, int in_count, MPI_Datatype in_type,
                 int from, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    return PMPI_Sendrecv(spoiled(out, count, type), count, type, to, tag, in, in_count, in_type, from, in_tag, comm, status);
}

int MPI_Finalize(void)
{
    if (is("finalize"))
        abort();
    return PMPI_Finalize();
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    if ((is("crash") || is("crash-unread")) && large(count, type))
        raise(SIGSEGV);
    while (is("hang") && large(count, type)) {
        fputs("still trying\n", stderr);
        usleep(100 * 1000);
    }
    return PMPI_Send(spoiled(buffer, count, type), count, type, to, tag, comm);
}

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status)
{
    static char previous[1 << 14];
    static int previous_count;
    int code = PMPI_Recv(buffer, count, type, from, tag, comm, status);
    if (is("overrun") && large(count, type))
        ((char *)buffer)[count] = 1;
    if (is("stale") && count == sizeof previous) {
        if (previous_count++)
            memcpy(buffer, previous, count);
        memcpy(previous, buffer, count);
    }
    return code;
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request)
{
    return PMPI_Isend(spoiled(buffer, count, type), count, type, to, tag, comm, request);
}

int MPI_Allgather(const void *out, int count, MPI_Datatype type, void *in, int in_count, MPI_Datatype in_type, MPI_Comm comm)
{
    return PMPI_Allgather(spoiled(out, count, type), count, type, in, in_count, in_type, comm);
}

int MPI_Put(const void *buffer, int count, MPI_Datatype type, int to, MPI_Aint offset, int to_count, MPI_Datatype to_type,
            MPI_Win window)
{
    return PMPI_Put(spoiled(buffer, count, type), count, type, to, offset, to_count, to_type, window);
}

int MPI_File_write_all(MPI_File file, const void *buffer, int count, MPI_Datatype type, MPI_Status *status)
{
    return PMPI_File_write_all(file, spoiled(buffer, count, type), count, type, status);
}
