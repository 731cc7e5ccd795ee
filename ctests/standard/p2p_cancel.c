/* Cancellation: an operation is either cancelled or carried out, never both. */
#include "payload.h"

static int cancel_and_wait(MPI_Request *request) {
    MPI_Status status;
    int cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static void test_cancelled_receive_takes_nothing(int source) {
    describe("cancelled receive from %d", source);
    int in[3] = {-1, -1, -1};
    MPI_Request receives[3];
    for (int i = 0; i < 3; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, source, 1, MPI_COMM_WORLD, &receives[i]);
    CHECK(cancel_and_wait(&receives[1]));
    CHECK(receives[1] == MPI_REQUEST_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int value = 10; value < 12; value++)
        MPI_Send(&value, 1, MPI_INT, right, 1, MPI_COMM_WORLD);
    MPI_Waitall(3, receives, MPI_STATUSES_IGNORE);
    CHECK_ARRAY(in, 10, -1, 11);
}

static void test_matched_receive_is_not_cancelled(int bytes) {
    describe("matched receive of %d bytes", bytes);
    unsigned char *out = new_payload(bytes, rank), *in = new_inbox(bytes);
    MPI_Request receive;
    MPI_Irecv(in, bytes, MPI_BYTE, left, 2, MPI_COMM_WORLD, &receive);
    MPI_Ssend(out, bytes, MPI_BYTE, right, 2, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(!cancel_and_wait(&receive));
    CHECK_PAYLOAD(in, bytes, left);
    free(in);
    free(out);
}

static void test_persistent_receive_survives(void) {
    describe("cancelled persistent receive");
    int got = -1, cancelled;
    MPI_Request receive;
    MPI_Status status;
    MPI_Recv_init(&got, 1, MPI_INT, left, 3, MPI_COMM_WORLD, &receive);
    MPI_Start(&receive);
    CHECK(cancel_and_wait(&receive));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Start(&receive);
    MPI_Send(&rank, 1, MPI_INT, right, 3, MPI_COMM_WORLD);
    MPI_Wait(&receive, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled);
    CHECK_EQ(got, left);
    MPI_Request_free(&receive);
}

/* A send may or may not be cancelled; the receiver must see the same outcome. */
static void test_send_outcome_is_consistent(int bytes) {
    describe("cancelled send of %d bytes", bytes);
    unsigned char *out = new_payload(bytes, rank), *in = new_inbox(bytes);
    MPI_Request send, receive;
    int left_cancelled;
    MPI_Irecv(in, bytes, MPI_BYTE, left, 4, MPI_COMM_WORLD, &receive);
    MPI_Isend(out, bytes, MPI_BYTE, right, 4, MPI_COMM_WORLD, &send);
    int cancelled = cancel_and_wait(&send);
    MPI_Sendrecv(&cancelled, 1, MPI_INT, right, 5, &left_cancelled, 1, MPI_INT, left, 5, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (left_cancelled) {
        CHECK(cancel_and_wait(&receive));
    } else {
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        CHECK_PAYLOAD(in, bytes, left);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    free(in);
    free(out);
}

static void test_status_flag(void) {
    MPI_Status status;
    for (int want = 1, cancelled; want >= 0; want--) {
        MPI_Status_set_elements(&status, MPI_INT, 5);
        MPI_Status_set_cancelled(&status, want);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK_EQ(cancelled, want);
        CHECK_EQ(count_of(&status, MPI_INT), 5);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_cancelled_receive_takes_nothing(left);
    test_cancelled_receive_takes_nothing(MPI_ANY_SOURCE);
    test_matched_receive_is_not_cancelled(SMALL);
    test_matched_receive_is_not_cancelled(LARGE);
    test_persistent_receive_survives();
    test_send_outcome_is_consistent(SMALL);
    test_send_outcome_is_consistent(LARGE);
    test_status_flag();
    return finish_test();
}
