/* A library that uses the MPI that its program has started. */
#include <mpi.h>

int part_size(void) {
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}
