/* For the counter check: OPAL's timer, opened as opal_init opens it. */
#include "opal_config.h"

#include <stdlib.h>

#include "opal/mca/timer/base/base.h"
#include "opal/runtime/opal.h"
#include MCA_timer_IMPLEMENTATION_HEADER

#if defined(OPAL_MCA_TIMER_BASE_TIMER_BASE_RDTIME_H)
#define TIMER "rdtime"
#elif defined(OPAL_TIMER_IS_CLOCK_GETTIME)
#define TIMER "clock_gettime"
#elif !OPAL_TIMER_CYCLE_SUPPORTED && !OPAL_TIMER_USEC_SUPPORTED
#define TIMER "the null timer"
#elif defined(__aarch64__)
#define TIMER "timer/linux (cntvct_el0)"
#elif defined(__powerpc__)
#define TIMER "timer/linux (the time base)"
#elif defined(__x86_64__) || defined(__i386__)
#define TIMER "timer/linux (rdtsc, or clock_gettime where that is not steady)"
#else
#define TIMER MCA_timer_IMPLEMENTATION_HEADER
#endif

/* Until its framework is open, timer/linux stands in clock_gettime for the counter. */
static void open_timer(void)
{
    if (0 != opal_init_util(NULL, NULL) || 0 != mca_base_framework_open(&opal_timer_base_framework, 0)) {
        exit(1);
    }
}
