/* One rank starts a nonblocking call, then stays out of MPI until all the others have completed theirs. */
#include "onesided.h"

enum { INTS = 300000, BYTES = INTS * sizeof(int) };

static int absent;

static void complete(MPI_Request *request) {
    char flags[MOST_RANKS][32];
    for (int i = 0; i < size; i++)
        name_flag(flags[i]);
    for (int i = 0; i < size && rank == absent; i++)
        if (i != absent)
            await_flag(flags[i]);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    raise_flag(flags[rank]);
}

/* A synchronous send completes only once the receiver has answered. */
static void message(int from, int to, int bytes) {
    describe("%d bytes from %d to %d, without %d", bytes, from, to, absent);
    unsigned char *buffer = rank == from ? new_payload(bytes, to) : new_inbox(bytes);
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == from)
        (from == absent ? MPI_Isend : MPI_Issend)(buffer, bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD, &request);
    else if (rank == to)
        MPI_Irecv(buffer, bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, &request);
    complete(&request);
    if (rank == to)
        CHECK_PAYLOAD(buffer, bytes, to);
    free(buffer);
}

static void collectives(void) {
    describe("collectives without %d", absent);
    int *out = allocate(BYTES), *in = allocate(BYTES), block = INTS / size;
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    complete(&request);

    for (int i = 0; i < INTS; i++)
        in[i] = out[i] = i + rank;
    MPI_Ibcast(in, INTS, MPI_INT, 0, MPI_COMM_WORLD, &request);
    complete(&request);
    for (int i = 0; i < INTS; i++)
        CHECK_EQ(in[i], i);

    MPI_Ialltoall(out, block, MPI_INT, in, block, MPI_INT, MPI_COMM_WORLD, &request);
    complete(&request);
    for (int i = 0; i < block * size; i++)
        CHECK_EQ(in[i], rank * block + i % block + i / block);

    for (int count = 1; count <= INTS; count += INTS - 1) {
        MPI_Allreduce_init(out, in, count, MPI_INT, MPI_MAX, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
        MPI_Start(&request);
        complete(&request);
        MPI_Request_free(&request);
        for (int i = 0; i < count; i++)
            CHECK_EQ(in[i], i + size - 1);
    }
    free(out), free(in);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (absent = 0; absent < size; absent++) {
        int peer = (absent + 1) % size;
        message(absent, peer, 4 * LARGE);
        message(peer, absent, 4 * LARGE);
        message(peer, absent, SMALL);
        message(peer, absent, SMALL); /* a repeated call may take a shorter path */
        collectives();
    }
    return finish_test();
}
