/* Prints how many ranks joined, and on which library. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, length, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(library, &length);
    if (rank == 0)
        printf("passed on %d ranks of %.*s\n", ranks, (int)strcspn(library, "\n"), library);
    return MPI_Finalize();
}
