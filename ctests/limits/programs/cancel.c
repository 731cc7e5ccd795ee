/* Sends that wait for a receive can be cancelled, and the receiver then never sees them. */
#include "limits.h"

enum { LARGE = 16 << 20 };

static void cancel(MPI_Request *request) {
    MPI_Status status;
    int cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

int main(int argc, char **argv) {
    char *data = allocate(LARGE);
    start_test(&argc, &argv);
    for (int arrived = 0; arrived <= 1; arrived++) {
        MPI_Request small, large;
        int found;
        MPI_Issend(data, 1, MPI_CHAR, right, 1, MPI_COMM_WORLD, &small);
        MPI_Isend(data, LARGE, MPI_CHAR, right, 2, MPI_COMM_WORLD, &large);
        if (arrived) {
            MPI_Probe(left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Barrier(MPI_COMM_WORLD);
        }
        cancel(&small);
        cancel(&large);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return finish_test();
}
