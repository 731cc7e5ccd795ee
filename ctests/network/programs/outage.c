/* Does what the argument says for ever, and raises the flag "ready" once it has begun. */
#include "network.h"

enum { EAGER = 64 * 1024 };

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int last = size - 1, partner = size / 2;
    if (strcmp(argv[1], "waiting") == 0 && rank == 0) { /* with no connection to the other */
        raise_flag("ready");
        receive_payload(SMALL, last, 0);
    }
    /* Both windows close. Rank 0 and its partner are no neighbours in the ring of hosts. */
    if (strcmp(argv[1], "flooding") == 0 && rank % partner == 0) {
        int other = partner - rank;
        unsigned char *out = new_payload(EAGER, 0);
        MPI_Sendrecv(NULL, 0, MPI_INT, other, 0, NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        for (int i = 0; i < 150; i++)
            MPI_Isend(out, EAGER, MPI_BYTE, other, 0, MPI_COMM_WORLD, &(MPI_Request){0});
        raise_flag("ready");
    }
    if (strcmp(argv[1], "computing") == 0)
        raise_flag("ready");
    for (;;)
        pause();
}
