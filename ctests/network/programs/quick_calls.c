/* Ranks 0 and 1 share a host and do nothing but barriers, which need only their rings. A synchronous send
 * from rank 2 needs an answer from rank 0, which has posted the receive. */
#include "network.h"

/* A barrier does not have to poll for a rank that has come already. */
static void arrive_last(void) {
    if (rank == 0)
        usleep(5000);
}

static void run(MPI_Comm pair, int source, const char *flag) {
    enum { MOST_ROUNDS = 2000 };
    if (rank == 2) {
        await_flag("posted");
        CHECK_EQ(unlink("posted"), 0);
        MPI_Request request;
        MPI_Issend(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        raise_flag(flag);
        return;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_Irecv(NULL, 0, MPI_BYTE, source, 0, MPI_COMM_WORLD, &request);
        raise_flag("posted");
    }
    /* Thousands of barriers would reach Go in any case, to return credit. */
    int round = 0;
    for (int done = 0; !done; round++) {
        CHECK(round < MOST_ROUNDS);
        arrive_last();
        MPI_Barrier(pair);
        arrive_last();
        done = flag_is_up(flag);
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MIN, pair);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair);
    run(pair, 2, "first");
    run(pair, 2, "second");
    run(pair, MPI_ANY_SOURCE, "third");
    run(pair, MPI_ANY_SOURCE, "fourth");
    return finish_test();
}
