/*
 * The child links against this in place of the C library. Its symbols then carry
 * no version, so it loads on a glibc older than the one that it was built with.
 */
#define STUB(name) void name(void) {}

STUB(__errno_location) STUB(__libc_start_main) STUB(abort) STUB(calloc) STUB(close)
STUB(dlerror) STUB(dlopen) STUB(dlsym) STUB(dprintf) STUB(free) STUB(memcpy)
STUB(memset) STUB(open) STUB(raise) STUB(read) STUB(strstr) STUB(time)
