/* Error handlers, error strings and user-defined error codes. */
#include "check.h"
#include <setjmp.h>

static int calls, last_code;
static MPI_Comm last_comm;
static jmp_buf recovery;

static void record(MPI_Comm *comm, int *code, ...) {
    CHECK(size_of(*comm) > 0); /* a handler may call MPI */
    calls++, last_comm = *comm, last_code = *code;
}

static void jump_out(MPI_Comm *comm, int *code, ...) {
    record(comm, code);
    longjmp(recovery, 1);
}

static int has_handler(MPI_Comm comm, MPI_Errhandler want) {
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    int same = handler == want;
    MPI_Errhandler_free(&handler);
    CHECK(handler == MPI_ERRHANDLER_NULL);
    return same;
}

/* The handler's own handle is freed at once: the communicator keeps it alive. */
static MPI_Comm comm_with_handler(MPI_Comm_errhandler_function *function) {
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(function, &handler);
    CHECK(MPI_Errhandler_f2c(MPI_Errhandler_c2f(handler)) == handler);
    MPI_Comm_set_errhandler(comm, handler);
    CHECK(has_handler(comm, handler));
    MPI_Errhandler_free(&handler);
    return comm;
}

static void test_predefined_handlers(void) {
    CHECK(has_handler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL));
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK(has_handler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECK(has_handler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL));
#ifdef MPI_ERRORS_ABORT /* not in Open MPI 4 */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
    CHECK(has_handler(MPI_COMM_WORLD, MPI_ERRORS_ABORT));
#endif
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void test_handler_is_inherited_and_called(void) {
    MPI_Comm comms[3] = {comm_with_handler(record)};
    MPI_Comm_dup(comms[0], &comms[1]);
    MPI_Comm_split(comms[0], 0, 0, &comms[2]);
    for (int i = 0; i < LENGTH(comms); i++) {
        describe("handler on communicator %d", i);
        calls = 0;
        int code = MPI_Send(&rank, 1, MPI_INT, size, 0, comms[i]);
        CHECK(code == last_code || running_on_mpich()); /* which returns success after a user's handler */
        CHECK(calls == 1 && last_comm == comms[i]);
        CHECK_CLASS(last_code, MPI_ERR_RANK);
        CHECK_EQ(MPI_Comm_call_errhandler(comms[i], MPI_ERR_OTHER), MPI_SUCCESS);
        CHECK(calls == 2 && last_code == MPI_ERR_OTHER);
        MPI_Comm_free(&comms[i]);
    }
}

static void test_request_reports_to_its_communicator(void) {
    describe("an error found by MPI_Wait");
    MPI_Comm comm = comm_with_handler(record);
    MPI_Request request;
    int out[2] = {0}, in;
    calls = 0;
    MPI_Irecv(&in, 1, MPI_INT, left, 0, comm, &request);
    MPI_Send(out, 2, MPI_INT, right, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_CLASS(last_code, MPI_ERR_TRUNCATE);
    CHECK(calls == 1 && last_comm == comm);
    MPI_Comm_free(&comm);
}

static void test_handler_may_not_return(void) {
    describe("longjmp from a handler");
    static MPI_Comm comm;
    comm = comm_with_handler(jump_out);
    calls = 0;
    setjmp(recovery);
    if (calls < 3)
        MPI_Send(&rank, 1, MPI_INT, right, -5, comm);
    CHECK_EQ(calls, 3);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
}

static const char *error_string(int code) {
    static char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    CHECK_EQ(length, strlen(text));
    return text;
}

static void test_predefined_classes(void) {
    const int classes[] = {MPI_SUCCESS,     MPI_ERR_BUFFER,
                           MPI_ERR_COUNT,   MPI_ERR_TYPE,
                           MPI_ERR_TAG,     MPI_ERR_COMM,
                           MPI_ERR_RANK,    MPI_ERR_REQUEST,
                           MPI_ERR_ROOT,    MPI_ERR_GROUP,
                           MPI_ERR_OP,      MPI_ERR_TOPOLOGY,
                           MPI_ERR_DIMS,    MPI_ERR_ARG,
                           MPI_ERR_UNKNOWN, MPI_ERR_TRUNCATE,
                           MPI_ERR_OTHER,   MPI_ERR_INTERN,
                           MPI_ERR_PENDING, MPI_ERR_IN_STATUS,
                           MPI_ERR_KEYVAL,  MPI_ERR_NO_MEM,
                           MPI_ERR_INFO,    MPI_ERR_WIN,
                           MPI_ERR_FILE,    MPI_ERR_UNSUPPORTED_OPERATION};
    for (int i = 0; i < LENGTH(classes); i++) {
        describe("class %d", classes[i]);
        CHECK_CLASS(classes[i], classes[i]);
        CHECK(*error_string(classes[i]) != '\0');
    }
}

static void test_user_codes(void) {
    describe("user-defined codes");
    int new_class, codes[2], *last_used, found;
    MPI_Add_error_class(&new_class);
    MPI_Add_error_code(new_class, &codes[0]);
    MPI_Add_error_code(MPI_ERR_ARG, &codes[1]);
    CHECK(new_class > MPI_ERR_LASTCODE && codes[0] != new_class && codes[0] != codes[1]);
    CHECK_CLASS(new_class, new_class);
    CHECK_CLASS(codes[0], new_class);
    CHECK_CLASS(codes[1], MPI_ERR_ARG);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last_used, &found);
    CHECK(found && *last_used >= new_class);

    CHECK(strcmp(error_string(codes[0]), "") == 0);
    MPI_Add_error_string(new_class, "solver trouble");
    MPI_Add_error_string(codes[0], "first draft");
    MPI_Add_error_string(codes[0], "matrix is singular");
    CHECK(strcmp(error_string(new_class), "solver trouble") == 0);
    CHECK(strcmp(error_string(codes[0]), "matrix is singular") == 0);

    MPI_Comm comm = comm_with_handler(record);
    MPI_Comm_call_errhandler(comm, codes[0]);
    CHECK_EQ(last_code, codes[0]);
    MPI_Comm_free(&comm);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_predefined_handlers();
    test_handler_is_inherited_and_called();
    test_request_reports_to_its_communicator();
    test_handler_may_not_return();
    test_predefined_classes();
    test_user_codes();
    return finish_test();
}
