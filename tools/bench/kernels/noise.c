/* A fixed amount of arithmetic between allreduces, so that whatever delays one rank delays both. */
#include "kernel.h"

/* About 100 us: each link waits 6 cycles for the one before, wherever the linker puts the loop. */
enum { CHAIN = 60000 };

static volatile double state = 1;

static void compute_and_reduce(void) {
    double x = state;
    for (int i = 0; i < CHAIN; i++)
        x = x * 0.999 + 0.002;
    state = x;
    MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, WORLD);
}

static const struct fixture averaged = {open_doubles, refresh_doubles, doubles_intact, close_doubles, 1};

const struct kernel noise_kernels[] = {
    {"noise", &averaged, compute_and_reduce, 1, 1, sum_of_all},
    {0},
};
