/* Buffered sends and the attached buffer. */
#include "payload.h"

enum { MESSAGES = 5 };

static void attach_room_for(int messages, int count, MPI_Datatype type) {
    int packed;
    MPI_Pack_size(count, type, MPI_COMM_WORLD, &packed);
    int capacity = messages * (packed + MPI_BSEND_OVERHEAD);
    MPI_Buffer_attach(allocate(capacity), capacity);
}

/* Wiping the buffer shows whether MPI_Buffer_detach waited for its messages. */
static void detach_and_wipe(void) {
    void *buffer;
    int capacity;
    MPI_Buffer_detach(&buffer, &capacity);
    explicit_bzero(buffer, capacity);
    free(buffer);
}

static void test_detach_returns_the_buffer(void) {
    static char buffer[1000 + MPI_BSEND_OVERHEAD];
    void *returned;
    int capacity;
    MPI_Buffer_attach(buffer + 1, sizeof buffer - 1);
    MPI_Buffer_detach(&returned, &capacity);
    CHECK(returned == buffer + 1);
    CHECK_EQ(capacity, sizeof buffer - 1);
}

/* No receive is posted until every send has returned, from one reused array. */
static void test_sends_are_local(int bytes) {
    describe("%d buffered messages of %d bytes", MESSAGES, bytes);
    unsigned char *out = new_inbox(bytes), *in[MESSAGES];
    MPI_Request requests[MESSAGES];
    attach_room_for(MESSAGES, bytes, MPI_BYTE);
    for (int i = 0; i < MESSAGES; i++) {
        fill_payload(out, bytes, rank + i);
        if (i % 2) {
            MPI_Ibsend(out, bytes, MPI_BYTE, right, 1, MPI_COMM_WORLD, &requests[i]);
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        } else {
            MPI_Bsend(out, bytes, MPI_BYTE, right, 1, MPI_COMM_WORLD);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < MESSAGES; i++) {
        in[i] = new_inbox(bytes);
        MPI_Irecv(in[i], bytes, MPI_BYTE, left, 1, MPI_COMM_WORLD, &requests[i]);
    }
    detach_and_wipe();
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++) {
        CHECK_PAYLOAD(in[i], bytes, left + i);
        free(in[i]);
    }
    free(out);
}

static void test_space_is_reused(void) {
    enum { COUNT = 20000 };
    describe("reuse of a small buffer, strided type");
    static int out[2 * COUNT], in[COUNT];
    MPI_Datatype evens;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    attach_room_for(3, 1, evens);
    for (int round = 0; round < 30; round++) {
        for (int i = 0; i < 2 * COUNT; i++)
            out[i] = i + round;
        MPI_Bsend(out, 1, evens, right, 2, MPI_COMM_WORLD);
        MPI_Recv(in, COUNT, MPI_INT, left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < COUNT; i++)
            CHECK_EQ(in[i], 2 * i + round);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    detach_and_wipe();
    MPI_Type_free(&evens);
}

static void test_overflow_is_an_error(void) {
    describe("message larger than the buffer");
    unsigned char *out = new_payload(LARGE, 0);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    attach_room_for(1, SMALL, MPI_BYTE);
    CHECK_CLASS(MPI_Bsend(out, LARGE, MPI_BYTE, right, 3, MPI_COMM_WORLD), MPI_ERR_BUFFER);
    detach_and_wipe();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    free(out);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_detach_returns_the_buffer();
    test_sends_are_local(0);
    test_sends_are_local(SMALL + 1);
    test_sends_are_local(LARGE);
    if (!running_on_mpich()) /* whose MPI_BSEND_OVERHEAD leaves no room for alignment */
        test_sends_are_local(LARGE + 1);
    test_space_is_reused();
    test_overflow_is_an_error();
    return finish_test();
}
