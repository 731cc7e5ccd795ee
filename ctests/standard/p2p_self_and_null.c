/* Messages to oneself and to MPI_PROC_NULL. */
#include "payload.h"

#define CHECK_NULL_STATUS(status) CHECK_STATUS(status, MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0)

static void test_self(MPI_Comm comm, int bytes) {
    describe("%d bytes to self", bytes);
    int me = rank_in(comm);
    unsigned char *out = new_payload(bytes, 1), *early = new_inbox(bytes), *late = new_inbox(bytes);
    MPI_Request request;
    MPI_Status status;

    MPI_Irecv(early, bytes, MPI_BYTE, me, 1, comm, &request);
    MPI_Ssend(out, bytes, MPI_BYTE, me, 1, comm);
    MPI_Wait(&request, &status);
    CHECK_STATUS(status, me, 1, MPI_BYTE, bytes);
    CHECK_PAYLOAD(early, bytes, 1);

    MPI_Isend(out, bytes, MPI_BYTE, me, 2, comm, &request);
    MPI_Recv(late, bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_STATUS(status, me, 2, MPI_BYTE, bytes);
    CHECK_PAYLOAD(late, bytes, 1);
    free(out);
    free(early);
    free(late);
}

static void test_null_transfers(void) {
    describe("transfers with MPI_PROC_NULL");
    int value = 42, other = 43;
    MPI_Request requests[7];
    MPI_Status status, statuses[7];
    MPI_Send(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Ssend(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Rsend(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Bsend(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD, &status);
    CHECK_NULL_STATUS(status);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    CHECK_NULL_STATUS(status);

    MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Issend(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Irsend(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Ibsend(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[4]);
    MPI_Send_init(&other, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[5]);
    MPI_Recv_init(&value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD, &requests[6]);
    MPI_Startall(2, &requests[5]);
    MPI_Waitall(7, requests, statuses);
    CHECK_NULL_STATUS(statuses[0]);
    MPI_Request_free(&requests[5]);
    MPI_Request_free(&requests[6]);
    CHECK_EQ(value, 42);
}

static void test_null_probes(void) {
    describe("probes of MPI_PROC_NULL");
    int value = 42, found;
    MPI_Message message;
    MPI_Request request;
    MPI_Status statuses[6];
    MPI_Probe(MPI_PROC_NULL, 3, MPI_COMM_WORLD, &statuses[0]);
    MPI_Iprobe(MPI_PROC_NULL, 3, MPI_COMM_WORLD, &found, &statuses[1]);
    CHECK(found);
    MPI_Mprobe(MPI_PROC_NULL, 3, MPI_COMM_WORLD, &message, &statuses[2]);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &statuses[3]);
    CHECK(message == MPI_MESSAGE_NULL);
    MPI_Improbe(MPI_PROC_NULL, 3, MPI_COMM_WORLD, &found, &message, &statuses[4]);
    CHECK(found && message == MPI_MESSAGE_NO_PROC);
    MPI_Imrecv(&value, 1, MPI_INT, &message, &request);
    MPI_Wait(&request, &statuses[5]);
    for (int i = 0; i < LENGTH(statuses); i++) {
        describe("probes of MPI_PROC_NULL, status %d", i);
        CHECK_NULL_STATUS(statuses[i]);
    }
    CHECK_EQ(value, 42);
}

static void test_open_chain(void) {
    describe("shift along an open chain");
    int got = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, rank + 1 < size ? right : MPI_PROC_NULL, 0, &got, 1, MPI_INT,
                 rank > 0 ? left : MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(got, rank - 1);
}

static void test_empty_message_needs_no_buffer(void) {
    MPI_Status status;
    MPI_Sendrecv(NULL, 0, MPI_INT, right, 8, NULL, 0, MPI_INT, left, 8, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, left, 8, MPI_INT, 0);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    const int sizes[] = {0, SMALL, 20000, LARGE};
    for (int i = 0; i < LENGTH(sizes); i++) {
        test_self(MPI_COMM_SELF, sizes[i]);
        test_self(MPI_COMM_WORLD, sizes[i]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    test_null_transfers();
    test_null_probes();
    test_open_chain();
    test_empty_message_needs_no_buffer();
    return finish_test();
}
