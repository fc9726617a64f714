#include "trigger.h"

#include <dlfcn.h>
#include <fenv.h>
#include <time.h>

static double system_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* keeps_time reads the system's clock on both sides of each MPI_Wtime, so no delay fails a sound one. */
static void keeps_time(void) {
    for (int i = 0; i < 3; i++) {
        double before_start = system_time(), start = MPI_Wtime(), after_start = system_time();
        usleep(50000);
        double before_end = system_time(), end = MPI_Wtime(), after_end = system_time();
        CHECK(end - start > 0.95 * (before_end - after_start) && end - start < 1.05 * (after_end - before_start));
    }
}

TRIGGER(wtime_slow) { keeps_time(); }
TRIGGER(wtime_fast) { keeps_time(); }
TRIGGER(wtime_whole_seconds) { keeps_time(); }
TRIGGER(wtime_stops_in_sleep) { keeps_time(); }

TRIGGER(wtime_steps_back) {
    double before = MPI_Wtime();
    for (int i = 0; i < 5000; i++) {
        double now = MPI_Wtime();
        CHECK(now >= before);
        before = now;
    }
}

TRIGGER(wtick_is_frequency) { CHECK(MPI_Wtick() < 1); }
TRIGGER(wtick_zero) { CHECK(MPI_Wtick() > 0); }

TRIGGER(wtime_wraps) {
    double start = MPI_Wtime();
    usleep(4400000);
    CHECK(MPI_Wtime() - start > 4.3);
}

TRIGGER(wtime_coarser_than_tick) {
    volatile double now = MPI_Wtime(), next = now + MPI_Wtick();
    CHECK(next > now);
}

TRIGGER(info_get_one_short) {
    MPI_Info info;
    char value[6];
    int found;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", "value");
    MPI_Info_get(info, "key", 5, value, &found);
    CHECK(found && strcmp(value, "value") == 0);
}

TRIGGER(alloc_mem_misaligned) {
    void *base;
    MPI_Alloc_mem(64, MPI_INFO_NULL, &base);
    CHECK((uintptr_t)base % _Alignof(long double) == 0);
    MPI_Free_mem(base);
}

static int ask_finalized(MPI_Comm comm, int key, void *value, void *state) {
    int finalized;
    (void)comm, (void)key, (void)value, (void)state;
    MPI_Finalized(&finalized);
    CHECK(!finalized);
    return MPI_SUCCESS;
}

TRIGGER(finalized_in_callback_hangs) {
    int key;
    DEADLINE();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, ask_finalized, &key, NULL);
    MPI_Comm_set_attr(SELF, key, NULL);
}

/* The trap must be set before main starts MPI. glibc passes a constructor the arguments. */
__attribute__((constructor)) static void trap_division(int argc, char **argv) {
    if (argc != 2 || strcmp(argv[1], "init_divides_by_zero") != 0) return;
    int (*enable)(int) = (int (*)(int))dlsym(dlopen("libm.so.6", RTLD_NOW), "feenableexcept");
    enable(FE_DIVBYZERO);
}

TRIGGER(init_divides_by_zero) {}

TRIGGER(info_delete_missing_key_succeeds) {
    MPI_Info info;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN), MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    MPI_Info_create(&info);
    CHECK(MPI_Info_delete(info, "key") != MPI_SUCCESS);
}
