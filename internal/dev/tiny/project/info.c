#include <stdio.h>
#include "config.h"
#if HAVE_EXTRA
#include <tiny-extra.h>
#else
#define EXTRA 0
#endif
#ifndef FLAG
#define FLAG 0
#endif

int one(void), two(void);

int main(void) {
    printf("%s one=%d two=%d wide=%d level=%d flag=%d extra=%d\n", GREETING, one(), two(), WIDE, LEVEL, FLAG, EXTRA);
    return 0;
}
