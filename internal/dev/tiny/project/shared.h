/* begin */
#define SHARED 0
/* end */
