/* Linked into each of a suite's programs, through the linker's --wrap.
 *
 * Many stacks spin inside a blocking call, so that with more ranks than cores each message waits for a
 * time slice. A timer makes every thread give way. Unlike our own tests, these programs sleep, spawn and
 * start threads as they please, so each thread has its own timer, which slows down while it is blocked. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_NS = 50000, MOST_NS = 2000000, BLOCKED_NS = 8000000, TIMES_THE_COST = 8, CORES_FOR_A_RANK = 4 };

/* Zero while there are cores enough. */
static long period_ns;
/* Set if the library gives way by itself. Then only a program with threads gets timers. */
static int library_yields;
static __thread timer_t timer;
static __thread volatile sig_atomic_t has_timer;
static __thread long wait_ns;
static __thread long long used_ns;

static long long nanoseconds(clockid_t clock)
{
    struct timespec t = {0, 0};
    clock_gettime(clock, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}

/* The timer fires once: one that ran on during the sleep would leave no time for work. */
static void arm(void)
{
    struct itimerspec once = {{0, 0}, {0, wait_ns}};
    used_ns = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    timer_settime(timer, 0, &once, NULL);
}

static void tick(int signal)
{
    int saved = errno;
    (void)signal;
    if (has_timer) {
        int blocked = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - used_ns < wait_ns / 2;
        wait_ns = !blocked ? period_ns : wait_ns < BLOCKED_NS ? 2 * wait_ns : wait_ns;
        /* sched_yield passes the core only within a scheduling group, and Linux may make
         * one of each session, which some launchers give to each rank. */
        if (!blocked)
            nanosleep(&(struct timespec){0, 1000}, NULL);
        arm();
    }
    errno = saved;
}

static void start_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
#ifdef sigev_notify_thread_id
    event.sigev_notify_thread_id = syscall(SYS_gettid);
#else
    event._sigev_un._tid = syscall(SYS_gettid);
#endif
    if (period_ns && !has_timer && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) {
        wait_ns = period_ns;
        has_timer = 1;
        arm();
    }
}

static void stop_timer(void *unused)
{
    (void)unused;
    if (has_timer) {
        has_timer = 0;
        timer_delete(timer);
    }
}

/* A list counts neither threads nor spawned ranks, so each rank is allowed several cores. */
static int short_of_cores(void)
{
    const char *ranks = getenv("MPIPORT_RANKS_PER_HOST");
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    return !ranks || atol(ranks) * CORES_FOR_A_RANK > cores;
}

/* An emulator's signals are dear, and must not take the time that they are to save. */
static long measure_period(void)
{
    long long cost = MOST_NS;
    for (int i = 0; i < 8; i++) {
        long long start = nanoseconds(CLOCK_MONOTONIC);
        raise(SIGALRM);
        long long took = nanoseconds(CLOCK_MONOTONIC) - start;
        cost = took < cost ? took : cost;
    }
    cost *= TIMES_THE_COST;
    return cost < LEAST_NS ? LEAST_NS : cost > MOST_NS ? MOST_NS : cost;
}

/* A program spawns itself as ./NAME, and a job runs in an empty directory. */
static void link_here(const char *program)
{
    const char *slash = strrchr(program, '/');
    if (program[0] == '/' && symlink(program, slash + 1) != 0)
        errno = 0; /* Another rank was first. */
}

__attribute__((constructor)) static void prepare_rank(void)
{
    struct sigaction action = {.sa_handler = tick, .sa_flags = SA_RESTART};
    link_here(program_invocation_name);
    if (short_of_cores()) {
        sigaction(SIGALRM, &action, NULL);
        period_ns = measure_period();
        /* With less slack than Linux's usual, the shortest sleep ends before another rank has had the core. */
        prctl(PR_SET_TIMERSLACK, 50000UL);
        /* Open MPI's launcher keeps the ranks in one session. Its one-sided access waits for the target
         * at every step, and takes up to nine times as long if that sleeps. */
        if (getenv("OMPI_COMM_WORLD_SIZE"))
            library_yields = setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0) == 0;
    }
}

/* The timer starts late, as a stack that is setting up its connections may not expect a signal. */
int __real_MPI_Init(int *argc, char ***argv);
int __wrap_MPI_Init(int *argc, char ***argv)
{
    int status = __real_MPI_Init(argc, argv);
    if (!library_yields)
        start_timer();
    return status;
}

int __real_MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int status = __real_MPI_Init_thread(argc, argv, required, provided);
    if (!library_yields)
        start_timer();
    return status;
}

struct thread {
    void *(*function)(void *);
    void *argument;
};

static void *run_thread(void *given)
{
    struct thread thread = *(struct thread *)given;
    void *answer;
    free(given);
    start_timer();
    pthread_cleanup_push(stop_timer, NULL);
    answer = thread.function(thread.argument);
    pthread_cleanup_pop(1);
    return answer;
}

int __real_pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *), void *argument);
int __wrap_pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
    struct thread *thread = malloc(sizeof *thread);
    if (!thread)
        return EAGAIN;
    *thread = (struct thread){function, argument};
    if (library_yields)
        start_timer();
    int status = __real_pthread_create(id, attributes, run_thread, thread);
    if (status)
        free(thread);
    return status;
}

/* MPICH's programs do nothing unless MPI_UNIVERSE_SIZE exceeds their own job, and their children ask too. Where
 * that is the number of cores, they would pass untried or wait for children that have left. Our launchers oversubscribe. */
int __wrap_MTestSpawnPossible(int *possible)
{
    *possible = 1;
    return 0;
}

/* A signal would cut these two short. */
int __wrap_usleep(useconds_t microseconds)
{
    struct timespec left = {microseconds / 1000000, microseconds % 1000000 * 1000L};
    while (nanosleep(&left, &left) && errno == EINTR)
        continue;
    return 0;
}

unsigned __wrap_sleep(unsigned seconds)
{
    while (seconds--)
        __wrap_usleep(1000000);
    return 0;
}
