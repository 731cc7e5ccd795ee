/* Rank 1 makes several accesses of 48 MB in one epoch. Each rank reports the memory that this took. */
#include "onesided.h"

enum { LONGS = 6000000, BYTES = LONGS * sizeof(long), ADDS = 3 };

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    struct window w = open_window_on(MPI_COMM_WORLD, OWN_MEMORY, rank == 0 ? BYTES : 0);
    long *out = allocate(BYTES), *in = allocate(BYTES);
    for (int i = 0; i < LONGS && rank == 1; i++)
        out[i] = in[i] = i;
    double before = peak_megabytes();
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w.win);
        MPI_Put(out, LONGS, MPI_LONG, 0, 0, LONGS, MPI_LONG, w.win);
        MPI_Win_flush(0, w.win);
        for (int i = 0; i < ADDS; i++)
            MPI_Accumulate(out, LONGS, MPI_LONG, 0, 0, LONGS, MPI_LONG, MPI_SUM, w.win);
        MPI_Get_accumulate(out, LONGS, MPI_LONG, in, LONGS, MPI_LONG, 0, 0, LONGS, MPI_LONG, MPI_REPLACE,
                           w.win);
        MPI_Win_unlock(0, w.win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    report("MB", peak_megabytes() - before);
    for (long i = 0; i < LONGS; i++)
        rank == 0 ? CHECK_EQ(((long *)w.base)[i], i) : CHECK_EQ(in[i], i * (1 + ADDS));
    close_window(&w);
    free(out), free(in);
    return finish_test();
}
