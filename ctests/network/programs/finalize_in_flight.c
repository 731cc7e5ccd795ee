/* Ranks finalize with data still under way: some that a slow rank 0 receives, and some that nobody does. */
#include "network.h"

enum { EAGER = 64 * 1024, MESSAGES = 40 };

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (int step = 1; step < size; step++) {
        send_payload(SMALL, (rank + step) % size, 0);
        receive_payload(SMALL, (rank + size - step) % size, 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 && fork() == 0) { /* with a copy of every socket */
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        await_flag("finalized");
        _exit(0);
    }
    raise_flag("connected");
    await_flag("go");
    for (int other = 0; other < size; other++)
        for (int tag = 0; tag < MESSAGES && other != rank; tag++)
            send_payload(EAGER, other, tag);
    for (int tag = 0; tag < MESSAGES && rank == 0; tag++) {
        usleep(1000);
        receive_payload(EAGER, left, tag);
    }
    finish_test();
    if (rank == 0)
        raise_flag("finalized");
    return 0;
}
