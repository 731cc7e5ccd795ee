/* Rank 0 waits for seconds in the call that the argument names, and reports the share of a core that
 * all its threads used meanwhile. */
#include "limits.h"

#include <time.h>
#include <unistd.h>

static void wait_in(const char *call) {
    MPI_Request request;
    if (strcmp(call, "Barrier") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (strcmp(call, "Wait") == 0) {
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        if (strcmp(call, "Probe") == 0)
            MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void meet(const char *call) {
    if (rank == 0)
        wait_in(call);
    else if (strcmp(call, "Barrier") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    else
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    meet(argv[1]); /* so that the first call's set-up is over */
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    clock_t used = clock();
    if (rank == 1)
        sleep(3);
    meet(argv[1]);
    if (rank == 0)
        report("percent", 100.0 * (double)(clock() - used) / CLOCKS_PER_SEC / (MPI_Wtime() - start));
    return finish_test();
}
