/* What belongs to the program, and what MPI says of itself before it has started and after it has ended. */
#include "conformance.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

struct state {
    int rounds_to_nearest, keeps_subnormals, has_long_precision, has_input, blocks_signals, has_c_locale;
    mode_t mask;
    ino_t directory;
};

static struct state first_state;
static int initialized_at_first = -1, finalized_at_first = -1, version_at_first = -1, keys_at_first;
static char library_at_first[MPI_MAX_LIBRARY_VERSION_STRING];

/* By arithmetic, which needs no libm and shows modes that fenv.h has no name for. */
static struct state read_state(void)
{
    volatile float one = 1, small = 0.75f * FLT_EPSILON, least = FLT_MIN, up = one + small, down = -one - small, half = least / 2;
    volatile long double long_one = 1, next = long_one + LDBL_EPSILON;
    struct stat directory = {0};
    sigset_t blocked;
    mode_t mask = umask(077);
    umask(mask), stat(".", &directory), sigprocmask(SIG_BLOCK, NULL, &blocked);
    return (struct state){up > 1 && down < -1, half * 2 == FLT_MIN, next > 1, fcntl(STDIN_FILENO, F_GETFD) >= 0,
                          sigismember(&blocked, SIGTERM) || sigismember(&blocked, SIGINT) || sigismember(&blocked, SIGUSR2) || sigismember(&blocked, SIGALRM),
                          !strcmp(setlocale(LC_NUMERIC, NULL), "C"), mask, directory.st_ino};
}

void expect_same_state(void)
{
    struct state s = read_state();
    expect("whether sums round to the nearest", s.rounds_to_nearest, first_state.rounds_to_nearest);
    expect("whether subnormal numbers are kept", s.keeps_subnormals, first_state.keeps_subnormals);
    expect("whether a long double has all its digits", s.has_long_precision, first_state.has_long_precision);
    expect("whether standard input is open", s.has_input || !first_state.has_input, 1);
    expect("whether signals are blocked", s.blocks_signals, first_state.blocks_signals);
    expect("whether numbers print as in the C locale", s.has_c_locale, first_state.has_c_locale);
    expect("the umask", s.mask, first_state.mask), expect("whether the working directory is the same", s.directory == first_state.directory, 1);
    first_state = s; /* The case that changed it takes the blame. */
}

static void ask_after_the_end(void)
{
    int initialized = 0, finalized = 0, version = 0, subversion;
    if (MPI_Finalized(&finalized), !finalized)
        return;
    MPI_Initialized(&initialized), MPI_Get_version(&version, &subversion);
    if (!initialized || version != MPI_VERSION)
        fail("corrupt", "after MPI_Finalize, MPI_Initialized gives %d and MPI_Get_version %d", initialized, version);
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0 || read_state().keeps_subnormals != first_state.keeps_subnormals)
        fail("corrupt", "MPI_Finalize has closed standard output, or changed how numbers are computed");
}

__attribute__((constructor)) static void ask_before_the_start(void)
{
    int subversion, length;
    first_state = read_state();
    MPI_Initialized(&initialized_at_first), MPI_Finalized(&finalized_at_first), MPI_Get_version(&version_at_first, &subversion);
    MPI_Get_library_version(library_at_first, &length);
#if MPI_VERSION >= 4
    MPI_Info info;
    MPI_Info_create(&info), MPI_Info_set(info, "key", "value"), MPI_Info_get_nkeys(info, &keys_at_first), MPI_Info_free(&info);
#endif
}

PART(communicators, process)
{
    char name[MPI_MAX_PROCESSOR_NAME] = "", first[MPI_MAX_PROCESSOR_NAME];
    int level = -1, flag = 0, length = -1, *value;
    at("MPI_Initialized", "before MPI_Init");
    expect("the flag", initialized_at_first, 0), expect("MPI_Finalized", finalized_at_first, 0), expect("MPI_Get_version", version_at_first, MPI_VERSION);
    /* A library that was linked with -ffast-math does this as it is loaded. */
    AT("MPI_Init"), expect("whether subnormal numbers are kept", read_state().keeps_subnormals, 1);
    AT("MPI_Query_thread");
    MPI_Query_thread(&level), MPI_Is_thread_main(&flag), expect("whether this is the main thread", flag != 0, 1);
    expect("whether it is a level", level == MPI_THREAD_SINGLE || level == MPI_THREAD_FUNNELED || level == MPI_THREAD_SERIALIZED || level == MPI_THREAD_MULTIPLE, 1);
    expect("the level, beside what MPI_Init_thread gave,", level, job.thread_level);
    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    at("MPI_Get_library_version", "before MPI_Init"), MPI_Get_library_version(library, &length), expect_text(library_at_first, strlen(library_at_first), library);
    at("MPI_Info_create", "before MPI_Init"), expect("the number of keys", keys_at_first, MPI_VERSION >= 4);
    AT("MPI_Get_processor_name");
    MPI_Get_processor_name(name, &length), MPI_Bcast(memcpy(first, name, sizeof name), sizeof name, MPI_CHAR, 0, world);
    expect("whether there is a name", length > 0, 1);
    if (job.shares_memory)
        expect_text(name, length, first);
    AT("MPI_Comm_get_attr");
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_HOST, &value, &flag), expect("whether MPI_HOST is a rank", !flag || *value == MPI_PROC_NULL || (*value >= 0 && *value < ranks), 1);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &value, &flag), expect("MPI_APPNUM", flag && *value != -1 ? *value : 0, 0);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &value, &flag), expect("whether MPI_UNIVERSE_SIZE is a number of processes", !flag || (*value >= 0 && *value < 1 << 24), 1);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &value, &flag), length = flag ? *value : 0;
    MPI_Bcast(&length, 1, MPI_INT, 0, world), expect("MPI_TAG_UB, beside rank 0's,", flag ? *value : 0, length);
    AT("MPI_Pcontrol"), expect("the result", MPI_Pcontrol(1), MPI_SUCCESS);
    atexit(ask_after_the_end);
}
