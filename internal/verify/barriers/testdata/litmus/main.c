/* Runs the litmus program whose number is given, with a process for each of its parts. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PARTS = 3 };
typedef void part(void *shared, void *private);
extern part *const programs[][MAX_PARTS];

int main(int argc, char **argv)
{
    part *const *parts = programs[atoi(argv[argc - 1])];
    int *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), *started = shared + 512;
    int count = parts[2] ? 3 : 2, status, failed = 0;

    for (int i = 0; i < count; i++) {
        if (fork() == 0) {
            _Alignas(16) long private[2] = {0};
            /* A part that ended before another began would be ordered by the kernel. */
            __atomic_fetch_add(started, 1, __ATOMIC_SEQ_CST);
            while (__atomic_load_n(started, __ATOMIC_ACQUIRE) < count)
                continue;
            parts[i](shared, private);
            _exit(0);
        }
    }
    while (wait(&status) > 0)
        failed |= status;
    return failed != 0;
}
