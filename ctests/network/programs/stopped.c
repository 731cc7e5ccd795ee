/* Rank 1 is stopped for the given seconds. Meanwhile rank 0 fills its window, and rank 2 calls it for
 * the first time. */
#include "network.h"

#include <signal.h>

enum { EAGER = 64 * 1024, FLOOD = 200 };

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    if (rank == 0) {
        int pid;
        MPI_Recv(&pid, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(kill(pid, SIGSTOP), 0); /* the test's hosts share their process ids */
        if (fork() == 0) {
            sleep((unsigned)atoi(argv[1]));
            _exit(kill(pid, SIGCONT));
        }
        raise_flag("stopped");
        double start = MPI_Wtime();
        for (int tag = 0; tag < FLOOD; tag++)
            send_payload(EAGER, 1, tag);
        CHECK(MPI_Wtime() - start > 1); /* so the window did close */
    } else if (rank == 1) {
        int pid = getpid();
        MPI_Send(&pid, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        for (int tag = 0; tag < FLOOD; tag++)
            receive_payload(EAGER, 0, tag);
        receive_payload(LARGE, 2, 0);
    } else {
        await_flag("stopped");
        send_payload(LARGE, 1, 0);
    }
    return finish_test();
}
