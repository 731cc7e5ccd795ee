/* Fits batches of a kernel into a budget of time. */
#include "kernel.h"
#include <stdlib.h>

enum { MIN_BATCHES = 3, MAX_BATCHES = 64, BATCHES_IN_BUDGET = 20, LONGER_WHEN_AVERAGED = 4 };
enum { CACHABLE = 8 << 20 };

static long steps_done;

/* Every rank gets the same answer, and so makes the same choices from it. */
static double slowest(double seconds) {
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return seconds;
}

static double time_batch(const struct kernel *k, long steps) {
    batch++;
    k->fixture->refresh(k);
    /* The first step finds the caches as the refresh left them, which would tell most on short batches. */
    if (bytes <= CACHABLE) {
        k->step();
        steps_done++;
    }
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (long i = 0; i < steps; i++)
        k->step();
    double seconds = slowest(MPI_Wtime() - start);
    steps_done += steps;
    if (!k->fixture->intact(k))
        fail("wrong data", k->name);
    return seconds;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *samples, int n) {
    qsort(samples, n, sizeof *samples, ascending);
    return (samples[(n - 1) / 2] + samples[n / 2]) / 2;
}

static double mean(const double *samples, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += samples[i];
    return sum / n;
}

/* The batch size comes from the clock, so a library that crawls takes few steps. */
struct timing time_kernel(const struct kernel *k, double budget) {
    double samples[MAX_BATCHES];
    long steps = 1;
    steps_done = 0;
    if (k->fixture->averaged)
        budget *= LONGER_WHEN_AVERAGED;
    time_batch(k, steps); /* connects, and touches the pages */
    /* Twice in a row, lest one interruption leave the batches short. */
    while ((samples[0] = time_batch(k, steps)) < budget / BATCHES_IN_BUDGET ||
           (samples[1] = time_batch(k, steps)) < budget / BATCHES_IN_BUDGET)
        steps *= 2;

    int n = 2;
    double start = MPI_Wtime();
    while (n < MIN_BATCHES || (n < MAX_BATCHES && slowest(MPI_Wtime() - start) < budget))
        samples[n++] = time_batch(k, steps);
    double seconds = k->fixture->averaged ? mean(samples, n) : median(samples, n);
    return (struct timing){seconds / (double)(steps * k->operations), steps_done * k->operations};
}
