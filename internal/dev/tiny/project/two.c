#include <shared.h>
/* begin */
int two(void) { return 1 + SHARED; }
/* end */
