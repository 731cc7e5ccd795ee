/* Probes and matched probes. */
#include "payload.h"

static void check_nothing_waits(int tag) {
    int found;
    MPI_Message message;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    MPI_Improbe(left, tag, MPI_COMM_WORLD, &found, &message, MPI_STATUS_IGNORE);
    CHECK(!found);
}

static void test_probe_leaves_the_message(int bytes) {
    describe("probe of %d bytes", bytes);
    unsigned char *out = new_payload(bytes, rank), *in = new_inbox(bytes);
    MPI_Request sends[2];
    MPI_Status status;
    MPI_Isend(out, bytes, MPI_BYTE, right, 1, MPI_COMM_WORLD, &sends[0]);
    MPI_Isend(NULL, 0, MPI_BYTE, right, 2, MPI_COMM_WORLD, &sends[1]);

    /* Polling alone must make progress, and see past the first message. */
    for (int found = 0; !found;)
        MPI_Iprobe(left, 2, MPI_COMM_WORLD, &found, &status);
    CHECK_STATUS(status, left, 2, MPI_BYTE, 0);
    for (int again = 0; again < 2; again++) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK_STATUS(status, left, 1, MPI_BYTE, bytes);
    }
    check_nothing_waits(3);
    MPI_Recv(in, bytes, MPI_BYTE, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_BYTE, left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_PAYLOAD(in, bytes, left);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    free(in);
    free(out);
}

/* Three messages share a tag: two are claimed, and all are received in reverse. */
static void test_matched_probe_claims_the_message(int bytes) {
    describe("matched probe of %d bytes", bytes);
    unsigned char *out[3], *in[3];
    MPI_Request sends[3], receive;
    MPI_Message first, second;
    MPI_Status statuses[4];
    for (int i = 0; i < 3; i++) {
        out[i] = new_payload(bytes, i);
        in[i] = new_inbox(bytes);
        (i ? MPI_Isend : MPI_Issend)(out[i], bytes, MPI_BYTE, right, 4, MPI_COMM_WORLD, &sends[i]);
    }
    MPI_Mprobe(MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, &first, &statuses[0]);
    for (int found = 0; !found;)
        MPI_Improbe(left, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &second, &statuses[1]);
    MPI_Recv(in[2], bytes, MPI_BYTE, left, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check_nothing_waits(4);

    CHECK(MPI_Message_f2c(MPI_Message_c2f(first)) == first);
    MPI_Imrecv(in[1], bytes, MPI_BYTE, &second, &receive);
    MPI_Wait(&receive, &statuses[2]);
    MPI_Mrecv(in[0], bytes, MPI_BYTE, &first, &statuses[3]);
    CHECK(first == MPI_MESSAGE_NULL && second == MPI_MESSAGE_NULL);
    for (int i = 0; i < LENGTH(statuses); i++)
        CHECK_STATUS(statuses[i], left, 4, MPI_BYTE, bytes);
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; i++) {
        CHECK_PAYLOAD(in[i], bytes, i);
        free(in[i]);
        free(out[i]);
    }
}

static void test_probe_skips_what_a_receive_has_matched(void) {
    describe("probe behind a posted receive");
    int out[2] = {1, 2}, in[2];
    MPI_Request requests[3];
    MPI_Status status;
    MPI_Isend(out, 1, MPI_INT, right, 5, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 2, MPI_INT, right, 5, MPI_COMM_WORLD, &requests[1]);
    MPI_Irecv(in, 1, MPI_INT, left, 5, MPI_COMM_WORLD, &requests[2]);
    MPI_Probe(left, 5, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, left, 5, MPI_INT, 2);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Recv(in, 2, MPI_INT, left, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    const int sizes[] = {0, SMALL, 20000, LARGE};
    for (int i = 0; i < LENGTH(sizes); i++) {
        test_probe_leaves_the_message(sizes[i]);
        test_matched_probe_claims_the_message(sizes[i]);
    }
    test_probe_skips_what_a_receive_has_matched();
    check_nothing_waits(MPI_ANY_TAG);
    return finish_test();
}
