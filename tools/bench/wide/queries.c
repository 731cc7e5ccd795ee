/* Calls that only report what the library knows. */
#include "wide.h"
#define FAMILY "queries"

/* The call leaves its answer in `x`. */
#define QUERY(name, answer, ...)                                                                             \
    CASE(#name, LOCAL) {                                                                                     \
        int x = -9;                                                                                          \
        MPI_##name(__VA_ARGS__);                                                                             \
        expect(x == (answer));                                                                               \
    }

static int spare, spares[2];
static char text[MPI_MAX_ERROR_STRING + MPI_MAX_PROCESSOR_NAME];

QUERY(Initialized, 1, &x)
QUERY(Finalized, 0, &x)
QUERY(Is_thread_main, 1, &x)
QUERY(Query_thread, MPI_THREAD_SINGLE, &x)
QUERY(Comm_rank, rank, WORLD, &x)
QUERY(Comm_size, 2, duplicate, &x)
QUERY(Comm_test_inter, 0, duplicate, &x)
QUERY(Comm_compare, MPI_CONGRUENT, WORLD, duplicate, &x)
QUERY(Comm_get_name, sizeof "MPI_COMM_WORLD" - 1, WORLD, text, &x)
QUERY(Group_size, 2, everyone, &x)
QUERY(Group_rank, rank, everyone, &x)
QUERY(Group_compare, MPI_UNEQUAL, everyone, others, &x)
QUERY(Group_translate_ranks, 0, everyone, 1, &partner, others, &x)
QUERY(Type_size, 8, MPI_DOUBLE, &x)
QUERY(Pack_size, 40, 5, MPI_DOUBLE, WORLD, &x)
QUERY(Topo_test, MPI_CART, ring, &x)
QUERY(Cartdim_get, 1, ring, &x)
QUERY(Cart_get, rank, ring, 1, &spares[0], &spares[1], &x)
QUERY(Cart_rank, partner, ring, &partner, &x)
QUERY(Cart_coords, partner, ring, partner, 1, &x)
QUERY(Cart_shift, partner, ring, 0, 1, &spare, &x)
QUERY(Dist_graph_neighbors_count, 1, graph, &x, &spares[0], &spares[1])
QUERY(Dist_graph_neighbors, partner, graph, 1, &x, &spares[0], 1, &spare, &spares[1])
QUERY(Error_class, MPI_ERR_TAG, MPI_ERR_TAG, &x)
QUERY(Op_commutative, 1, MPI_SUM, &x)

CASE("Wtime", LOCAL) { expect(MPI_Wtime() >= 0); }
CASE("Wtick", LOCAL) { expect(MPI_Wtick() > 0); }
CASE("Comm_c2f, Comm_f2c", LOCAL) { expect(MPI_Comm_f2c(MPI_Comm_c2f(duplicate)) == duplicate); }

CASE("Get_processor_name", LOCAL) {
    int length = 0;
    MPI_Get_processor_name(text, &length);
    expect(length > 0);
}

CASE("Error_string", LOCAL) {
    int length = 0;
    MPI_Error_string(MPI_ERR_TAG, text, &length);
    expect(length > 0);
}

CASE("Get_address", LOCAL) {
    MPI_Aint address = 0;
    MPI_Get_address(out, &address);
    expect(address == (MPI_Aint)out);
}

CASE("Type_get_extent", LOCAL) {
    MPI_Aint lower, extent = 0;
    MPI_Type_get_extent(MPI_DOUBLE, &lower, &extent);
    expect(extent == 8);
}

CASE("Dims_create", LOCAL) {
    int dims[] = {0, 0, 0};
    MPI_Dims_create(24, 3, dims);
    expect(dims[0] == 4 && dims[1] == 3 && dims[2] == 2);
}

static MPI_Status status;

static void receive_three(void) {
    MPI_Sendrecv(out, 3, MPI_DOUBLE, partner, TAG, in, 3, MPI_DOUBLE, partner, TAG, WORLD, &status);
}

#define STATUS_QUERY(name, answer, ...)                                                                      \
    CASE(#name, LOCAL, .open = receive_three) {                                                              \
        int x = -9;                                                                                          \
        MPI_##name(&status, __VA_ARGS__);                                                                    \
        expect(x == (answer));                                                                               \
    }

STATUS_QUERY(Get_count, 3, MPI_DOUBLE, &x)
STATUS_QUERY(Get_elements, 3, MPI_DOUBLE, &x)
STATUS_QUERY(Test_cancelled, 0, &x)
