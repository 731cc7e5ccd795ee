/* The four send-receive calls: a ring of them never deadlocks. */
#include "payload.h"

static void test_ring(int bytes) {
    describe("ring of %d bytes", bytes);
    unsigned char *a = new_payload(bytes, rank), *b = new_inbox(bytes);
    MPI_Request request;
    MPI_Status status;

    MPI_Sendrecv(a, bytes, MPI_BYTE, right, rank, b, bytes, MPI_BYTE, left, MPI_ANY_TAG, MPI_COMM_WORLD,
                 &status);
    CHECK_STATUS(status, left, left, MPI_BYTE, bytes);
    CHECK_PAYLOAD(b, bytes, left);

    MPI_Sendrecv_replace(b, bytes, MPI_BYTE, left, 1000, MPI_ANY_SOURCE, 1000, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, right, 1000, MPI_BYTE, bytes);
    CHECK_PAYLOAD(b, bytes, rank);

    MPI_Isendrecv(a, bytes, MPI_BYTE, left, 2, b, bytes, MPI_BYTE, right, 2, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &status);
    if (!running_on_mpich()) /* which leaves the status of these two calls unset */
        CHECK_STATUS(status, right, 2, MPI_BYTE, bytes);
    CHECK_PAYLOAD(b, bytes, right);

    MPI_Isendrecv_replace(a, bytes, MPI_BYTE, right, 3, left, 3, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &status);
    if (!running_on_mpich())
        CHECK_STATUS(status, left, 3, MPI_BYTE, bytes);
    CHECK_PAYLOAD(a, bytes, left);
    free(a);
    free(b);
}

static void test_replace_keeps_gaps(void) {
    describe("replace with a strided type");
    int values[] = {rank, 100 + rank, 200 + rank};
    MPI_Datatype ends;
    MPI_Request request;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Sendrecv_replace(values, 1, ends, right, 4, left, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_ARRAY(values, left, 100 + rank, 200 + left);
    if (!running_on_mpich()) { /* which sends the packed copy as if it were still strided */
        MPI_Isendrecv_replace(values, 1, ends, left, 5, right, 5, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_ARRAY(values, rank, 100 + rank, 200 + rank);
    }
    MPI_Type_free(&ends);
}

static void test_halves_match_plain_calls(void) {
    describe("against plain sends and receives");
    int first = -1, second = -1;
    MPI_Request requests[2];
    MPI_Irecv(&first, 1, MPI_INT, left, 6, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&rank, 1, MPI_INT, left, 7, MPI_COMM_WORLD, &requests[1]);
    MPI_Sendrecv(&rank, 1, MPI_INT, right, 6, &second, 1, MPI_INT, right, 7, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQ(first, left);
    CHECK_EQ(second, right);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    const int sizes[] = {0, SMALL, 20000, LARGE + 1};
    for (int i = 0; i < LENGTH(sizes); i++)
        test_ring(sizes[i]);
    test_replace_keeps_gaps();
    test_halves_match_plain_calls();
    return finish_test();
}
