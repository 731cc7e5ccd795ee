/* Each rank in turn reads each rank's MPI_Alloc_mem window many times, while the rest wait in a barrier. */
#include "onesided.h"

enum { ROUNDS = 25 };

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    struct window w = open_window_on(MPI_COMM_WORLD, ALLOC_MEM, ROUNDS * sizeof(long));
    for (int round = 0; round < ROUNDS; round++)
        ((long *)w.base)[round] = rank * ROUNDS + round;
    meet(&w);
    for (int origin = 0; origin < size; origin++)
        for (int target = 0; target < size; target++) {
            for (int round = 0; round < ROUNDS && rank == origin; round++) {
                long value = -1;
                MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w.win);
                MPI_Get(&value, 1, MPI_LONG, LONG_AT(&w, target, round), w.win);
                MPI_Win_unlock(target, w.win);
                CHECK_EQ(value, target * ROUNDS + round);
            }
            MPI_Barrier(MPI_COMM_WORLD);
        }
    close_window(&w);
    return finish_test();
}
