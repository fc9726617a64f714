/* The lines that the driver reads. Rank 0 alone reports progress, so that it arrives in order. */
#include "smoke.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* One unbuffered write a line: ranks do not interleave, and a crash leaves nothing unwritten. */
void say(const char *format, ...)
{
    char line[2048] = "@smoke ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';
    while (write(STDOUT_FILENO, line, length) < 0 && errno == EINTR) {
    }
}

/* Waits until the launcher has read what was said. On an abort, Hydra drops what is
 * still in the pipe, and the failure would be put down to an earlier size. */
void wait_until_read(void)
{
    enum { SLEEP_MICROSECONDS = 100, MAX_SLEEPS = 10000 };
    struct stat output;
    int unread;
    if (fstat(STDOUT_FILENO, &output) || !S_ISFIFO(output.st_mode))
        return;
    for (int sleeps = 0; sleeps < MAX_SLEEPS && !ioctl(STDOUT_FILENO, FIONREAD, &unread) && unread > 0; sleeps++)
        usleep(SLEEP_MICROSECONDS);
}

void fail(const char *class, const char *format, ...)
{
    char reason[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    say("suspects %d %d", job.rank, job.peer);
    say("fail %d %d %s rank %d: %s", job.case_index, job.size, class, job.rank, reason);

    /* An abort can overtake the output. The driver ends the job once it has read the line. */
    pause_for(10);
    MPI_Abort(MPI_COMM_WORLD, 1);
    _exit(1);
}

/* Names the call that a crash or a hang would be in. */
void doing(const char *what)
{
    if (job.rank == 0) {
        say("doing %s", what);
        wait_until_read();
    }
}
