/* Prints its architecture, its user and its C library's file; with an argument, from a program that it starts. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

int main(int argc, char **argv) {
    struct utsname name;
    Dl_info library;
    if (argc > 1) return execl(argv[0], argv[0], (char *)NULL);
    if (uname(&name) || !dladdr(stdout, &library)) return 1;
    printf("%s %d %s\n", name.machine, (int)getuid(), library.dli_fname);
    return 0;
}
