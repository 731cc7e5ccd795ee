/* A program replaces MPI_ functions and reaches the library through PMPI_. It sees
 * each of its own calls once, and none that the library makes internally. */
#include "check.h"

enum { INIT, SEND, IRECV, WAIT, ALLREDUCE, FINALIZE, WRAPPED };
static int calls[WRAPPED];

int MPI_Init(int *argc, char ***argv) {
    calls[INIT]++;
    return PMPI_Init(argc, argv);
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int destination, int tag, MPI_Comm comm) {
    calls[SEND]++;
    return PMPI_Send(buffer, count, type, destination, tag, comm);
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    calls[IRECV]++;
    return PMPI_Irecv(buffer, count, type, source, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    calls[WAIT]++;
    return PMPI_Wait(request, status);
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    calls[ALLREDUCE]++;
    return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Finalize(void) {
    calls[FINALIZE]++;
    return PMPI_Finalize();
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    CHECK_EQ(MPI_Pcontrol(1), MPI_SUCCESS);
    int got, sum;
    MPI_Request request;
    MPI_Irecv(&got, 1, MPI_INT, left, 0, MPI_COMM_WORLD, &request);
    CHECK(MPI_Request_f2c(MPI_Request_c2f(request)) == request);
    MPI_Send(&rank, 1, MPI_INT, right, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(got, left);
    MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(sum, size * (size - 1) / 2);

    /* These could be built from the wrapped calls. */
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Sendrecv_replace(&got, 1, MPI_INT, left, 0, right, 0, copy, MPI_STATUS_IGNORE);
    PMPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_MAX, copy);
    CHECK(got == rank && sum == size - 1);
    MPI_Comm_free(&copy);
    finish_test();
    CHECK_ARRAY(calls, 1, 1, 1, 1, 1, 1);
    return 0;
}
