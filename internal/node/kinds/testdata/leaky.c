/* Makes shared memory under a name, and hangs in an orphan with a session of its own.
 * Prints "ready PID SEGMENT" from that orphan. Its parent ends, or with a second argument hangs too. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int told[2], fd, segment;
    char byte;
    if (pipe(told)) return 1;
    if (fork()) {
        close(told[1]);
        if (read(told[0], &byte, 1) != 1) return 1;
        while (argc > 2) pause();
        return 0;
    }
    setsid();
    if (fork()) return 0;
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    fd = shm_open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0600);
    segment = shmget(IPC_PRIVATE, 4096, 0600);
    if (fd < 0 || segment < 0 || mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED) return 1;
    close(fd);
    printf("ready %d %d\n", (int)getpid(), segment);
    fflush(stdout);
    if (write(told[1], "", 1) != 1) return 1;
    for (;;) pause();
}
