/* trouble crash|hang|echo ARGUMENT...: the last rank gets into trouble, while the others wait for it. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static void fall_over(void) { *(volatile int *)8 = 1; }

__attribute__((noinline)) static void sleep_for_ever(void)
{
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(argv[1], "hang"))
        fputs("stuck\n", stderr);
    if (!strcmp(argv[1], "echo")) {
        long bytes = 0;
        while (getchar() != EOF)
            bytes++;
        printf("rank %d of %d read %ld", rank, ranks, bytes);
        for (int i = 2; i < argc; i++)
            printf(" <%s>", argv[i]);
        puts("");
    } else if (rank == ranks - 1) {
        strcmp(argv[1], "crash") ? sleep_for_ever() : fall_over();
    } else if (!strcmp(argv[1], "hang")) {
        /* Unlike a barrier, this keeps every waiting rank at one place, and off the CPU. */
        sleep(3600);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
