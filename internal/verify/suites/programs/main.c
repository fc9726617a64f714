/* Runs the cases that the command line names, such as pingpong:heap, in one launch.
 *
 *   smoke ranks=N ppn=N sizes=N,N,... [prefix=DIR library=GLOB...] [device=NAME] [seconds=S] [threads=LEVEL] [carrier=memory] [emulated=1] [avoid=GLOB...] CASE...
 */
#include "smoke.h"

#include <unistd.h>

struct job job = {.case_index = -1, .size = -1, .peer = -1};

/* Every launch checks start-up before its first case, so nothing is left to do. */
void test_startup(void) {}

/* mpiport defines TESTS from its table, in the file that includes this one. */
#define DECLARE_TEST(name, team, run) void run(void);
#define LIST_TEST(name, team, run) {name, team, run},
TESTS(DECLARE_TEST)

static const struct test {
    const char *name;
    enum team team;
    void (*run)(void);
} tests[] = {TESTS(LIST_TEST)};

static void read_sizes(char *list)
{
    for (char *field = strtok(list, ","); field; field = strtok(NULL, ",")) {
        int size = atoi(field);
        if (job.size_count == COUNT(job.sizes) || size < 0 || size > MAX_MESSAGE)
            fail("launch", "size %s is too large, or one too many", field);
        job.sizes[job.size_count++] = size;
    }
}

static void read_setting(const char *name, char *value)
{
    if (!strcmp(name, "ranks"))
        job.ranks = atoi(value);
    else if (!strcmp(name, "ppn"))
        job.ranks_per_host = atoi(value);
    else if (!strcmp(name, "sizes"))
        read_sizes(value);
    else if (!strcmp(name, "seconds"))
        job.seconds = atof(value);
    else if (!strcmp(name, "threads"))
        return; /* It has counted before MPI_Init. */
    else if (!strcmp(name, "carrier"))
        job.shares_memory = !strcmp(value, "memory");
    else if (!strcmp(name, "emulated"))
        job.is_emulated = atoi(value);
    else if (!strcmp(name, "prefix"))
        job.prefix = value;
    else if (!strcmp(name, "device"))
        job.device = value;
    else if (!strcmp(name, "avoid") && job.avoided_count < COUNT(job.avoided))
        job.avoided[job.avoided_count++] = value;
    else if (!strcmp(name, "library") && job.library_count < COUNT(job.libraries))
        job.libraries[job.library_count++] = value;
    else
        fail("launch", "cannot take the setting %s", name);
}

static const struct test *find_test(const char *name)
{
    for (int i = 0; i < COUNT(tests); i++)
        if (!strcmp(name, tests[i].name))
            return &tests[i];
    fail("launch", "there is no test %s", name);
}

static void start_up(void)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check_libraries();
    if (ranks != job.ranks || job.rank < 0 || job.rank >= ranks)
        fail("launch", "it is rank %d of %d, in a job of %d; the launcher and the library do not belong together",
             job.rank, ranks, job.ranks);
    say_placement();
    job.team = EVERYONE;
    arrive();
}

/* Each case begins and ends with all ranks arrived, so a failure belongs to one case only. */
static void run_case(char *name)
{
    char *buffer = strchr(name, ':');
    if (buffer)
        *buffer++ = '\0';
    const struct test *test = find_test(name);
    job.on_heap = !buffer || strcmp(buffer, "static");
    job.case_name = name;
    job.case_index++;
    job.size = -1;
    double start = MPI_Wtime();

    if (job.rank == 0) {
        say("begin %d %s %s", job.case_index, name, buffer ? buffer : "");
        say_counters("before");
        wait_until_read();
    }
    release();
    job.team = test->team;
    job.peer = job.team == PAIR ? partner() : -1;
    if (job.team == EVERYONE) {
        take_turns(job.ranks_per_host);
        test->run();
        take_turns(0);
    } else if (job.rank == 0 || job.rank == job.ranks - 1) {
        test->run();
        release_idle_ranks();
    } else {
        idle_until_released();
    }
    job.team = EVERYONE;
    arrive();
    if (job.rank == 0) {
        say_counters("after");
        say("end %.6f", MPI_Wtime() - start); /* start-up can take under a millisecond, and 0 means not measured */
        wait_until_read();
    }
}

static int has_argument(char **arguments, const char *word)
{
    while (*arguments && strcmp(*arguments, word))
        arguments++;
    return *arguments != NULL;
}

int main(int argc, char **argv)
{
    /* Said before MPI_Init, which returns nowhere while one host is missing. */
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    say("here %s", host);

    if (has_argument(argv, "threads=multiple"))
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &job.thread_level);
    else if (has_argument(argv, "threads=single"))
        MPI_Init_thread(&argc, &argv, MPI_THREAD_SINGLE, &job.thread_level);
    else
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);

    /* The arguments are cut up in copies, so that ps still shows them whole. */
    int next = 1;
    for (; next < argc && strchr(argv[next], '='); next++) {
        char *name = strdup(argv[next]), *value = strchr(name, '=');
        *value++ = '\0';
        read_setting(name, value);
    }
    start_up();
    for (; next < argc; next++)
        run_case(strdup(argv[next]));
    release();
    wait_before_finalize();
    MPI_Finalize();
    return 0;
}
