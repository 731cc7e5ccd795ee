/* Barriers, and collectives that overlap each other and point-to-point traffic. */
#include "payload.h"

/* The late rank enters only after the others have tested, so none may be through.
 * The world keeps the steps apart, so `comm` must be another communicator. */
static void check_barrier_holds(MPI_Request *request, int persistent, MPI_Comm comm, int late,
                                int must_wait) {
    for (int step = 0; step < 2; step++) {
        if (step == (rank == late))
            persistent ? MPI_Start(request) : MPI_Ibarrier(comm, request);
        for (int attempt = 0, done; step == 0 && rank != late && attempt < 50; attempt++) {
            MPI_Test(request, &done, MPI_STATUS_IGNORE);
            CHECK(!(done && must_wait));
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

/* On an intercommunicator, only the other group is bound to wait. */
static void test_nonblocking_barriers(MPI_Comm comm, int inter) {
    MPI_Request once, persistent;
    MPI_Barrier_init(comm, MPI_INFO_NULL, &persistent);
    for (int late = 0; late < size; late++) {
        describe("barrier with rank %d late, inter %d", late, inter);
        int must_wait = !inter || rank % 2 != late % 2;
        check_barrier_holds(&once, 0, comm, late, must_wait);
        check_barrier_holds(&persistent, 1, comm, late, must_wait);
    }
    MPI_Request_free(&persistent);
    MPI_Barrier(comm);
}

/* The sender cannot reach the barrier until the receiver, already in it, has taken the message. */
static void test_barrier_makes_progress(void) {
    describe("a large message across a barrier");
    unsigned char *data = rank % 2 ? new_payload(LARGE, rank) : new_inbox(LARGE);
    MPI_Request receive = MPI_REQUEST_NULL;
    int receiving = rank % 2 == 0 && rank + 1 < size;
    if (receiving)
        MPI_Irecv(data, LARGE, MPI_BYTE, right, 0, MPI_COMM_WORLD, &receive);
    if (rank % 2)
        MPI_Ssend(data, LARGE, MPI_BYTE, left, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    if (receiving)
        CHECK_PAYLOAD(data, LARGE, right);
    free(data);
}

/* Odd ranks finish the collective before a send that even ranks await before they wait for it. */
static void test_receive_makes_progress(void) {
    describe("a nonblocking collective across a receive");
    int one = 1, sum;
    MPI_Request request;
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    if (rank % 2 == 0 && rank + 1 < size)
        MPI_Recv(NULL, 0, MPI_INT, right, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank % 2)
        MPI_Send(NULL, 0, MPI_INT, left, 1, MPI_COMM_WORLD);
    CHECK_EQ(sum, size);
}

/* A wildcard receive is posted throughout, and must see none of the collectives' traffic. */
static void test_many_at_once(void) {
    enum { CALLS = 200 };
    describe("%d collectives at once", CALLS);
    int values[CALLS], stray, blocking_sum;
    MPI_Request requests[CALLS], wildcard;
    MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
    for (int i = 0; i < CALLS; i++) {
        values[i] = i + rank;
        if (i % 2)
            MPI_Ibcast(&values[i], 1, MPI_INT, i % size, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &requests[i]);
        if (i % 50 == 0) {
            MPI_Allreduce(&i, &blocking_sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
            CHECK_EQ(blocking_sum, i * size);
        }
    }
    for (int n = 0; n < CALLS; n++) {
        int i = rank % 2 ? n : CALLS - 1 - n;
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK_EQ(values[i], i + (i % 2 ? i % size : size - 1));
    }
    MPI_Send(&rank, 1, MPI_INT, right, 2, MPI_COMM_WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    CHECK_EQ(stray, left);
}

/* Persistent collectives match in the order of their creation, whatever order they start in. */
static void test_persistent_start_order(void) {
    describe("persistent collectives started in different orders");
    int in[2], out[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++)
        MPI_Allreduce_init(&in[i], &out[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[i]);
    for (int round = 0; round < 4; round++) {
        in[0] = round, in[1] = 100;
        for (int i = 0; i < 2; i++)
            MPI_Start(&requests[(i + rank + round) % 2]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK_ARRAY(out, round * size, 100 * size);
    }
    for (int i = 0; i < 2; i++)
        MPI_Request_free(&requests[i]);
}

/* A root may run far ahead of the others, and slots in shared memory get reused. */
static void test_back_to_back(void) {
    describe("back-to-back small collectives");
    for (int i = 0; i < 3000; i++) {
        int root = i / 500 % size, value = rank == root ? i : -1, sum;
        MPI_Bcast(&value, 1, MPI_INT, root, MPI_COMM_WORLD);
        CHECK_EQ(value, i);
        if (i % 1000 < 200) {
            MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
            CHECK_EQ(sum, i * size);
        }
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    test_nonblocking_barriers(copy, 0);
    MPI_Comm_free(&copy);
    if (size > 1) {
        MPI_Comm half, inter;
        MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
        MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
        test_nonblocking_barriers(inter, 1);
        MPI_Comm_free(&inter);
        MPI_Comm_free(&half);
    }
    test_barrier_makes_progress();
    test_receive_makes_progress();
    test_many_at_once();
    test_persistent_start_order();
    test_back_to_back();
    return finish_test();
}
