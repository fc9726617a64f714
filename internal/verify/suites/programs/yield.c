/* Makes ranks take turns where they outnumber the cores. Many stacks spin inside a blocking call,
 * so that each step of a collective would wait for a whole time slice of the scheduler. */
#include "smoke.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

void (*on_tick)(void);
static volatile sig_atomic_t yielding;

static void tick(int signal)
{
    int saved = errno;
    (void)signal;
    if (yielding)
        sched_yield();
    if (on_tick)
        on_tick();
    errno = saved;
}

static int oversubscribed(void)
{
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? 0 : CPU_COUNT(&allowed);
    /* A rank that has one CPU was bound to it. */
    return job.ranks_per_host > (cpus > 1 ? cpus : sysconf(_SC_NPROCESSORS_ONLN));
}

/* An emulator's signals are dear, and must not take the time that they are to save. */
static long microseconds_between_yields(void)
{
    enum { LEAST = 100, MOST = 2000, TRIES = 8, TIMES_THE_COST = 12 };
    double cost = 1;
    for (int i = 0; i < TRIES; i++) {
        double start = now();
        raise(SIGALRM);
        double took = now() - start;
        cost = took < cost ? took : cost;
    }
    double period = cost * 1e6 * TIMES_THE_COST;
    return period < LEAST ? LEAST : period > MOST ? MOST : (long)period;
}

/* With enough cores there is no timer, or a slow one for on_tick. */
void take_turns(int wanted)
{
    struct sigaction action = {.sa_handler = tick, .sa_flags = SA_RESTART};
    struct itimerval timer = {{0, 0}, {0, 0}};
    int yield = wanted && oversubscribed();
    yielding = 0;
    if (yield || (wanted && on_tick)) {
        sigaction(SIGALRM, &action, NULL);
        timer.it_interval.tv_usec = timer.it_value.tv_usec = yield ? microseconds_between_yields() : 999999;
    }
    yielding = yield;
    setitimer(ITIMER_REAL, &timer, NULL);
}

/* Sleeps for the whole time, whatever signals come. */
void pause_for(double seconds)
{
    for (double end = now() + seconds, left = seconds; left > 0; left = end - now())
        usleep(left < 0.5 ? (useconds_t)(left * 1e6) + 1 : 500000);
}
