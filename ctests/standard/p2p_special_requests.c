/* Partitioned and generalized requests, buffers that belong to a communicator, and looking at requests. */
#include "check.h"

enum { ROUNDS = 3, GAP = -1 };

static int value(int from, int round, int index) { return (index * ROUNDS + round) * 64 + from; }

/* The receiver's elements are `width` ints, two apart. */
static void exchange_partitions(int total, int send_parts, int receive_parts, int width) {
    describe("%d ints from %d partitions to %d, in elements of %d", total, send_parts, receive_parts, width);
    int *out = allocate(total * sizeof(int)), *in = allocate(2 * total * sizeof(int)),
        per = total / send_parts;
    int stride = width == 0 ? 1 : 2, flag;
    MPI_Datatype element = MPI_INT, vector;
    if (width > 0) {
        MPI_Type_vector(width, 1, 2, MPI_INT, &vector);
        MPI_Type_create_resized(vector, 0, 2 * width * sizeof(int), &element);
        MPI_Type_commit(&element);
        MPI_Type_free(&vector);
    }
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Psend_init(out, send_parts, per, MPI_INT, right, 7, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, receive_parts, total / receive_parts / (width ? width : 1), element, left, 7,
                   MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < ROUNDS; round++) {
        memset(in, GAP, 2 * total * sizeof(int));
        MPI_Startall(2, requests);
        for (int i = 0; i < total; i++)
            out[i] = value(rank, round, i);
        if (round == 0)
            MPI_Pready_range(0, send_parts - 1, requests[0]);
        for (int part = send_parts - 1; round == 1 && part >= 0; part--)
            MPI_Pready(part, requests[0]);
        for (int part = 0; round == 2 && part < send_parts; part++)
            MPI_Pready_list(1, &part, requests[0]);
        for (int part = 0; round == 1 && part < receive_parts; part++) {
            for (flag = 0; !flag;)
                MPI_Parrived(requests[1], part, &flag);
            for (int i = total / receive_parts * part; i < total / receive_parts * (part + 1); i++)
                CHECK_EQ(in[i * stride], value(left, round, i));
        }
        MPI_Waitall(2, requests, statuses);
        CHECK_STATUS(statuses[1], left, 7, MPI_INT, total);
        for (int i = 0; i < total * stride; i++)
            CHECK_EQ(in[i], i % stride ? GAP : value(left, round, i / stride));
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    if (width > 0)
        MPI_Type_free(&element);
    free(out);
    free(in);
}

/* They match in the order of their making, whatever the order of starting, and never an ordinary receive. */
static void test_partitioned_matching(void) {
    int out[2] = {10, 20}, in[2], found;
    MPI_Request sends[2], receives[2];
    for (int i = 0; i < 2; i++)
        MPI_Psend_init(&out[i], 1, 1, MPI_INT, right, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &sends[i]);
    for (int i = 1; i >= 0; i--) {
        MPI_Start(&sends[i]);
        MPI_Pready(0, sends[i]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    for (int i = 0; i < 2; i++)
        MPI_Precv_init(&in[i], 1, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &receives[i]);
    MPI_Startall(2, receives);
    MPI_Waitall(2, receives, MPI_STATUSES_IGNORE);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    CHECK_ARRAY(in, 10, 20);
    for (int i = 0; i < 2; i++) {
        MPI_Request_free(&sends[i]);
        MPI_Request_free(&receives[i]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

struct task {
    int queries, frees, cancels, was_complete, code;
};

static int query(void *state, MPI_Status *status) {
    struct task *task = state;
    task->queries++;
    MPI_Status_set_source(status, MPI_UNDEFINED);
    MPI_Status_set_tag(status, 9);
    MPI_Status_set_elements(status, MPI_INT, 3);
    MPI_Status_set_cancelled(status, task->cancels > 0);
    return MPI_SUCCESS;
}

static int release(void *state) {
    struct task *task = state;
    task->frees++;
    return task->code;
}

static int cancel(void *state, int complete) {
    struct task *task = state;
    task->cancels++, task->was_complete = complete;
    return MPI_SUCCESS;
}

static void test_generalized(void) {
    struct task tasks[3] = {{0}, {0}, {.code = MPI_ERR_OTHER}};
    MPI_Request requests[3], copy;
    MPI_Status status, statuses[3];
    int flag, number;
    for (int i = 0; i < 3; i++)
        MPI_Grequest_start(query, release, cancel, &tasks[i], &requests[i]);
    MPI_Test(&requests[0], &flag, &status);
    CHECK(!flag);
    MPI_Cancel(&requests[0]);
    CHECK(tasks[0].cancels == 1 && !tasks[0].was_complete);
    MPI_Grequest_complete(requests[0]);
    MPI_Request_get_status(requests[0], &flag, &status);
    CHECK(flag && tasks[0].queries == 1 && tasks[0].frees == 0);
    MPI_Wait(&requests[0], &status);
    CHECK(tasks[0].queries == 2 && tasks[0].frees == 1 && requests[0] == MPI_REQUEST_NULL);
    CHECK_STATUS(status, MPI_UNDEFINED, 9, MPI_INT, 3);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
    MPI_Status_get_source(&status, &number);
    CHECK_EQ(number, MPI_UNDEFINED);
    MPI_Status_get_tag(&status, &number);
    CHECK_EQ(number, 9);
    MPI_Status_set_error(&status, MPI_ERR_ROOT);
    MPI_Status_get_error(&status, &number);
    CHECK(number == MPI_ERR_ROOT && status.MPI_ERROR == MPI_ERR_ROOT);

    copy = requests[1];
    MPI_Request_free(&requests[1]);
    CHECK(tasks[1].frees == 0 || running_on_mpich()); /* it does not wait for the completion */
    MPI_Grequest_complete(copy);
    CHECK(tasks[1].frees == 1 && tasks[1].queries == 0);

    MPI_Grequest_complete(requests[2]);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Waitall(3, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_CLASS(statuses[2].MPI_ERROR, MPI_ERR_OTHER);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

static void test_looking(void) {
    int in[2], flag = 0, index, count, indices[3];
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Status statuses[3];
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[1 + i]);
    MPI_Request_get_status_any(3, requests, &index, &flag, statuses);
    CHECK(!flag);
    MPI_Send(&rank, 1, MPI_INT, 0, 1, MPI_COMM_SELF);
    while (!flag)
        MPI_Request_get_status_any(3, requests, &index, &flag, statuses);
    CHECK(index == 2 && statuses[0].MPI_TAG == 1);
    MPI_Request_get_status_some(3, requests, &count, indices, statuses);
    CHECK(count == 1 && indices[0] == 2);
    MPI_Request_get_status_all(3, requests, &flag, statuses);
    CHECK(!flag);
    MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    while (!flag)
        MPI_Request_get_status_all(3, requests, &flag, statuses);
    CHECK_STATUS(statuses[1], 0, 0, MPI_INT, 1);
    CHECK(requests[1] != MPI_REQUEST_NULL && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

static void test_buffers(void) {
    enum { BYTES = 1 << 20 };
    int room = BYTES + MPI_BSEND_OVERHEAD, detached_size;
    char *space = allocate(room), *message = allocate(BYTES), *detached;
    MPI_Comm comm;
    MPI_Request flush;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_attach_buffer(comm, space, room);
    /* Only a flush is sure to make room for the next message. */
    for (int round = 0; round < ROUNDS; round++) {
        message[BYTES - 1] = (char)(rank + round);
        MPI_Bsend(message, BYTES, MPI_BYTE, right, 0, comm);
        MPI_Comm_iflush_buffer(comm, &flush);
        MPI_Recv(message, BYTES, MPI_BYTE, left, 0, comm, MPI_STATUS_IGNORE);
        CHECK_EQ(message[BYTES - 1], left + round);
        MPI_Wait(&flush, MPI_STATUS_IGNORE);
        MPI_Comm_flush_buffer(comm);
    }
    MPI_Comm_detach_buffer(comm, &detached, &detached_size);
    CHECK(detached == space && detached_size == room);
#ifdef MPI_BUFFER_AUTOMATIC
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(message, BYTES, MPI_BYTE, right, 0, comm);
    MPI_Buffer_iflush(&flush);
    MPI_Bsend(message, BYTES, MPI_BYTE, right, 1, comm); /* the flush does not wait for this one */
    MPI_Recv(message, BYTES, MPI_BYTE, left, 0, comm, MPI_STATUS_IGNORE);
    if (!running_on_mpich()) /* but MPICH's does */
        MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Recv(message, BYTES, MPI_BYTE, left, 1, comm, MPI_STATUS_IGNORE);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Buffer_flush();
    MPI_Buffer_detach(&detached, &detached_size);
    CHECK(detached == MPI_BUFFER_AUTOMATIC);
#endif
    MPI_Comm_free(&comm);
    free(message);
    free(space);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    exchange_partitions(8, 4, 4, 0);
    exchange_partitions(561, 33, 17, 0);
    exchange_partitions(561, 17, 33, 1);
    exchange_partitions(60, 5, 2, 5);
    exchange_partitions(12000, 1000, 3, 0);
    exchange_partitions(300000, 3, 10, 0);
    describe("the rest");
    test_partitioned_matching();
    test_generalized();
    test_looking();
    test_buffers();
    return finish_test();
}
