/* Moves a known amount of data, for the test to compare with the network's counters. */
#include "../../standard/check.h"

enum { COUNT = 1 << 20 }; /* 4 MiB */

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int *values = allocate(COUNT * sizeof(int));
    for (int i = 0; rank == 0 && i < COUNT; i++)
        values[i] = i;
    MPI_Bcast(values, COUNT, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(values[i], i * size);
    free(values);
    return finish_test();
}
