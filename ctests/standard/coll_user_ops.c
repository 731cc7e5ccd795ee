/* User ops: what the function is given, and how long an op lives. */
#include "check.h"

static MPI_Datatype expected_type;

static void subtract(void *in, void *inout, int *length, MPI_Datatype *type) {
    CHECK(*type == MPI_INT);
    for (int i = 0; i < *length; i++)
        ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

static void add_wide(void *in, void *inout, MPI_Count *length, MPI_Datatype *type) {
    CHECK(*type == MPI_INT);
    for (MPI_Count i = 0; i < *length; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

/* An element is three ints, of which the type covers only the last. */
static void add_thirds(void *in, void *inout, int *length, MPI_Datatype *type) {
    CHECK(*type == expected_type);
    for (int i = 2; i < 3 * *length; i += 3)
        ((int *)inout)[i] += ((int *)in)[i];
}

static int commutes(MPI_Op op) {
    int result;
    MPI_Op_commutative(op, &result);
    return result;
}

static void test_reduce_local(void) {
    int in[] = {10, 20}, inout[] = {1, 2};
    MPI_Op op;
    MPI_Op_create(subtract, 0, &op);
    CHECK(!commutes(op) && commutes(MPI_SUM));
    CHECK(MPI_Op_f2c(MPI_Op_c2f(op)) == op);
    MPI_Reduce_local(in, inout, 2, MPI_INT, op);
    CHECK_ARRAY(inout, 9, 18);
    MPI_Reduce_local_c(in, inout, 2, MPI_INT, MPI_SUM);
    CHECK_ARRAY(inout, 19, 38);
    CHECK_ARRAY(in, 10, 20);
    MPI_Op_free(&op);
    CHECK(op == MPI_OP_NULL);
}

static void test_op_freed_while_in_use(void) {
    int in[] = {1, rank}, out[2];
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create_c(add_wide, 1, &op);
    CHECK(commutes(op));
    MPI_Iallreduce(in, out, 2, MPI_INT, op, MPI_COMM_WORLD, &request);
    MPI_Op_free(&op);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_ARRAY(out, size, size * (size - 1) / 2);
}

/* The library's scratch buffers must be laid out as the type says, lower bound and all. */
static void test_data_away_from_the_origin(int count) {
    describe("%d elements with a true lower bound", count);
    MPI_Datatype third;
    MPI_Op op;
    MPI_Type_create_indexed_block(1, 1, (int[]){2}, MPI_INT, &third);
    MPI_Type_create_resized(third, 0, 3 * sizeof(int), &expected_type);
    MPI_Type_commit(&expected_type);
    MPI_Op_create(add_thirds, 1, &op);
    int *in = allocate(3 * count * sizeof *in), *out = allocate(3 * count * sizeof *out);
    for (int i = 0; i < 3 * count; i++)
        in[i] = i;
    MPI_Allreduce(in, out, count, expected_type, op, MPI_COMM_WORLD);
    for (int i = 0; i < 3 * count; i++)
        CHECK_EQ(out[i], i % 3 == 2 ? i * size : 0);
    MPI_Op_free(&op);
    MPI_Type_free(&expected_type);
    MPI_Type_free(&third);
    free(in);
    free(out);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_reduce_local();
    test_op_freed_while_in_use();
    test_data_away_from_the_origin(1);
    test_data_away_from_the_origin(100000);
    return finish_test();
}
