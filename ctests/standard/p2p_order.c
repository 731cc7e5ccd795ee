/* Messages don't overtake each other, and neither do receives, whatever their size or form. */
#include "payload.h"

static const int mixed_sizes[] = {LARGE, SMALL, 0, 70000, SMALL, 3000, LARGE, 8};
enum { MIXED = LENGTH(mixed_sizes) };

static void test_mixed_sizes(int source, int tag) {
    describe("mixed sizes, source %d, tag %d", source, tag);
    unsigned char *out[MIXED];
    MPI_Request sends[MIXED];
    for (int i = 0; i < MIXED; i++) {
        out[i] = new_payload(mixed_sizes[i], i);
        MPI_Isend(out[i], mixed_sizes[i], MPI_BYTE, right, 7, MPI_COMM_WORLD, &sends[i]);
    }
    for (int i = 0; i < MIXED; i++) {
        unsigned char *in = new_inbox(LARGE);
        MPI_Status status;
        MPI_Recv(in, LARGE, MPI_BYTE, source, tag, MPI_COMM_WORLD, &status);
        CHECK_STATUS(status, left, 7, MPI_BYTE, mixed_sizes[i]);
        CHECK_PAYLOAD(in, mixed_sizes[i], i);
        free(in);
    }
    MPI_Waitall(MIXED, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MIXED; i++)
        free(out[i]);
}

/* Three receives could each take any of three messages. Two bits of `wildcards`
 * say which wildcards each uses; the last is blocking and must not jump the queue. */
static void test_receive_order(int wildcards, int messages_first) {
    describe("wildcards %#x, %s first", wildcards, messages_first ? "messages" : "receives");
    int out[] = {10, 11, 12}, in[3] = {0}, sources[3], tags[3];
    MPI_Request requests[5];
    for (int i = 0; i < 3; i++) {
        sources[i] = wildcards >> 2 * i & 1 ? MPI_ANY_SOURCE : left;
        tags[i] = wildcards >> 2 * i & 2 ? MPI_ANY_TAG : 5;
    }
    for (int step = 0; step < 2; step++) {
        if (step == messages_first)
            for (int i = 0; i < 2; i++)
                MPI_Irecv(&in[i], 1, MPI_INT, sources[i], tags[i], MPI_COMM_WORLD, &requests[i]);
        else
            for (int i = 0; i < 3; i++)
                MPI_Isend(&out[i], 1, MPI_INT, right, 5, MPI_COMM_WORLD, &requests[2 + i]);
        if (step == 0)
            MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Recv(&in[2], 1, MPI_INT, sources[2], tags[2], MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
    CHECK_ARRAY(in, 10, 11, 12);
}

/* A receive skips messages that differ in tag or communicator, and leaves them in order. */
static void test_selection(void) {
    describe("selection by tag and communicator");
    MPI_Comm other;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    const int out[] = {0, 1, 2, 3, 4}, tags[] = {1, 1, 2, 1, 3};
    int in[5];
    MPI_Request sends[5];
    for (int i = 0; i < 5; i++)
        MPI_Isend(&out[i], 1, MPI_INT, right, tags[i], i == 0 ? other : MPI_COMM_WORLD, &sends[i]);
    MPI_Recv(&in[0], 1, MPI_INT, left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&in[1], 1, MPI_INT, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&in[2], 1, MPI_INT, left, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&in[3], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&in[4], 1, MPI_INT, left, 1, other, MPI_STATUS_IGNORE);
    CHECK_ARRAY(in, 2, 1, 3, 4, 0);
    MPI_Waitall(5, sends, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&other);
}

/* Enough messages to fill any ring, so that later ones queue behind earlier ones. */
static void test_many_to_one(void) {
    enum { MESSAGES = 5000 };
    describe("many to one");
    static int out[MESSAGES];
    static MPI_Request sends[MESSAGES];
    int *next = allocate(size * sizeof *next);
    for (int i = 0; i < MESSAGES; i++) {
        out[i] = i;
        MPI_Isend(&out[i], 1, MPI_INT, 0, i % 7, MPI_COMM_WORLD, &sends[i]);
    }
    for (int i = 0, value; rank == 0 && i < size * MESSAGES; i++) {
        MPI_Status status;
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK_EQ(value, next[status.MPI_SOURCE]++);
        CHECK_EQ(status.MPI_TAG, value % 7);
    }
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
    free(next);
}

static void test_many_posted_receives(void) {
    enum { RECEIVES = 5000 };
    describe("many posted receives");
    static int in[RECEIVES];
    static MPI_Request receives[RECEIVES];
    for (int i = 0; i < RECEIVES; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, i % 3 ? left : MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &receives[i]);
    for (int i = 0; i < RECEIVES; i++)
        MPI_Send(&i, 1, MPI_INT, right, 9, MPI_COMM_WORLD);
    MPI_Waitall(RECEIVES, receives, MPI_STATUSES_IGNORE);
    for (int i = 0; i < RECEIVES; i++)
        CHECK_EQ(in[i], i);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_mixed_sizes(left, 7);
    test_mixed_sizes(MPI_ANY_SOURCE, 7);
    test_mixed_sizes(left, MPI_ANY_TAG);
    test_mixed_sizes(MPI_ANY_SOURCE, MPI_ANY_TAG);
    for (int wildcards = 0; wildcards < 64; wildcards++) {
        test_receive_order(wildcards, 0);
        test_receive_order(wildcards, 1);
    }
    test_selection();
    test_many_posted_receives();
    MPI_Barrier(MPI_COMM_WORLD);
    test_many_to_one();
    return finish_test();
}
