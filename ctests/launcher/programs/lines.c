/* Usage: lines COUNT WIDTH. Each rank prints lines of its own letter, through stdio's buffer. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, count = atoi(argv[1]), width = atoi(argv[2]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int line = 0; line < count; line++) {
        for (int column = 0; column < width; column++)
            putchar('a' + rank);
        putchar('\n');
        if (line % 50 == 0)
            MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
