/* Making and freeing each kind of object. Datatypes are in datatypes.c. */
#include "wide.h"
#define FAMILY "objects"

/* The call leaves the new object in `x`. */
#define WITH_SIZE(Kind, goal, name, members, ...)                                                            \
    CASE(#name ", " #Kind "_size, " #Kind "_free", goal) {                                                   \
        MPI_##Kind x;                                                                                        \
        int size = 0;                                                                                        \
        MPI_##name(__VA_ARGS__);                                                                             \
        MPI_##Kind##_size(x, &size);                                                                         \
        expect(size == (members));                                                                           \
        MPI_##Kind##_free(&x);                                                                               \
    }
#define GROUP(...) WITH_SIZE(Group, LOCAL, __VA_ARGS__)
#define COMM(...) WITH_SIZE(Comm, MOVES(NO_DATA), __VA_ARGS__)

static int one = 1, two = 2, both[][3] = {{0, 1, 1}};

GROUP(Comm_group, 2, duplicate, &x)
GROUP(Group_incl, 1, everyone, 1, &partner, &x)
GROUP(Group_excl, 1, everyone, 1, &partner, &x)
GROUP(Group_range_incl, 2, everyone, 1, both, &x)
GROUP(Group_union, 2, others, everyone, &x)
GROUP(Group_intersection, 1, everyone, others, &x)
GROUP(Group_difference, 1, everyone, others, &x)

COMM(Comm_dup, 2, WORLD, &x)
COMM(Comm_split, 2, WORLD, 0, partner, &x)
COMM(Comm_split_type, 2, WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &x)
COMM(Comm_create, 2, WORLD, everyone, &x)
COMM(Comm_create_group, 2, WORLD, everyone, TAG, &x)
COMM(Intercomm_create, 1, MPI_COMM_SELF, 0, WORLD, partner, TAG, &x)
COMM(Cart_create, 2, WORLD, 1, &two, &one, 0, &x)
COMM(Cart_sub, 2, ring, &one, &x)
COMM(Dist_graph_create_adjacent, 2, WORLD, 1, &partner, &one, 1, &partner, &one, MPI_INFO_NULL, 0, &x)

CASE("Comm_idup, Wait, Comm_free", MOVES(NO_DATA)) {
    MPI_Comm comm = WORLD;
    MPI_Comm_idup(WORLD, &comm, requests);
    MPI_Wait(requests, NO_STATUS);
    expect(comm != WORLD);
    MPI_Comm_free(&comm);
}

#define OBJECT(Kind, null, goal, name, ...)                                                                  \
    CASE(#name ", " #Kind "_free", goal) {                                                                   \
        MPI_##Kind x = null;                                                                                 \
        MPI_##name(__VA_ARGS__);                                                                             \
        expect(x != null);                                                                                   \
        MPI_##Kind##_free(&x);                                                                               \
        expect(x == null);                                                                                   \
    }
#define WINDOW(...) OBJECT(Win, MPI_WIN_NULL, MOVES(NO_DATA), __VA_ARGS__)
#define REQUEST(...) OBJECT(Request, MPI_REQUEST_NULL, LOCAL, __VA_ARGS__)

static void *base;

static void no_op(void *a, void *b, int *count, MPI_Datatype *type) {
    (void)a, (void)b, (void)count, (void)type;
}
static void no_handler(MPI_Comm *comm, int *code, ...) { (void)comm, (void)code; }

WINDOW(Win_create, in, 1024, 8, MPI_INFO_NULL, WORLD, &x)
WINDOW(Win_allocate, 1024, 8, MPI_INFO_NULL, WORLD, &base, &x)
WINDOW(Win_allocate_shared, 1024, 8, MPI_INFO_NULL, WORLD, &base, &x)
WINDOW(Win_create_dynamic, MPI_INFO_NULL, WORLD, &x)
REQUEST(Send_init, out, 1, MPI_DOUBLE, partner, TAG, WORLD, &x)
REQUEST(Recv_init, in, 1, MPI_DOUBLE, partner, TAG, WORLD, &x)
OBJECT(Info, MPI_INFO_NULL, LOCAL, Info_create, &x)
OBJECT(Op, MPI_OP_NULL, LOCAL, Op_create, no_op, 1, &x)
OBJECT(Errhandler, MPI_ERRHANDLER_NULL, LOCAL, Comm_create_errhandler, no_handler, &x)

CASE("Alloc_mem, Free_mem", LOCAL_AT(TWO_SIZES)) {
    double *memory;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
    memory[n - 1] = 1;
    expect(MPI_Free_mem(memory) == MPI_SUCCESS);
}

static int callbacks;

static int on_query(void *state, MPI_Status *status) {
    status->MPI_ERROR = MPI_SUCCESS;
    (void)state;
    return MPI_SUCCESS;
}

static int on_free(void *state) {
    ++*(int *)state;
    return MPI_SUCCESS;
}

static int on_cancel(void *state, int complete) {
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

CASE("Grequest_start, Grequest_complete, Wait", LOCAL) {
    MPI_Status status;
    callbacks = 0;
    MPI_Grequest_start(on_query, on_free, on_cancel, &callbacks, requests);
    MPI_Grequest_complete(requests[0]);
    MPI_Wait(requests, &status);
    expect(callbacks == 1);
}
