/* begin */
#define WORD 8
/* end */
