/* A bad argument gives the class that the standard has for it, and MPI carries on. */
#include "payload.h"

#define WORLD MPI_COMM_WORLD

static int value, other;

static void test_point_to_point(void) {
    MPI_Request request;
    MPI_Status status;
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, right, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Send(&value, -1, MPI_INT, right, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, right, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_DATATYPE_NULL, right, 0, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, right, 0, MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Isend(&value, 1, MPI_INT, -77, 0, WORLD, &request), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Isend(&value, 1, MPI_INT, right, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Recv(&value, 1, MPI_INT, size, 0, WORLD, &status), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Recv(&value, 1, MPI_INT, left, -77, WORLD, &status), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Irecv(&value, -1, MPI_INT, left, 0, WORLD, &request), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Irecv(NULL, 1, MPI_INT, left, 0, WORLD, &request), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Irecv(&value, 1, MPI_INT, size, 0, WORLD, &request), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Iprobe(size, 0, WORLD, &value, &status), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send_init(&value, 1, MPI_INT, right, -77, WORLD, &request), MPI_ERR_TAG);
    request = MPI_REQUEST_NULL;
    CHECK_CLASS(MPI_Start(&request), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Request_free(&request), MPI_ERR_REQUEST);
}

/* The receive fails without overrunning its buffer, and the send completes. */
static void test_truncation(int sent, int room) {
    describe("%d bytes into %d", sent, room);
    unsigned char *out = new_payload(sent, 0), *in = new_inbox(room);
    MPI_Request send;
    MPI_Status status;
    MPI_Isend(out, sent, MPI_BYTE, right, 1, WORLD, &send);
    CHECK_CLASS(MPI_Recv(in, room, MPI_BYTE, left, 1, WORLD, &status), MPI_ERR_TRUNCATE);
    CHECK(status.MPI_SOURCE == left && status.MPI_TAG == 1);
    CHECK_EQ(in[room], GUARD);
    CHECK_EQ(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
    free(in);
    free(out);
}

static void test_collectives(void) {
    double number = 1, result;
    CHECK_CLASS(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Bcast(&value, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(&value, -1, MPI_INT, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Reduce(&value, &other, 1, MPI_INT, MPI_SUM, -77, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Allreduce(&value, &other, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(&value, &other, 1, MPI_INT, MPI_MAXLOC, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(&number, &result, 1, MPI_DOUBLE, MPI_BXOR, WORLD), MPI_ERR_OP);
    CHECK_CLASS(MPI_Allreduce(&value, NULL, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allgather(&value, 1, MPI_INT, &other, 1, MPI_DATATYPE_NULL, WORLD), MPI_ERR_TYPE);
    MPI_Op op = MPI_SUM;
    CHECK_CLASS(MPI_Op_free(&op), MPI_ERR_OP);
}

static void test_datatypes(void) {
    MPI_Datatype type = MPI_INT;
    CHECK_CLASS(MPI_Type_free(&type), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_size(MPI_DATATYPE_NULL, &value), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Type_vector(1, 1, 1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE);
    if (!running_on_mpich()) /* which lets a subarray stick out */
        CHECK_CLASS(
            MPI_Type_create_subarray(1, (int[]){4}, (int[]){3}, (int[]){2}, MPI_ORDER_C, MPI_INT, &type),
            MPI_ERR_ARG);
    MPI_Type_contiguous(1, MPI_INT, &type);
    CHECK_CLASS(MPI_Send(&value, 1, type, right, 0, WORLD), MPI_ERR_TYPE); /* not committed */
    MPI_Type_free(&type);
}

static void test_groups_and_communicators(void) {
    MPI_Group world, group;
    MPI_Comm comm = WORLD;
    void *attribute;
    MPI_Comm_group(WORLD, &world);
    CHECK_CLASS(MPI_Group_size(MPI_GROUP_NULL, &value), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Group_incl(world, 1, &size, &group), MPI_ERR_RANK);
    MPI_Group_free(&world);
    CHECK_CLASS(MPI_Comm_free(&comm), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_rank(MPI_COMM_NULL, &value), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_size(WORLD, NULL), MPI_ERR_ARG);
    if (!running_on_mpich()) /* which answers for an intracommunicator too */
        CHECK_CLASS(MPI_Comm_remote_size(WORLD, &value), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_create(WORLD, MPI_GROUP_NULL, &comm), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Comm_get_attr(WORLD, MPI_KEYVAL_INVALID, &attribute, &value), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_set_attr(WORLD, MPI_TAG_UB, &value), MPI_ERR_KEYVAL);
    if (!running_on_mpich()) /* which says MPI_ERR_ARG */
        CHECK_CLASS(MPI_Info_get_nkeys(MPI_INFO_NULL, &value), MPI_ERR_INFO);
    CHECK_CLASS(MPI_Cartdim_get(WORLD, &value), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    test_point_to_point();
    test_collectives();
    test_datatypes();
    test_groups_and_communicators();
    test_truncation(SMALL, 0);
    test_truncation(SMALL, SMALL - 1);
    test_truncation(20000, SMALL);
    test_truncation(LARGE, SMALL);
    test_truncation(LARGE, LARGE - 1);
    return finish_test();
}
