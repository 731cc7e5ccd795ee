/* A blocking receive that is refused stores nothing. One that truncates its message stores its results. */
#include "../../standard/check.h"

#define CHECK_REFUSED(call, class)                                                                           \
    do {                                                                                                     \
        MPI_Status status, before;                                                                           \
        memset(&status, 0x5a, sizeof status);                                                                \
        memset(&before, 0x5a, sizeof before);                                                                \
        CHECK_CLASS(call, class);                                                                            \
        CHECK_EQ(memcmp(&status, &before, sizeof status), 0);                                                \
    } while (0)

#define CHECK_TRUNCATED(call)                                                                                \
    do {                                                                                                     \
        MPI_Status status;                                                                                   \
        memset(&status, 0x5a, sizeof status);                                                                \
        CHECK_CLASS(call, MPI_ERR_TRUNCATE);                                                                 \
        CHECK_EQ(status.MPI_SOURCE, peer);                                                                   \
        CHECK_EQ(status.MPI_TAG, 0);                                                                         \
    } while (0)

/* DUNLIN_CHECK=1 refuses these at a later step, once their requests exist. */
static void receive_into_a_busy_buffer(int peer) {
    MPI_Comm comm = MPI_COMM_WORLD;
    int out[3] = {10, 11, 12}, busy = 0, in = 0;
    MPI_Message message;
    MPI_Request pending, refused, sends[3];
    MPI_Irecv(&busy, 1, MPI_INT, peer, 0, comm, &pending);
    for (int tag = 0; tag < 3; tag++)
        MPI_Isend(&out[tag], 1, MPI_INT, peer, tag, comm, &sends[tag]);
    MPI_Mprobe(peer, 1, comm, &message, MPI_STATUS_IGNORE);

    CHECK_REFUSED(MPI_Recv(&busy, 1, MPI_INT, peer, 2, comm, &status), MPI_ERR_BUFFER);
    CHECK_REFUSED(MPI_Sendrecv(out, 1, MPI_INT, peer, 3, &busy, 1, MPI_INT, peer, 3, comm, &status),
                  MPI_ERR_BUFFER);
    CHECK_REFUSED(MPI_Mrecv(&busy, 1, MPI_INT, &message, &status), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Imrecv(&busy, 1, MPI_INT, &message, &refused), MPI_ERR_BUFFER);

    CHECK_EQ(MPI_Recv(&in, 1, MPI_INT, peer, 2, comm, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(in, 12);
    CHECK_EQ(MPI_Mrecv(&in, 1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(in, 11);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    CHECK_EQ(busy, 10);
    for (int tag = 0; tag < 3; tag++)
        MPI_Wait(&sends[tag], MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int out[2] = {1, 2}, in[2] = {0};
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Message message;
    MPI_Request send;
    start_test(&argc, &argv);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int peer = 1 - rank;

    CHECK_REFUSED(MPI_Recv(in, -1, MPI_INT, peer, 0, comm, &status), MPI_ERR_COUNT);
    CHECK_REFUSED(MPI_Recv(in, 1, MPI_INT, size, 0, comm, &status), MPI_ERR_RANK);
    CHECK_REFUSED(MPI_Sendrecv(out, 1, MPI_INT, size, 0, in, 1, MPI_INT, peer, 0, comm, &status),
                  MPI_ERR_RANK);
    CHECK_REFUSED(MPI_Sendrecv(out, 1, MPI_INT, peer, 0, in, -1, MPI_INT, peer, 0, comm, &status),
                  MPI_ERR_COUNT);
    CHECK_REFUSED(MPI_Sendrecv_replace(in, 1, MPI_INT, peer, 0, size, 0, comm, &status), MPI_ERR_RANK);

    MPI_Isend(out, 2, MPI_INT, peer, 0, comm, &send);
    MPI_Mprobe(peer, 0, comm, &message, MPI_STATUS_IGNORE);
    CHECK_REFUSED(MPI_Mrecv(in, -1, MPI_INT, &message, &status), MPI_ERR_COUNT);
    CHECK(message != MPI_MESSAGE_NULL);
    CHECK_TRUNCATED(MPI_Mrecv(in, 1, MPI_INT, &message, &status));
    CHECK(message == MPI_MESSAGE_NULL);
    MPI_Wait(&send, MPI_STATUS_IGNORE);

    /* On rank 1 every field of these statuses is 0. */
    MPI_Isend(out, 2, MPI_INT, peer, 0, comm, &send);
    CHECK_TRUNCATED(MPI_Recv(in, 0, MPI_INT, peer, 0, comm, &status));
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    CHECK_TRUNCATED(MPI_Sendrecv(out, 2, MPI_INT, peer, 0, in, 0, MPI_INT, peer, 0, comm, &status));

    if (strcmp(getenv("DUNLIN_CHECK"), "1") == 0)
        receive_into_a_busy_buffer(peer);
    return finish_test();
}
