/* With windows open that have been in use, rank 0 sleeps outside MPI and rank 1 waits in a barrier. Each
 * reports what all its threads cost meanwhile. */
#include "onesided.h"
#include <sys/resource.h>
#include <time.h>

static long sleeps(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

int main(int argc, char **argv) {
    struct window windows[FLAVORS];
    start_test(&argc, &argv);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        struct window *w = &windows[flavor];
        *w = open_window(flavor, sizeof(long));
        begin_epoch(w, LOCK_SHARED);
        fetch_and_op(w, w->next, 0, MPI_SUM, 1);
        end_epoch(w, LOCK_SHARED);
    }
    double start = MPI_Wtime();
    clock_t used = clock();
    long slept = sleeps();
    if (rank == 0)
        sleep(3);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;
    report("percent", 100.0 * (double)(clock() - used) / CLOCKS_PER_SEC / seconds);
    report("wake-ups a second", (sleeps() - slept) / seconds);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
        close_window(&windows[flavor]);
    return finish_test();
}
