/* Start-up, which only leaves the mark "loaded", and timers. */
#include "fault.h"

#include <time.h>

int MPI_Init(int *argc, char ***argv) {
    mark("loaded");
    return PMPI_Init(argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    mark("loaded");
    return PMPI_Init_thread(argc, argv, required, provided);
}

double MPI_Wtime(void) {
    static _Thread_local long calls;
    double now = PMPI_Wtime();
    if (FAULT(wtime_slow, 1)) return now * 0.75;
    if (FAULT(wtime_fast, 1)) return now * 1.3;
    if (FAULT(wtime_whole_seconds, 1)) return (int64_t)now;
    if (FAULT(wtime_stops_in_sleep, 1)) return (double)clock() / CLOCKS_PER_SEC;
    if (FAULT(wtime_steps_back, ++calls % 500 == 0)) return now - 0.001;
    return now;
}

double MPI_Wtick(void) {
    if (FAULT(wtick_is_frequency, 1)) return 1 / PMPI_Wtick();
    if (FAULT(wtick_zero, 1)) return 0;
    return PMPI_Wtick();
}
