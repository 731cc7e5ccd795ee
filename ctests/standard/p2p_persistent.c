/* Persistent requests in every send mode. */
#include "payload.h"

typedef int init_function(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static void test_restarts(const char *name, init_function *send_init, int bytes) {
    describe("%s of %d bytes", name, bytes);
    unsigned char *out = new_inbox(bytes), *in = new_inbox(bytes);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Recv_init(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
    send_init(out, bytes, MPI_BYTE, right, 6, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 4; round++) {
        fill_payload(out, bytes, rank + round);
        if (round % 2 && send_init != MPI_Rsend_init) {
            MPI_Startall(2, requests);
        } else {
            MPI_Start(&requests[0]);
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Start(&requests[1]);
        }
        MPI_Waitall(2, requests, statuses);
        CHECK_STATUS(statuses[0], left, 6, MPI_BYTE, bytes);
        CHECK_PAYLOAD(in, bytes, left + round);
    }
    for (int i = 0; i < 2; i++) {
        MPI_Request_free(&requests[i]);
        CHECK(requests[i] == MPI_REQUEST_NULL);
    }
    free(in);
    free(out);
}

/* A wildcard is resolved afresh at each start, and matches ordinary sends. */
static void test_wildcard_is_not_sticky(void) {
    describe("restarted wildcard");
    int got, total = 0;
    MPI_Request receive;
    MPI_Status status;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank != 0) {
        MPI_Send(&rank, 1, MPI_INT, 0, rank, MPI_COMM_WORLD);
        return;
    }
    MPI_Recv_init(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &receive);
    for (int i = 1; i < size; i++) {
        MPI_Start(&receive);
        MPI_Wait(&receive, &status);
        CHECK_STATUS(status, got, got, MPI_INT, 1);
        total += got;
    }
    CHECK_EQ(total, size * (size - 1) / 2);
    MPI_Request_free(&receive);
}

static void test_request_outlives_its_handles(void) {
    describe("freed datatype and communicator");
    int out[3] = {0}, in[2];
    MPI_Comm comm;
    MPI_Datatype ends;
    MPI_Request requests[2];
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Send_init(out, 1, ends, right, 0, comm, &requests[0]);
    MPI_Recv_init(in, 2, MPI_INT, left, 0, comm, &requests[1]);
    MPI_Type_free(&ends);
    MPI_Comm_free(&comm);
    for (int round = 0; round < 3; round++) {
        out[0] = rank, out[2] = round;
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK_ARRAY(in, left, round);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int capacity = 4 * (LARGE + MPI_BSEND_OVERHEAD);
    void *buffer = allocate(capacity);
    MPI_Buffer_attach(buffer, capacity);
    const int sizes[] = {0, SMALL, 20000, LARGE};
    for (int i = 0; i < LENGTH(sizes); i++) {
        test_restarts("MPI_Send_init", MPI_Send_init, sizes[i]);
        test_restarts("MPI_Ssend_init", MPI_Ssend_init, sizes[i]);
        test_restarts("MPI_Bsend_init", MPI_Bsend_init, sizes[i]);
        test_restarts("MPI_Rsend_init", MPI_Rsend_init, sizes[i]);
    }
    MPI_Buffer_detach(&buffer, &capacity);
    free(buffer);
    test_wildcard_is_not_sticky();
    test_request_outlives_its_handles();
    return finish_test();
}
