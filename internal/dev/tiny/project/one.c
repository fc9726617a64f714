#include <shared.h>
/* begin */
int one(void) { return 1 + SHARED; }
/* end */
