/* A rank's share of the host's memory after small and large alltoalls, its own two buffers included. */
#include "limits.h"

static void exchange(int block, int times, const char *unit) {
    char *out = allocate((size_t)block * size), *in = allocate((size_t)block * size);
    memset(out, rank, (size_t)block * size);
    while (times-- > 0)
        MPI_Alltoall(out, block, MPI_BYTE, in, block, MPI_BYTE, MPI_COMM_WORLD);
    for (int other = 0; other < size; other++)
        CHECK_EQ(in[(size_t)block * (other + 1) - 1], (char)other);
    MPI_Barrier(MPI_COMM_WORLD);
    double kib = number_in("/proc/self/smaps_rollup", "Pss:") + own_status("VmPTE:");
    report(unit, kib * 1024 / 1e6);
    MPI_Barrier(MPI_COMM_WORLD);
    free(out);
    free(in);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    exchange(8, 1, "MB with small blocks");
    exchange(64 << 10, 2 * 128 / size + 1, "MB"); /* enough to go all round every ring */
    return finish_test();
}
