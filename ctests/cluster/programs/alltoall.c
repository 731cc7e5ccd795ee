/* Every rank sends every other a number, and checks what it gets. Rank 0 prints the ranks, the hosts, the
 * seconds of the first alltoall and of the second, and the mean and most memory of a rank, in MB. */
#include "../../limits/programs/limits.h"

static double exchange(int rank, int size) {
    int *out = malloc(size * sizeof *out), *in = malloc(size * sizeof *in);
    for (int peer = 0; peer < size; peer++)
        out[peer] = rank * size + peer;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;
    for (int peer = 0; peer < size; peer++)
        CHECK(in[peer] == peer * size + rank);
    free(out);
    free(in);
    return seconds;
}

int main(int argc, char **argv) {
    int rank, size, local_rank, hosts;
    MPI_Comm host;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double first = exchange(rank, size), second = exchange(rank, size);
    double memory = peak_megabytes(), total, most;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &local_rank);
    int leads = local_rank == 0;
    MPI_Reduce(&leads, &hosts, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Reduce(&memory, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Reduce(&memory, &most, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d %d %f %f %f %f\n", size, hosts, first, second, total / size, most);
    MPI_Comm_free(&host);
    return MPI_Finalize();
}
