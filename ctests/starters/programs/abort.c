/* Usage: abort one|all|busy. Every rank buffers some output. Then the last rank aborts while the
 * others wait for it, or abort too, or stay outside MPI. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    static char buffer[1 << 20];
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    printf("rank %d was here\n", rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1 || !strcmp(argv[1], "all"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (!strcmp(argv[1], "busy"))
        sleep(600);
    MPI_Recv(NULL, 0, MPI_INT, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 99;
}
