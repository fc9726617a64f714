/* ranks crash|wait|sleep: a rank that needs no MPI. One that waits says so first. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void fall_over(int count) { *(volatile int *)8 = count; }

static void wait_here(int count)
{
    puts("waiting");
    fflush(stdout);
    while (count)
        pause();
}

static void sleep_here(int count) { wait_here(count); }

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "crash"))
        fall_over(argc);
    else if (!strcmp(argv[1], "sleep"))
        sleep_here(argc);
    else
        wait_here(argc);
    return 0;
}
