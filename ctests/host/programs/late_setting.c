/* A setting counts if it is made before MPI_Init, even after the core has been loaded. */
#include "host.h"

int main(int argc, char **argv) {
    int value = 0, sent;
    MPI_Request request;
    make_garbage();
    CHECK(is_mapped("libdunlin.so"));
    setenv("DUNLIN_UNEXPECTED_MIB", argv[1], 1);
    start_test(&argc, &argv);
    if (rank == 0) {
        MPI_Isend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Test(&request, &sent, MPI_STATUS_IGNORE);
        CHECK_EQ(sent, atoi(argv[1]) > 0); /* with no room at the receiver, a send waits for it */
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return finish_test();
}
