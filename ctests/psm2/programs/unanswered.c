/* Rank 0 sends its first message to rank 1 once that has stopped. */
#include "../../network/programs/network.h"

#include <signal.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) {
        /* The shell waits for the stop, and then raises the flag. */
        return system("kill -STOP $PPID; until grep -q '^State:.T' /proc/$PPID/status; do sleep 0.01; done; sleep 0.2; touch stopped");
    }
    await_flag("stopped");
    return MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
}
