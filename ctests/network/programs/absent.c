/* What a rank has sent arrives while it stays out of MPI, and small sends complete while their
 * receiver does, though the two have never talked. */
#include "network.h"

enum { BURST = 200, EAGER = 64 * 1024, FLOOD = 150 };

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    if (rank == 0) {
        for (int tag = 0; tag < BURST; tag++)
            send_payload(SMALL, 1, tag);
        raise_flag("sent");
        await_flag("received");

        /* Connected now, so these are held back to share a packet. */
        for (int tag = 0; tag < BURST; tag++)
            MPI_Send(&tag, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        await_flag("burst received");

        /* More than the sockets hold, so the last ones complete with their data still here. */
        for (int tag = 0; tag < FLOOD; tag++)
            send_payload(EAGER, 1, tag);
        await_flag("flood received");
    } else {
        await_flag("sent");
        for (int tag = 0; tag < BURST; tag++)
            receive_payload(SMALL, 0, tag);
        raise_flag("received");

        for (int tag = 0, got; tag < BURST; tag++) {
            MPI_Recv(&got, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK_EQ(got, tag);
        }
        raise_flag("burst received");

        for (int tag = 0; tag < FLOOD; tag++) {
            usleep(tag == 0 ? 200000 : 1000);
            receive_payload(EAGER, 0, tag);
        }
        raise_flag("flood received");
    }
    return finish_test();
}
