#define TINY_VERSION "1.0"
#include_next <mpi.h>
