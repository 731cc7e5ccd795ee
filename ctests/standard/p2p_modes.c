/* Every send mode, blocking and not, at sizes around each likely protocol boundary. */
#include "payload.h"

enum { LARGEST = 4 << 20, MISALIGNMENT = 3 };

static const struct mode {
    const char *name;
    int (*send)(const void *, int, MPI_Datatype, int, int, MPI_Comm);
    int (*isend)(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
} modes[] = {
    {"standard", MPI_Send, MPI_Isend},
    {"synchronous", MPI_Ssend, MPI_Issend},
    {"buffered", MPI_Bsend, MPI_Ibsend},
    {"ready", MPI_Rsend, MPI_Irsend},
};

/* The receive is posted first, and has room to spare. */
static void test_expected(const struct mode *mode, int bytes) {
    describe("%s send of %d bytes to a posted receive", mode->name, bytes);
    unsigned char *out = new_payload(bytes, rank), *in = new_inbox(bytes + 8);
    MPI_Request receive, send = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Irecv(in, bytes + 8, MPI_BYTE, left, 1, MPI_COMM_WORLD, &receive);
    MPI_Barrier(MPI_COMM_WORLD);
    if (bytes % 2)
        mode->isend(out, bytes, MPI_BYTE, right, 1, MPI_COMM_WORLD, &send);
    else
        mode->send(out, bytes, MPI_BYTE, right, 1, MPI_COMM_WORLD);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    memset(out, 0, bytes); /* a completed send no longer needs its buffer */
    MPI_Wait(&receive, &status);
    CHECK_STATUS(status, left, 1, MPI_BYTE, bytes);
    CHECK_PAYLOAD(in, bytes, left);
    free(in);
    free(out);
}

/* The message arrives first, and goes to an odd address. */
static void test_unexpected(const struct mode *mode, int bytes) {
    describe("%s send of %d bytes before its receive", mode->name, bytes);
    unsigned char *out = new_payload(bytes, rank), *in = new_inbox(bytes + MISALIGNMENT);
    MPI_Request send;
    MPI_Status status;
    mode->isend(out, bytes, MPI_BYTE, right, 2, MPI_COMM_WORLD, &send);
    MPI_Probe(left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in + MISALIGNMENT, bytes, MPI_BYTE, left, 2, MPI_COMM_WORLD, &status);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    CHECK_STATUS(status, left, 2, MPI_BYTE, bytes);
    CHECK_PAYLOAD(in + MISALIGNMENT, bytes, left);
    CHECK_EQ(in[MISALIGNMENT - 1], GUARD);
    free(in);
    free(out);
}

static void test_ping_pong(int bytes) {
    int partner = rank ^ 1;
    if (partner >= size)
        return;
    describe("ping-pong of %d bytes", bytes);
    unsigned char *out = new_payload(bytes, rank), *in = new_inbox(bytes);
    MPI_Status status;
    if (rank < partner)
        MPI_Send(out, bytes, MPI_BYTE, partner, 3, MPI_COMM_WORLD);
    MPI_Recv(in, bytes, MPI_BYTE, partner, 3, MPI_COMM_WORLD, &status);
    if (rank > partner)
        MPI_Send(out, bytes, MPI_BYTE, partner, 3, MPI_COMM_WORLD);
    CHECK_STATUS(status, partner, 3, MPI_BYTE, bytes);
    CHECK_PAYLOAD(in, bytes, partner);
    free(in);
    free(out);
}

static void test_mode(const struct mode *mode, int bytes) {
    test_expected(mode, bytes);
    if (mode->send != MPI_Rsend)
        test_unexpected(mode, bytes);
}

/* Headers take room in a slot, so boundaries also lie a little below powers of two. */
static void test_sizes_around(int boundary) {
    for (int bytes = boundary - 1; bytes <= boundary + 1; bytes++) {
        test_ping_pong(bytes);
        for (int m = 0; m < LENGTH(modes); m++)
            if (bytes <= 128 << 10 || bytes % LENGTH(modes) == m)
                test_mode(&modes[m], bytes);
    }
    if (boundary < 256 || boundary > 64 << 10)
        return;
    for (int header = 8; header <= 128; header += 8) {
        test_ping_pong(boundary - header);
        test_mode(&modes[0], boundary - header + 1);
    }
}

static void test_synchronous_send_waits(int bytes) {
    describe("unmatched synchronous send of %d bytes", bytes);
    char out[SMALL] = {0}, in[SMALL];
    MPI_Request send;
    MPI_Issend(out, bytes, MPI_BYTE, right, 4, MPI_COMM_WORLD, &send);
    MPI_Probe(left, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int attempt = 0, done; attempt < 100; attempt++) {
        MPI_Test(&send, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(in, bytes, MPI_BYTE, left, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int capacity = 4 * (LARGEST + 1 + MPI_BSEND_OVERHEAD);
    void *buffer = allocate(capacity);
    MPI_Buffer_attach(buffer, capacity);

    for (int bytes = 0; bytes <= 136; bytes++) {
        test_ping_pong(bytes);
        test_mode(&modes[0], bytes);
    }
    for (int boundary = 1; boundary <= LARGEST; boundary *= 2)
        test_sizes_around(boundary);
    test_synchronous_send_waits(0);
    test_synchronous_send_waits(SMALL);

    MPI_Buffer_detach(&buffer, &capacity);
    free(buffer);
    return finish_test();
}
