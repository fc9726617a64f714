/* Stands for every conformance test under an MPI that is too old to compile them. */
#define SKIP_TEST(name, team, run)                                                                                     \
    void run(void)                                                                                                     \
    {                                                                                                                  \
        if (job.rank == 0)                                                                                             \
            say("skip it needs MPI 3.0, and this is %d.%d", MPI_VERSION, MPI_SUBVERSION);                              \
    }
TESTS(SKIP_TEST)
