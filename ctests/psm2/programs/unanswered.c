/* Rank 0 sends its first message to rank 1 once that has done what the argument says: it stops, or it forks a
 * child that runs the exit handlers. */
#include "../../network/programs/network.h"

#include <sys/wait.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        await_flag("ready");
        return MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    }
    if (strcmp(argv[1], "stops") == 0)
        return system(
            "kill -STOP $PPID; while grep -q '^State:.[^T]' /proc/$PPID/task/*/status; do sleep 0.01; done;"
            "touch ready");
    if (fork() == 0)
        exit(0);
    wait(NULL);
    raise_flag("ready");
    return pause();
}
