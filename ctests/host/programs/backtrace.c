/* A backtrace of a rank that is blocked in MPI reaches the program's own frames. */
#define _GNU_SOURCE
#include "host.h"

#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static void *volatile wanted;
static volatile sig_atomic_t found;

static void look(int signal) {
    void *frames[32];
    (void)signal;
    for (int i = backtrace(frames, 32) - 1; i >= 0; i--)
        found |= frames[i] == wanted;
}

__attribute__((noinline)) static void block(void) {
    wanted = __builtin_return_address(0);
    MPI_Barrier(MPI_COMM_WORLD);
    wanted = NULL;
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    if (rank == 0) {
        look(0); /* loads the unwinder, which a handler must not do */
        signal(SIGALRM, look);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
    } else {
        sleep(1);
    }
    block();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    CHECK(found || rank != 0);
    return finish_test();
}
