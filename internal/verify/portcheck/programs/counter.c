/* Follows a recipe's code, and reads its timer before and after a pause. */
#include <stdio.h>
#include <time.h>

static double mpiport_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double) now.tv_sec + (double) now.tv_nsec * 1e-9;
}

int main(void)
{
    const struct timespec mpiport_pause = {0, 50000000};
    long double mpiport_first, mpiport_ticks;
    double mpiport_start, mpiport_took;

    /* First, so that a trap can be blamed on it. */
    printf("mpiport-timer %s\n", MPIPORT_TIMER);
    fflush(stdout);
    MPIPORT_START;
    mpiport_first = (long double) (MPIPORT_TICKS); /* the first reading may be slow */
    mpiport_seconds();
    mpiport_first = (long double) (MPIPORT_TICKS);
    mpiport_start = mpiport_seconds();
    /* A timer that counts whole seconds is given the time to do so. */
    do {
        nanosleep(&mpiport_pause, NULL);
        mpiport_ticks = (long double) (MPIPORT_TICKS) - mpiport_first;
        mpiport_took = mpiport_seconds() - mpiport_start;
    } while (mpiport_ticks == 0 && mpiport_took < 1.1);
    printf("mpiport-reading %.17g %.17g %.17g %.17g\n", (double) mpiport_first, (double) mpiport_ticks, mpiport_took, (double) (MPIPORT_HZ));
    return 0;
}
