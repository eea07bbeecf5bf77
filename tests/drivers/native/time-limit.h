// Ends a process whose driver hangs.
#include <sys/time.h>
#include <unistd.h>

// A compiler's time is counted on the CPU, so that a busy machine fails nothing. The clock is for a driver that waits.
enum { CPU_SECONDS_FOR_A_STEP = 120, SECONDS_FOR_A_STEP = 1200 };

static void start_a_step(void) {
    struct itimerval limit = {.it_value.tv_sec = CPU_SECONDS_FOR_A_STEP};
    setitimer(ITIMER_PROF, &limit, NULL);
    alarm(SECONDS_FOR_A_STEP);
}
