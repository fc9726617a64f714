/* Each function has one fault, on the line that names it. The arguments pick which run. */
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static volatile int one = 1, sink;
static char *heap;

void misaligned(void) { *(int *)(heap + one) = 1; }
void overflow(void) { sink = INT_MAX + one; }
void negation(void) { int least = INT_MIN + 1 - one; sink = -least; }
void shift(void) { sink = 1 << (40 * one); }
void signed_shift(void) { sink = -one << 2; }
void division(void) { sink = 10 / (one - 1); }
void invalid_value(void) { heap[0] = 7; sink = *(bool *)heap; }
void null_pointer(void) { int *none = one ? NULL : (int *)heap; sink = *none; }
void null_argument(void) { memcpy(heap, one ? NULL : heap, one - 1); }
void pointer_arithmetic(void) { char *end = (char *)-1L; heap = end + 2 * one; }
void array_index(void) { struct { int a[2], b[4]; } s = {0}; sink = s.a[one + 1]; }
void variable_length(void) { char none[one - 1]; sink = sizeof none; }
void past_heap(void) { sink = heap[15 + one]; }
void past_stack(void) { char small[4]; memcpy(small, heap, 4 + one); }
void after_free(void) { free(heap); sink = heap[one]; }
void freed_twice(void) { free(heap); free(heap); }
void overlap(void) { memcpy(heap, heap + one, 8 * one); }
void wild(void) { sink = *(int *)(4096L * one); }

#define RUN(fault) if (!strcmp(*argv, #fault)) fault()

int main(int argc, char **argv) {
    heap = calloc(16, 1);
    while (*++argv) {
        RUN(misaligned); RUN(overflow); RUN(negation); RUN(shift); RUN(signed_shift); RUN(division); RUN(invalid_value);
        RUN(null_pointer); RUN(null_argument); RUN(pointer_arithmetic); RUN(array_index); RUN(variable_length); RUN(past_heap);
        RUN(past_stack); RUN(after_free); RUN(freed_twice); RUN(overlap); RUN(wild);
    }
    return 0;
}
