/* What the standard leaves to the library in the rarer calls, and their refusals. Needs 2 ranks. */
#define _GNU_SOURCE
#include "../../standard/check.h"

#include <sched.h>

static void check_value(MPI_Info info, const char *key, const char *want) {
    char value[32];
    int found;
    describe("%s", key);
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
    CHECK(found && strcmp(value, want) == 0);
    MPI_Info_free(&info);
}

static void test_abi(void) {
    MPI_Info info;
    long long yes = -1, no = -1;
    int is_set;
    MPI_Abi_get_info(&info);
    check_value(info, "mpi_count_size", "8");
    MPI_Abi_get_fortran_info(&info);
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    check_value(info, "mpi_integer8_supported", "true");
    MPI_Abi_get_fortran_booleans(8, &yes, &no, &is_set);
    CHECK(is_set && yes == 1 && no == 0);
    CHECK_CLASS(MPI_Abi_set_fortran_booleans(8, &yes, &no), MPI_ERR_ABI);
    CHECK_CLASS(MPI_Abi_get_fortran_booleans(3, &yes, &no, &is_set), MPI_ERR_ARG);
}

static int size_of_split(int type, const char *key, const char *value) {
    MPI_Info info;
    MPI_Comm comm;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, info, &comm);
    MPI_Info_free(&info);
    return comm == MPI_COMM_NULL ? 0 : size_of(comm);
}

static void test_hardware(void) {
    MPI_Info info;
    cpu_set_t one;
    int cpu = sched_getcpu();
    MPI_Bcast(&cpu, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    MPI_Get_hw_resource_info(&info);
    check_value(info, "hwloc://Core", "true");
    CHECK_EQ(size_of_split(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "hwloc://Core"), 2);
    CHECK_EQ(size_of_split(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "hwloc://Moon"), 0);
    CHECK_EQ(size_of_split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF"), 1);
    CHECK_EQ(size_of_split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "dunlin://HOST"), 2);
}

static void test_removing_errors(void) {
    int added, code, *last, found;
    MPI_Add_error_class(&added);
    MPI_Add_error_code(added, &code);
    MPI_Add_error_string(code, "mine");
    CHECK_CLASS(MPI_Remove_error_class(added), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_code(code), MPI_ERR_ARG);
    CHECK_EQ(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_CLASS(MPI_Remove_error_string(code), MPI_ERR_ARG);
    CHECK_EQ(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_EQ(MPI_Remove_error_class(added), MPI_SUCCESS);
    CHECK_CLASS(MPI_Error_class(code, &added), MPI_ERR_ARG);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK_EQ(*last, MPI_ERR_LASTCODE);
}

static void test_partitions(void) {
    int out[4] = {1, 2, 3, 4}, in[4] = {0}, flag = 0;
    MPI_Request send, receive;
    MPI_Comm world = MPI_COMM_WORLD;
    CHECK_CLASS(MPI_Psend_init(out, -1, 1, MPI_INT, right, 0, world, MPI_INFO_NULL, &send), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Precv_init(in, 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, world, MPI_INFO_NULL, &send),
                MPI_ERR_RANK);
    MPI_Psend_init(out, 4, 1, MPI_INT, right, 0, world, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, 3, 1, MPI_INT, left, 0, world, MPI_INFO_NULL, &receive);
    CHECK_CLASS(MPI_Pready(0, send), MPI_ERR_REQUEST);
    MPI_Start(&send);
    MPI_Start(&receive);
    CHECK_CLASS(MPI_Pready(0, receive), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Pready(4, send), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Request_free(&send), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Grequest_complete(send), MPI_ERR_REQUEST);

    /* A partition arrives without the others. */
    MPI_Pready(2, send);
    CHECK_CLASS(MPI_Pready(2, send), MPI_ERR_ARG);
    while (!flag)
        MPI_Parrived(receive, 2, &flag);
    MPI_Parrived(receive, 1, &flag);
    CHECK(!flag && in[2] == 3);
    MPI_Barrier(world);
    MPI_Pready_list(3, (int[]){3, 0, 1}, send);
    CHECK_CLASS(MPI_Wait(&receive, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    CHECK_ARRAY(in, 1, 2, 3, 0);

    MPI_Psend_init(out, 2, 2, MPI_INT, MPI_PROC_NULL, 0, world, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, 2, 2, MPI_INT, MPI_PROC_NULL, 0, world, MPI_INFO_NULL, &receive);
    MPI_Request both[] = {send, receive};
    MPI_Status statuses[2];
    MPI_Startall(2, both);
    MPI_Pready_range(0, 1, send);
    MPI_Waitall(2, both, statuses);
    CHECK_STATUS(statuses[1], MPI_PROC_NULL, MPI_ANY_TAG, MPI_INT, 0);
}

/* A session's buffer serves its communicators alone, and its end waits for what is in it. */
static void test_session(void) {
    static char message[1 << 20];
    MPI_Session session, refused;
    MPI_Group group;
    MPI_Comm comm, derived;
    MPI_Info info;
    MPI_Request request;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "lots");
    CHECK_CLASS(MPI_Session_init(info, MPI_ERRORS_RETURN, &refused), MPI_ERR_INFO_VALUE);
    CHECK(refused == MPI_SESSION_NULL);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    CHECK_CLASS(MPI_Group_from_session_pset(session, "mpi://NOBODY", &group), MPI_ERR_ARG);
    CHECK(group == MPI_GROUP_NULL);
    MPI_Group_from_session_pset(session, "mpi://world", &group);
    MPI_Comm_create_from_group(group, "", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_dup(comm, &derived);
    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    CHECK_CLASS(MPI_Bsend(message, 1, MPI_BYTE, right, 0, MPI_COMM_WORLD), MPI_ERR_BUFFER);
    MPI_Bsend(message, sizeof message, MPI_BYTE, right, 0, derived);
    MPI_Session_iflush_buffer(session, &request);
    int flushed;
    MPI_Test(&request, &flushed, MPI_STATUS_IGNORE);
    CHECK(!flushed);
    MPI_Barrier(comm);
    MPI_Recv(message, sizeof message, MPI_BYTE, left, 0, derived, MPI_STATUS_IGNORE);
    MPI_Session stale = session;
    MPI_Session_finalize(&session);
    MPI_Test(&request, &flushed, MPI_STATUS_IGNORE);
    CHECK(flushed);
    CHECK_CLASS(MPI_Session_finalize(&stale), MPI_ERR_SESSION);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_abi();
    test_removing_errors();
    test_partitions();
    test_session();
    test_hardware();
    return finish_test();
}
