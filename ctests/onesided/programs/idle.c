/* With windows open that have been in use, rank 0 sleeps outside MPI and rank 1 waits in a barrier. Each
 * reports what all its threads cost meanwhile. */
#define _GNU_SOURCE
#include "onesided.h"
#include <limits.h>
#include <pthread.h>
#include <sys/resource.h>
#include <time.h>

/* How often the process's other threads have gone to sleep. */
static long others_sleeps(void) {
    struct rusage all, own;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    return all.ru_nvcsw - own.ru_nvcsw;
}

/* Finds the fewest wake-ups in any one second. Threads take a while to settle after any event, and longer
 * on a busy machine. One that polls on a timer never does. */
static void *find_quietest_second(void *fewest) {
    enum { TENTHS = 40 };
    long counts[TENTHS + 1];
    for (int i = 0; i <= TENTHS; i++) {
        usleep(100000);
        counts[i] = others_sleeps();
        if (i >= 10 && counts[i] - counts[i - 10] < *(long *)fewest)
            *(long *)fewest = counts[i] - counts[i - 10];
    }
    return NULL;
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
    long fewest = LONG_MAX;
    pthread_t observer;
    CHECK_EQ(pthread_create(&observer, NULL, find_quietest_second, &fewest), 0);
    if (rank == 0)
        pthread_join(observer, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank != 0)
        pthread_join(observer, NULL);
    double seconds = MPI_Wtime() - start;
    report("percent", 100.0 * (double)(clock() - used) / CLOCKS_PER_SEC / seconds);
    report("wake-ups in the quietest second", fewest);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
        close_window(&windows[flavor]);
    return finish_test();
}
