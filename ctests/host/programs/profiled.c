/* Spends two seconds of processor time in MPI, two calls below main, for a profiler to sample. */
#include "host.h"

#include <time.h>

static __attribute__((noinline)) void exchange(int round) {
    double value = round, total;
    int got = -1;
    MPI_Datatype type;
    MPI_Sendrecv(&round, 1, MPI_INT, right, 0, &got, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(&value, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Type_vector(2 + round % 7, 1, 2, MPI_INT, &type);
    MPI_Type_free(&type);
    CHECK(got == round && total == value * size);
}

static __attribute__((noinline)) void solve(void) {
    clock_t end = clock() + 2 * CLOCKS_PER_SEC; /* a busy machine must not thin out the samples */
    for (int go_on = 1; go_on;) {
        for (int round = 0; round < 100; round++)
            exchange(round);
        go_on = clock() < end;
        MPI_Bcast(&go_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    solve();
    return finish_test();
}
