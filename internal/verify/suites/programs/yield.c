/* Makes ranks take turns where they outnumber the cores. Many stacks spin inside a blocking call,
 * so that each step of a collective would wait for a whole time slice of the scheduler. */
#include "smoke.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

/* Ranks that have a core each still take turns, as the kernel may put them on the same one. Theirs are so many times longer. */
enum { UNCROWDED_TURN = 3 };

void (*on_tick)(void);

static volatile struct {
    /* crowded says that the ranks that are awake outnumber the cores. */
    int taken, crowded, by_sleeping, is_yielding, has_gone_on;
    long microseconds;
} turns;

static void set_timer(long first, long interval)
{
    struct itimerval timer = {{0, interval}, {0, first}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

/* The next turn is timed from when the rank is back, or it would be over before it began. */
static void tick(int signal)
{
    int saved = errno;
    (void)signal;
    if (on_tick)
        on_tick();
    if (turns.taken) {
        if ((turns.crowded || !turns.has_gone_on) && (turns.by_sleeping || !turns.is_yielding))
            turns.by_sleeping ? usleep(1) : sched_yield();
        turns.has_gone_on = 0;
        set_timer(turns.microseconds, 0);
    }
    errno = saved;
}

void give_way(void)
{
    if (turns.crowded && turns.by_sleeping)
        set_timer(0, 0), usleep(1), set_timer(turns.microseconds, 0);
    else
        turns.is_yielding = 1, sched_yield(), turns.is_yielding = 0;
}

void note_progress(void) { turns.has_gone_on = 1; }

static int count_cores(void)
{
    cpu_set_t allowed;
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? 0 : CPU_COUNT(&allowed);
    /* A rank that has one CPU was bound to it. */
    return cpus > 1 ? cpus : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Linux may share the cores among sessions, and a rank that the launcher has given its own then has nobody to yield to. */
static int is_scheduled_alone(void)
{
    FILE *setting = fopen("/proc/sys/kernel/sched_autogroup_enabled", "r");
    int by_session = setting && getc(setting) == '1';
    if (setting)
        fclose(setting);
    return by_session && getsid(0) == getpid();
}

/* An emulator's signals are dear, and must not take the time that they are to save. */
static long shortest_turn(void)
{
    enum { LEAST = 60, MOST = 2000, TRIES = 8, TIMES_THE_COST = 12 };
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
void take_turns(int awake)
{
    static long shortest;
    struct sigaction action = {.sa_handler = tick, .sa_flags = SA_RESTART};
    int cores = count_cores(), yields = awake && job.ranks_per_host > cores;
    turns.taken = turns.crowded = 0;
    set_timer(0, 0);
    if (yields || (awake && on_tick))
        sigaction(SIGALRM, &action, NULL);
    if (yields) {
        if (!shortest)
            shortest = shortest_turn(), turns.by_sleeping = is_scheduled_alone();
        /* With less slack than Linux's usual, the shortest sleep ends before another rank has had the core. */
        if (turns.by_sleeping)
            prctl(PR_SET_TIMERSLACK, 50000UL);
        turns.crowded = awake > cores, turns.microseconds = (turns.crowded ? 1 : UNCROWDED_TURN) * shortest, turns.taken = 1;
        set_timer(turns.microseconds, 0);
    } else if (awake && on_tick) {
        set_timer(999999, 999999);
    }
}

/* Sleeps for the whole time, whatever signals come. */
void pause_for(double seconds)
{
    for (double end = now() + seconds, left = seconds; left > 0; left = end - now())
        usleep(left < 0.5 ? (useconds_t)(left * 1e6) + 1 : 500000);
}
