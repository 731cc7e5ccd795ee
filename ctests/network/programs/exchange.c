/* Every rank exchanges a small and a large message with every other, all at once. Rank 0 also reports
 * how many ranks share memory with it. */
#include "network.h"

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (int bytes = SMALL; bytes <= LARGE; bytes += LARGE - SMALL) {
        MPI_Request *sends = allocate((size_t)size * sizeof *sends);
        unsigned char *out = new_payload(bytes, rank);
        for (int other = 0; other < size; other++)
            MPI_Isend(out, bytes, MPI_BYTE, other, rank, MPI_COMM_WORLD, &sends[other]);
        for (int other = 0; other < size; other++)
            receive_payload(bytes, other, other);
        MPI_Waitall(size, sends, MPI_STATUSES_IGNORE);
    }
    MPI_Comm shared;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &shared);
    if (rank == 0)
        fprintf(stderr, "%d share memory\n", size_of(shared));
    return finish_test();
}
