/* Keeps track of the call under way, and reports what is wrong with it. */
#include "conformance.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>

MPI_Comm world;
int me, ranks, before, after;
double clock_went_back;

static struct {
    const char *call, *type, *op;
    char detail[384];
    /* Counts the calls of at. */
    volatile unsigned serial;
    unsigned reported_serial;
    int reports;
} subject = {.call = "-"};

static const char *or_dash(const char *name) { return name ? name : "-"; }

static void say_subject(const char *verb, const char *text)
{
    say("%s %d %d %s %s %s %s%s%s", verb, job.case_index, job.rank, subject.call, or_dash(subject.type), or_dash(subject.op),
        subject.detail, *subject.detail && *text ? ": " : "", text);
}

void with(const char *type, const char *op)
{
    subject.type = type;
    subject.op = op;
}

void at(const char *call, const char *format, ...)
{
    static double last_progress, last_wtime = -DBL_MAX;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(subject.detail, sizeof subject.detail, format, arguments);
    va_end(arguments);
    subject.call = call;
    note_progress();
    if (++subject.serial % 8)
        return;

    double wtime = MPI_Wtime();
    if (last_wtime - wtime > clock_went_back)
        clock_went_back = last_wtime - wtime;
    last_wtime = wtime;
    if (job.rank == 0 && now() - last_progress > 1) {
        say("alive");
        last_progress = now();
    }
}

/* One line for each call of at, as a wrong element seldom comes alone. */
void wrong(const char *format, ...)
{
    enum { MAX_REPORTS = 2000, REPORTS_AT_ONCE = 8 };
    char text[512];
    va_list arguments;
    if (subject.reported_serial == subject.serial || subject.reports++ >= MAX_REPORTS)
        return;
    subject.reported_serial = subject.serial;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say_subject("wrong", text);
    if (subject.reports < REPORTS_AT_ONCE || subject.reports % REPORTS_AT_ONCE == 0)
        wait_until_read();
}

int is_avoided(void)
{
    static int reported_in[COUNT(job.avoided)];
    char name[200];
    if (job.avoided_count)
        snprintf(name, sizeof name, "%s/%s/%s", job.case_name, subject.call, or_dash(subject.type));
    for (int i = 0; i < job.avoided_count; i++)
        if (!fnmatch(job.avoided[i], name, FNM_PATHNAME)) {
            if (me == 0 && reported_in[i] != job.case_index + 1)
                wrong("not run, as it would crash or hang");
            reported_in[i] = job.case_index + 1;
            return 1;
        }
    return 0;
}

int expect(const char *what, long long got, long long want)
{
    if (got != want)
        wrong("%s is %lld, and should be %lld", what, got, want);
    return got == want;
}

int expect_bytes(const char *what, const void *got, const void *want, size_t bytes)
{
    const unsigned char *g = got, *w = want;
    size_t i = 0;
    if (!bytes || same_bytes(got, want, bytes))
        return 1;
    while (i < bytes - 1 && g[i] == w[i])
        i++;
    wrong("byte %lu of %lu in %s is 0x%02x, and should be 0x%02x", (unsigned long)i, (unsigned long)bytes, what, g[i], w[i]);
    return 0;
}

void expect_text(const char *got, int length, const char *want)
{
    if (strcmp(got, want))
        wrong("it gives \"%.60s\", and should give \"%.60s\"", got, want);
    expect("the length", length, strlen(want));
}

void expect_status(MPI_Status *status, int source, int tag, MPI_Datatype type, int count)
{
    int got = -1;
    MPI_Get_count(status, type, &got);
    expect("the status's source", status->MPI_SOURCE, source);
    expect("the status's tag", status->MPI_TAG, tag);
    expect("the status's count", got, count);
    status->MPI_SOURCE = status->MPI_TAG = -77;
}

void expect_class(int code, int want)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(code, &class);
    expect("the error's class", class, want);
}

void skip(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (job.rank == 0)
        say("skip %s", text);
}

static void fail_with(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    for (char *newline; (newline = strchr(text, '\n'));)
        *newline = ' ';
    say_subject("stopped", "");
    fail("crash", "%s has failed: %s", subject.call, text);
}

static void on_comm_error(MPI_Comm *comm, int *code, ...) { (void)comm, fail_with(*code); }
static void on_window_error(MPI_Win *window, int *code, ...) { (void)window, fail_with(*code); }

static void handle_errors_with(MPI_Errhandler handler)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler), MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

void return_errors(void) { handle_errors_with(MPI_ERRORS_RETURN); }

void report_errors(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_comm_error, &handler), handle_errors_with(handler), MPI_Errhandler_free(&handler);
}

void watch_window(MPI_Win window)
{
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(on_window_error, &handler);
    MPI_Win_set_errhandler(window, handler);
    MPI_Errhandler_free(&handler);
}

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction earlier_actions[COUNT(fatal_signals)];

/* On return the fault happens again, and so the stack's own handler or the core dump sees it where it was. */
static void on_fatal_signal(int signal, siginfo_t *info, void *context)
{
    (void)context;
    say_subject("stopped", "");
    wait_until_read();
    for (int i = 0; i < COUNT(fatal_signals); i++)
        sigaction(fatal_signals[i], &earlier_actions[i], NULL);
    if (info->si_code <= 0)
        raise(signal);
}

/* A stack's failed assertion may end the process this way. */
static void on_early_exit(void)
{
    if (world != MPI_COMM_NULL)
        say_subject("stopped", ""), wait_until_read();
}

static void report_long_call(void)
{
    enum { LONG_SECONDS = 2 };
    static unsigned serial;
    static double since;
    if (serial != subject.serial) {
        serial = subject.serial;
        since = now();
    } else if (since > 0 && now() - since > LONG_SECONDS) {
        say_subject("stuck", "");
        since = 0;
    }
}

void join_world(MPI_Comm comm)
{
    MPI_Comm_rank(world = comm, &me), MPI_Comm_size(comm, &ranks);
    before = (me + ranks - 1) % ranks, after = (me + 1) % ranks;
}

void begin_part(void)
{
    if (!on_tick) {
        struct sigaction action = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO};
        for (int i = 0; i < COUNT(fatal_signals); i++)
            sigaction(fatal_signals[i], &action, &earlier_actions[i]);
        atexit(on_early_exit);
        on_tick = report_long_call;
        take_turns(job.ranks_per_host);
        report_errors(), start_clock(), keep_freed_memory();
    }
    join_world(MPI_COMM_WORLD);
    if (ranks < 2 || ranks > MAX_RANKS)
        fail("launch", "the conformance tests take 2 to %d ranks, and not %d", MAX_RANKS, ranks);
    subject.reports = 0;
    with(NULL, NULL);
    AT("MPI_Comm_dup");
    MPI_Comm_dup(MPI_COMM_WORLD, &world);
}

void end_part(void)
{
    with(NULL, NULL);
    at("-", "after the calls of this case"), expect_same_state();
    AT("MPI_Comm_free");
    MPI_Comm_free(&world);
}

void repeat(void (*check)(int round), int rounds, double seconds)
{
    double start = now();
    for (int round = 0, goes_on = 1; goes_on; round++) {
        check(round);
        /* The first look comes early, as a round may be long. */
        if (round == 9 || round % 100 == 99)
            goes_on = round + 1 < rounds && now() - start < 0.03 + seconds * round / rounds, MPI_Bcast(&goes_on, 1, MPI_INT, 0, world);
    }
}

uint64_t random_of(register uint64_t seed)
{
    for (register int round = 0; round < 3; round++)
        seed = (seed ^ seed >> 29) * 6364136223846793005u + 1442695040888963407u;
    return seed ^ seed >> 32;
}
