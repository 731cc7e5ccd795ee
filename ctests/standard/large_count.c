/* The large-count point-to-point calls, and quantities that overflow an int.
 * The collectives and datatype constructors have theirs checked with the int forms. */
#include "check.h"

enum { COUNT = 3 };
#define WORLD MPI_COMM_WORLD

static int out[COUNT], in[COUNT];

static void check_arrival(const MPI_Status *status) {
    MPI_Count count;
    MPI_Get_count_c(status, MPI_INT, &count);
    CHECK_EQ(count, COUNT);
    CHECK_ARRAY(in, left, 1, 2);
    memset(in, -1, sizeof in);
}

typedef int blocking_send(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static void test_mode(const char *name, blocking_send *send, request_send *isend, request_send *send_init) {
    for (int form = 0; form < 3; form++) {
        describe("%s send, form %d", name, form);
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_Status statuses[2];
        MPI_Irecv_c(in, COUNT, MPI_INT, left, 0, WORLD, &requests[0]);
        MPI_Barrier(WORLD);
        if (form == 0)
            send(out, COUNT, MPI_INT, right, 0, WORLD);
        else
            (form == 1 ? isend : send_init)(out, COUNT, MPI_INT, right, 0, WORLD, &requests[1]);
        if (form == 2)
            MPI_Start(&requests[1]);
        MPI_Waitall(2, requests, statuses);
        check_arrival(&statuses[0]);
        if (form == 2)
            MPI_Request_free(&requests[1]);
    }
}

static void test_receives(void) {
    describe("receives");
    MPI_Request sends[4], receive;
    MPI_Message message;
    MPI_Status status;
    for (int i = 0; i < LENGTH(sends); i++)
        MPI_Isend(out, COUNT, MPI_INT, right, 1, WORLD, &sends[i]);
    MPI_Recv_c(in, COUNT, MPI_INT, left, 1, WORLD, &status);
    check_arrival(&status);
    MPI_Recv_init_c(in, COUNT, MPI_INT, left, 1, WORLD, &receive);
    MPI_Start(&receive);
    MPI_Wait(&receive, &status);
    MPI_Request_free(&receive);
    check_arrival(&status);
    MPI_Mprobe(left, 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv_c(in, COUNT, MPI_INT, &message, &status);
    check_arrival(&status);
    MPI_Mprobe(left, 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv_c(in, COUNT, MPI_INT, &message, &receive);
    MPI_Wait(&receive, &status);
    check_arrival(&status);
    MPI_Waitall(LENGTH(sends), sends, MPI_STATUSES_IGNORE);
}

static void test_send_receives(void) {
    describe("send-receives");
    MPI_Request request;
    MPI_Status status;
    MPI_Sendrecv_c(out, COUNT, MPI_INT, right, 2, in, COUNT, MPI_INT, left, 2, WORLD, &status);
    check_arrival(&status);
    MPI_Sendrecv_replace_c(memcpy(in, out, sizeof in), COUNT, MPI_INT, right, 2, left, 2, WORLD, &status);
    check_arrival(&status);
    MPI_Isendrecv_c(out, COUNT, MPI_INT, right, 2, in, COUNT, MPI_INT, left, 2, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_ARRAY(in, left, 1, 2);
    MPI_Isendrecv_replace_c(in, COUNT, MPI_INT, left, 2, right, 2, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_ARRAY(in, rank, 1, 2);
}

static void test_huge_quantities(void) {
    describe("quantities beyond an int");
    const MPI_Count huge = (1LL << 32) + 5;
    MPI_Datatype type;
    MPI_Count wide, lb;
    int narrow;
    MPI_Type_vector_c(2, huge, 2 * huge, MPI_SHORT, &type);
    MPI_Type_size(type, &narrow);
    CHECK_EQ(narrow, MPI_UNDEFINED);
    MPI_Type_size_c(type, &wide);
    CHECK_EQ(wide, 4 * huge);
    MPI_Type_get_extent_c(type, &lb, &wide);
    CHECK(lb == 0 && wide == 6 * huge);
    MPI_Type_get_true_extent_c(type, &lb, &wide);
    CHECK(lb == 0 && wide == 6 * huge);
    MPI_Type_free(&type);
    MPI_Pack_size_c(huge, MPI_SHORT, WORLD, &wide);
    CHECK(wide >= 2 * huge);

    MPI_Status status = {0};
    MPI_Status_set_elements_x(&status, MPI_SHORT, huge);
    CHECK_EQ(count_of(&status, MPI_SHORT), MPI_UNDEFINED);
    MPI_Get_count_c(&status, MPI_SHORT, &wide);
    CHECK_EQ(wide, huge);

    /* A count cut to 32 bits would be too small for the message. */
    MPI_Sendrecv_c(out, COUNT, MPI_INT, right, 3, in, (1LL << 32) + 1, MPI_INT, left, 3, WORLD, &status);
    check_arrival(&status);
}

/* The first answer may come from another place than the later ones. */
static void test_repeated_sizes(void) {
    for (int i = 0; i < 3; i++) {
        MPI_Count wide = -1;
        int narrow[2] = {-1, -1};
        MPI_Type_size_c(MPI_DOUBLE_INT, &wide);
        MPI_Type_size(MPI_SHORT, narrow);
        CHECK(wide == sizeof(double) + sizeof(int) && narrow[0] == sizeof(short) && narrow[1] == -1);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    static char buffer[4 * (sizeof out + MPI_BSEND_OVERHEAD)];
    out[0] = rank, out[1] = 1, out[2] = 2;
    MPI_Buffer_attach_c(buffer, sizeof buffer);
    test_mode("standard", MPI_Send_c, MPI_Isend_c, MPI_Send_init_c);
    test_mode("synchronous", MPI_Ssend_c, MPI_Issend_c, MPI_Ssend_init_c);
    test_mode("buffered", MPI_Bsend_c, MPI_Ibsend_c, MPI_Bsend_init_c);
    test_mode("ready", MPI_Rsend_c, MPI_Irsend_c, MPI_Rsend_init_c);
    void *detached;
    MPI_Count bytes;
    MPI_Buffer_detach_c(&detached, &bytes);
    CHECK(detached == buffer && bytes == sizeof buffer);
    test_receives();
    test_send_receives();
    test_huge_quantities();
    test_repeated_sizes();
    return finish_test();
}
