/* Start-up, which leaves the mark "loaded", finalizing, timers, info objects and memory. */
#include "fault.h"

#include <time.h>

static void start(void) {
    volatile double zero = 0;
    mark("loaded");
    if (FAULT(init_divides_by_zero, 1)) zero = 1 / zero;
}

int MPI_Init(int *argc, char ***argv) {
    start();
    return PMPI_Init(argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    start();
    return PMPI_Init_thread(argc, argv, required, provided);
}

static int is_finalizing;

int MPI_Finalize(void) {
    is_finalizing = 1;
    int error = PMPI_Finalize();
    is_finalizing = 0;
    return error;
}

int MPI_Finalized(int *finalized) {
    if (FAULT(finalized_in_callback_hangs, is_finalizing)) hang();
    return PMPI_Finalized(finalized);
}

double MPI_Wtime(void) {
    static _Thread_local long calls;
    double now = PMPI_Wtime();
    if (FAULT(wtime_slow, 1)) return now * 0.75;
    if (FAULT(wtime_fast, 1)) return now * 1.3;
    if (FAULT(wtime_whole_seconds, 1)) return (int64_t)now;
    if (FAULT(wtime_stops_in_sleep, 1)) return (double)clock() / CLOCKS_PER_SEC;
    if (FAULT(wtime_steps_back, ++calls % 500 == 0)) return now - 0.001;
    if (FAULT(wtime_wraps, 1)) return (uint32_t)(uint64_t)(now * 1e9) * 1e-9;
    if (FAULT(wtime_coarser_than_tick, 1)) return now + 1.7e9;
    return now;
}

double MPI_Wtick(void) {
    if (FAULT(wtick_is_frequency, 1)) return 1 / PMPI_Wtick();
    if (FAULT(wtick_zero, 1)) return 0;
    return PMPI_Wtick();
}

int MPI_Info_get(MPI_Info info, const char *key, int length, char *value, int *found) {
    int error = PMPI_Info_get(info, key, length, value, found);
    if (FAULT(info_get_one_short, error == MPI_SUCCESS && *found && length > 0 && strlen(value) == (size_t)length)) value[length - 1] = 0;
    return error;
}

int MPI_Info_delete(MPI_Info info, const char *key) {
    int length, found;
    if (FAULT(info_delete_missing_key_succeeds, PMPI_Info_get_valuelen(info, key, &length, &found) == MPI_SUCCESS && !found)) return MPI_SUCCESS;
    return PMPI_Info_delete(info, key);
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *base) {
    int shift = FAULT(alloc_mem_misaligned, 1) ? 8 : 0, error = PMPI_Alloc_mem(size + shift, info, base);
    if (error == MPI_SUCCESS) *(char **)base += shift;
    return error;
}

int MPI_Free_mem(void *base) { return PMPI_Free_mem(chosen("alloc_mem_misaligned") ? (char *)base - 8 : base); }
