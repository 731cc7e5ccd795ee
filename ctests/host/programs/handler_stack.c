/* A handler with a big frame and no stack of its own interrupts the core thousands of times. */
#define _GNU_SOURCE
#include "host.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/time.h>

enum { SAMPLES = 4096, WANTED_TICKS = 5000 };

static volatile sig_atomic_t ticks;
static void *volatile interrupted[SAMPLES];

static void on_tick(int number, siginfo_t *info, void *context) {
    volatile char frame[32 * 1024];
    (void)info;
    for (size_t i = 0; i < sizeof frame; i += 8)
        frame[i] = (char)number;
    interrupted[ticks++ % SAMPLES] = (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

static int samples_in_core(void) {
    int count = 0;
    Dl_info place;
    for (int i = 0; i < SAMPLES; i++)
        count += dladdr(interrupted[i], &place) && strstr(place.dli_fname, "libdunlin.so") != NULL;
    return count;
}

int main(int argc, char **argv) {
    /* Without SA_RESTART, so every system call in the library meets EINTR, from MPI_Init on. */
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO};
    struct itimerval often = {{0, 200}, {0, 200}}, seldom = {{0, 1000}, {0, 1000}};
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGPROF, &action, NULL); /* the core's own threads take this one too */
    setitimer(ITIMER_REAL, &often, NULL);
    setitimer(ITIMER_PROF, &seldom, NULL);
    start_test(&argc, &argv);
    for (int enough = 0, round = 0; !enough; round++) {
        work_the_core(1);
        enough = ticks >= WANTED_TICKS && round >= 20;
        MPI_Allreduce(MPI_IN_PLACE, &enough, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    }
    CHECK(samples_in_core() > 100);
    return finish_test();
}
