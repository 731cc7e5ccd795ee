/* Sockets take no standard descriptor that the program has closed, reach no program that it starts,
 * are few for each peer, and are gone after MPI_Finalize. */
#include "network.h"

enum {
    MOST = 256,
    LASTING = 4, /* the launcher's, the diagnosis page and two for the runtime */
    FOR_TCP = 4, /* and one for each peer */
};

static int count_open(int inherited_only) {
    int count = 0;
    for (int descriptor = 0; descriptor < MOST; descriptor++) {
        int flags = fcntl(descriptor, F_GETFD);
        count += flags != -1 && !(inherited_only && flags & FD_CLOEXEC);
    }
    return count;
}

int main(int argc, char **argv) {
    close(STDIN_FILENO);
    int before = count_open(0), inherited = count_open(1);
    start_test(&argc, &argv);
    int *values = allocate(2 * (size_t)size * sizeof *values);
    for (int step = 1; step < size; step++)
        MPI_Sendrecv(values, 1, MPI_INT, (rank + step) % size, 0, values + 1, 1, MPI_INT,
                     (rank + size - step) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQ(fcntl(STDIN_FILENO, F_GETFD), -1);
    CHECK(count_open(1) <= inherited);
    /* A crossed call takes a moment to go. */
    for (int tries = 0; count_open(0) > before + LASTING + FOR_TCP + size - 1; tries++) {
        CHECK(tries < 1000);
        usleep(10000);
    }
    finish_test();
    CHECK(count_open(0) <= before + LASTING);
    return 0;
}
