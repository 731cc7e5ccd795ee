/* Every rank locks, gets from and unlocks rank 0, again and again, while that sits in a barrier.
 * On Intel MPI this has hung after a dozen rounds. */
#include "../../standard/check.h"

enum { ROUNDS = 30 };

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int values[ROUNDS];
    MPI_Win win;
    for (int round = 0; round < ROUNDS; round++)
        values[round] = 1000 * rank + round;
    MPI_Win_create(values, sizeof values, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int round = 0, got; round < ROUNDS && rank > 0; round++) {
        MPI_Win_lock(round % 3 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Get(&got, 1, MPI_INT, 0, round, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
        CHECK_EQ(got, round);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&win);
    return finish_test();
}
