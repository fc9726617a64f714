/* The files of a traced job: the state that its processes share, and the trace, which has a JSON object on each line. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model.h"

struct job *job;
static char *state_directory, *trace_path;

static void die(const char *path)
{
    fprintf(stderr, "mpiport's QEMU plug-in: %s: %s\n", path, strerror(errno));
    _exit(1);
}

void open_files(const char *state, const char *trace)
{
    state_directory = strdup(state);
    trace_path = strdup(trace);
    job = map_state("job", sizeof *job);
}

/* The file is sparse. It only ever grows, as another process may have mapped more of it. */
void *map_state(const char *name, size_t length)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/barriers-%s", state_directory, name);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || (lseek(file, 0, SEEK_END) < (off_t)length && ftruncate(file, length)))
        die(path);
    void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file, 0);
    if (memory == MAP_FAILED)
        die(path);
    /* Reading ahead would fill the holes, and a core would hold them. */
    madvise(memory, length, MADV_RANDOM);
    madvise(memory, length, MADV_DONTDUMP);
    close(file);
    return memory;
}

/* No file stays open, as the guest shares our descriptors and may close them. */
void emit(const char *format, ...)
{
    va_list arguments;
    int file = open(trace_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);

    va_start(arguments, format);
    if (file < 0 || vdprintf(file, format, arguments) < 0)
        die(trace_path);
    va_end(arguments);
    close(file);
}

void emit_module(unsigned id, const char *path)
{
    char quoted[6 * sizeof job->modules[0]], *end = quoted;

    for (*end = 0; *path; path++)
        end += sprintf(end, (unsigned char)*path < ' ' || strchr("\"\\", *path) ? "\\u%04x" : "%c", *path);
    emit("{\"module\":{\"id\":%u,\"path\":\"%s\"}}\n", id, quoted);
}

void stop_tracing(const char *reason)
{
    if (!job->stopped)
        emit("{\"stopped\":\"%s\"}\n", reason);
    job->stopped = true;
}
