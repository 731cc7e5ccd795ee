/* A rank's share of the host's memory after small and large alltoalls, its own two buffers included. */
#include "limits.h"

static double kib_in(const char *path, const char *format) {
    char line[4096];
    double kib = -1;
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    while (kib < 0 && fgets(line, sizeof line, file) != NULL)
        sscanf(line, format, &kib);
    fclose(file);
    CHECK(kib > 0);
    return kib;
}

static void exchange(int block, int times, const char *unit) {
    char *out = allocate((size_t)block * size), *in = allocate((size_t)block * size);
    memset(out, rank, (size_t)block * size);
    while (times-- > 0)
        MPI_Alltoall(out, block, MPI_BYTE, in, block, MPI_BYTE, MPI_COMM_WORLD);
    for (int other = 0; other < size; other++)
        CHECK_EQ(in[(size_t)block * (other + 1) - 1], (char)other);
    MPI_Barrier(MPI_COMM_WORLD);
    double kib = kib_in("/proc/self/smaps_rollup", "Pss: %lf") + kib_in("/proc/self/status", "VmPTE: %lf");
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
