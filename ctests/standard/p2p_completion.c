/* The wait and test families, with active, null, inactive and failing requests. */
#include "payload.h"

enum { RECEIVES = 4, SLOTS = RECEIVES + 2 };

static void send_tag(int tag) { MPI_Send(&tag, 1, MPI_INT, right, tag, MPI_COMM_WORLD); }

static void test_nothing_active(int count, MPI_Request *requests) {
    describe("%d requests, none active", count);
    MPI_Status statuses[2];
    int flag, index, indices[2];
    for (int i = 0; i < count; i++) {
        MPI_Wait(&requests[i], memset(statuses, 0x55, sizeof statuses));
        CHECK_EMPTY_STATUS(statuses[0]);
        MPI_Test_cancelled(&statuses[0], &flag);
        CHECK(!flag);
        MPI_Test(&requests[i], &flag, memset(statuses, 0x55, sizeof statuses));
        CHECK(flag);
        CHECK_EMPTY_STATUS(statuses[0]);
        MPI_Request_get_status(requests[i], &flag, memset(statuses, 0x55, sizeof statuses));
        CHECK(flag);
        CHECK_EMPTY_STATUS(statuses[0]);
    }
    MPI_Waitany(count, requests, &index, memset(statuses, 0x55, sizeof statuses));
    CHECK_EQ(index, MPI_UNDEFINED);
    CHECK_EMPTY_STATUS(statuses[0]);
    MPI_Testany(count, requests, &index, &flag, statuses);
    CHECK(flag);
    CHECK_EQ(index, MPI_UNDEFINED);
    MPI_Waitsome(count, requests, &index, indices, statuses);
    CHECK_EQ(index, MPI_UNDEFINED);
    MPI_Testsome(count, requests, &index, indices, statuses);
    CHECK_EQ(index, MPI_UNDEFINED);
    MPI_Testall(count, requests, &flag, statuses);
    CHECK(flag);
    MPI_Waitall(count, requests, memset(statuses, 0x55, sizeof statuses));
    for (int i = 0; i < count; i++)
        CHECK_EMPTY_STATUS(statuses[i]);
}

static void check_none_completes(MPI_Request *requests) {
    int flag, index, indices[SLOTS];
    MPI_Testany(SLOTS, requests, &index, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    CHECK_EQ(index, MPI_UNDEFINED);
    MPI_Testsome(SLOTS, requests, &index, indices, MPI_STATUSES_IGNORE);
    CHECK_EQ(index, 0);
    MPI_Testall(SLOTS, requests, &flag, MPI_STATUSES_IGNORE);
    CHECK(!flag);
}

enum call { WAITANY, TESTANY, WAITSOME, TESTSOME, CALLS };

static int complete_some(enum call call, MPI_Request *requests, int *indices, MPI_Status *statuses) {
    int done = call == WAITANY;
    if (call == WAITANY)
        MPI_Waitany(SLOTS, requests, indices, statuses);
    else if (call == TESTANY)
        MPI_Testany(SLOTS, requests, indices, &done, statuses);
    else
        (call == WAITSOME ? MPI_Waitsome : MPI_Testsome)(SLOTS, requests, &done, indices, statuses);
    return done;
}

/* Slot 0 is null and the last is inactive. The others complete in two batches. */
static void test_partial_completion(enum call call, MPI_Request inactive) {
    describe("partial completion with call %d", call);
    MPI_Request requests[SLOTS] = {[0] = MPI_REQUEST_NULL, [SLOTS - 1] = inactive};
    MPI_Status statuses[SLOTS];
    int in[SLOTS], indices[SLOTS];
    for (int tag = 1; tag <= RECEIVES; tag++)
        MPI_Irecv(&in[tag], 1, MPI_INT, left, tag, MPI_COMM_WORLD, &requests[tag]);
    for (int parity = 0; parity < 2; parity++) {
        check_none_completes(requests);
        MPI_Barrier(MPI_COMM_WORLD);
        for (int tag = RECEIVES - parity; tag > 0; tag -= 2)
            send_tag(tag);
        for (int remaining = RECEIVES / 2, done; remaining > 0; remaining -= done) {
            done = complete_some(call, requests, indices, statuses);
            for (int i = 0; i < done; i++) {
                int tag = indices[i];
                CHECK_EQ(tag % 2, parity);
                CHECK_EQ(in[tag], tag);
                CHECK_STATUS(statuses[i], left, tag, MPI_INT, 1);
                CHECK(requests[tag] == MPI_REQUEST_NULL);
            }
        }
    }
    CHECK(requests[SLOTS - 1] == inactive);
}

/* Neither MPI_Request_get_status nor an unsuccessful MPI_Testall frees a request. */
static void test_looking_does_not_free(void) {
    describe("MPI_Request_get_status and MPI_Testall");
    int in[2], flag = 0;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int tag = 0; tag < 2; tag++)
        MPI_Irecv(&in[tag], 1, MPI_INT, left, tag, MPI_COMM_WORLD, &requests[tag]);
    send_tag(0);
    while (!flag)
        MPI_Request_get_status(requests[0], &flag, &statuses[0]);
    CHECK_STATUS(statuses[0], left, 0, MPI_INT, 1);
    MPI_Testall(2, requests, &flag, statuses);
    CHECK(!flag && requests[0] != MPI_REQUEST_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    send_tag(1);
    while (!flag)
        MPI_Testall(2, requests, &flag, statuses);
    for (int tag = 0; tag < 2; tag++) {
        CHECK_STATUS(statuses[tag], left, tag, MPI_INT, 1);
        CHECK(requests[tag] == MPI_REQUEST_NULL);
    }
}

static void test_freed_send_still_arrives(int bytes) {
    describe("freed send of %d bytes", bytes);
    unsigned char *out = new_payload(bytes, rank), *in = new_inbox(bytes);
    MPI_Request request;
    MPI_Isend(out, bytes, MPI_BYTE, right, 20, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
    MPI_Irecv(in, bytes, MPI_BYTE, left, 20, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK_PAYLOAD(in, bytes, left);
    MPI_Barrier(MPI_COMM_WORLD);
    free(in);
    free(out);
}

static void test_error_in_status(void) {
    describe("one of two receives is truncated");
    int out[2] = {1, 2}, whole[2], cut[2] = {0, -1}, done, index;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(whole, 2, MPI_INT, left, 30, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(cut, 1, MPI_INT, left, 30, MPI_COMM_WORLD, &requests[1]);
    for (int i = 0; i < 2; i++)
        MPI_Send(out, 2, MPI_INT, right, 30, MPI_COMM_WORLD);
    statuses[0].MPI_ERROR = MPI_ERR_OTHER;
    CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQ(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    CHECK_ARRAY(whole, 1, 2);

    MPI_Irecv(cut, 1, MPI_INT, left, 31, MPI_COMM_WORLD, requests);
    MPI_Send(out, 2, MPI_INT, right, 31, MPI_COMM_WORLD);
    CHECK_CLASS(MPI_Waitsome(1, requests, &done, &index, statuses), MPI_ERR_IN_STATUS);
    CHECK(done == 1 && index == 0);
    CHECK_CLASS(statuses[0].MPI_ERROR, MPI_ERR_TRUNCATE);

    /* A call that returns one status returns the error itself. */
    MPI_Irecv(cut, 1, MPI_INT, left, 32, MPI_COMM_WORLD, requests);
    MPI_Send(out, 2, MPI_INT, right, 32, MPI_COMM_WORLD);
    CHECK_CLASS(MPI_Waitany(1, requests, &index, statuses), MPI_ERR_TRUNCATE);
    CHECK_EQ(cut[1], -1);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void test_success_leaves_error_field_alone(void) {
    describe("MPI_ERROR after success");
    int got;
    MPI_Request send;
    MPI_Status status = {.MPI_ERROR = 12345};
    MPI_Isend(&rank, 1, MPI_INT, right, 40, MPI_COMM_WORLD, &send);
    MPI_Recv(&got, 1, MPI_INT, left, 40, MPI_COMM_WORLD, &status);
    MPI_Wait(&send, &status);
    CHECK_EQ(status.MPI_ERROR, 12345);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Request idle[2] = {MPI_REQUEST_NULL};
    MPI_Recv_init(NULL, 0, MPI_INT, left, 99, MPI_COMM_WORLD, &idle[1]);
    test_nothing_active(0, idle);
    test_nothing_active(2, idle);
    for (enum call call = 0; call < CALLS; call++)
        test_partial_completion(call, idle[1]);
    MPI_Request_free(&idle[1]);
    test_looking_does_not_free();
    test_freed_send_still_arrives(SMALL);
    test_freed_send_still_arrives(LARGE);
    test_error_in_status();
    test_success_leaves_error_field_alone();
    return finish_test();
}
