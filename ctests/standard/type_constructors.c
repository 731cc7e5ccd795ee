/* The type map and bounds that each constructor gives, in int and large-count form. */
#include "typemap.h"

#define COUNTS(...) ((MPI_Count[]){__VA_ARGS__})

static void test_regular(void) {
    MPI_Datatype t[2];
    MPI_Type_contiguous(3, MPI_INT, &t[0]);
    MPI_Type_contiguous_c(3, MPI_INT, &t[1]);
    for (int i = 0; i < 2; i++)
        CHECK_TYPEMAP(t[i], 0, 3, 0, 1, 2);

    MPI_Type_vector(3, 2, 4, MPI_INT, &t[0]);
    MPI_Type_vector_c(3, 2, 4, MPI_INT, &t[1]);
    for (int i = 0; i < 2; i++)
        CHECK_TYPEMAP(t[i], 0, 10, 0, 1, 4, 5, 8, 9);

    MPI_Type_create_hvector(2, 2, INTS(-5), MPI_INT, &t[0]);
    MPI_Type_create_hvector_c(2, 2, INTS(-5), MPI_INT, &t[1]);
    for (int i = 0; i < 2; i++)
        CHECK_TYPEMAP(t[i], -5, 7, 0, 1, -5, -4);

    /* It fills its extent, but is not in memory order. */
    MPI_Type_vector(3, 1, -1, MPI_INT, t);
    CHECK_TYPEMAP(t[0], -2, 3, 0, -1, -2);
}

static void test_indexed(void) {
    MPI_Datatype t[4];
    /* The empty block lies far away, and must not move the bounds. */
    const int lengths[] = {2, 0, 1, 3};
    const MPI_Count wide_lengths[] = {2, 0, 1, 3};
    MPI_Type_indexed(4, lengths, (int[]){7, 50, 1, 3}, MPI_INT, &t[0]);
    MPI_Type_indexed_c(4, wide_lengths, COUNTS(7, 50, 1, 3), MPI_INT, &t[1]);
    MPI_Type_create_hindexed(4, lengths, (MPI_Aint[]){INTS(7), INTS(50), INTS(1), INTS(3)}, MPI_INT, &t[2]);
    MPI_Type_create_hindexed_c(4, wide_lengths, COUNTS(INTS(7), INTS(50), INTS(1), INTS(3)), MPI_INT, &t[3]);
    for (int i = 0; i < 4; i++)
        CHECK_TYPEMAP(t[i], 1, 8, 7, 8, 1, 3, 4, 5);

    MPI_Type_create_indexed_block(3, 2, (int[]){4, -3, 0}, MPI_INT, &t[0]);
    MPI_Type_create_indexed_block_c(3, 2, COUNTS(4, -3, 0), MPI_INT, &t[1]);
    MPI_Type_create_hindexed_block(3, 2, (MPI_Aint[]){INTS(4), INTS(-3), 0}, MPI_INT, &t[2]);
    MPI_Type_create_hindexed_block_c(3, 2, COUNTS(INTS(4), INTS(-3), 0), MPI_INT, &t[3]);
    for (int i = 0; i < 4; i++)
        CHECK_TYPEMAP(t[i], -3, 9, 4, 5, -3, -2, 0, 1);

    /* Contiguous, but not at the buffer's start. */
    MPI_Type_indexed(2, (int[]){1, 2}, (int[]){5, 6}, MPI_INT, t);
    CHECK_TYPEMAP(t[0], 5, 3, 5, 6, 7);
}

static void test_resized(void) {
    MPI_Datatype t[2], padded, column;
    MPI_Type_create_resized(MPI_INT, INTS(-1), INTS(4), &t[0]);
    MPI_Type_create_resized_c(MPI_INT, INTS(-1), INTS(4), &t[1]);
    for (int i = 0; i < 2; i++)
        CHECK_TYPEMAP(t[i], -1, 4, 0);

    /* Set bounds carry into the types built on top. */
    MPI_Type_create_resized(MPI_INT, INTS(-1), INTS(4), &padded);
    MPI_Type_contiguous(2, padded, t);
    CHECK_TYPEMAP(t[0], -1, 8, 0, 4);
    MPI_Type_indexed(2, (int[]){2, 1}, (int[]){3, 0}, padded, t);
    CHECK_TYPEMAP(t[0], -1, 20, 12, 16, 0);
    MPI_Type_dup(padded, t);
    MPI_Type_free(&padded);
    CHECK_TYPEMAP(t[0], -1, 4, 0);

    /* Elements that interleave, as in a transpose. */
    MPI_Type_vector(3, 1, 4, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, INTS(1), t);
    MPI_Type_free(&column);
    CHECK_TYPEMAP(t[0], 0, 1, 0, 4, 8);

    MPI_Type_create_resized(MPI_INT, 0, INTS(-2), t);
    CHECK_TYPEMAP(t[0], 0, -2, 0);
}

static void test_nested(void) {
    MPI_Datatype t[2], ends, grid;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    const MPI_Datatype members[] = {ends, MPI_INT, MPI_2INT};
    MPI_Type_create_struct(3, (int[]){2, 1, 1}, (MPI_Aint[]){INTS(4), 0, INTS(12)}, members, &t[0]);
    MPI_Type_create_struct_c(3, COUNTS(2, 1, 1), COUNTS(INTS(4), 0, INTS(12)), members, &t[1]);
    for (int i = 0; i < 2; i++)
        CHECK_TYPEMAP(t[i], 0, 14, 4, 6, 7, 9, 0, 12, 13);

    MPI_Type_vector(2, 1, 3, ends, &grid);
    MPI_Type_create_hvector(2, 1, INTS(20), grid, t);
    MPI_Type_free(&ends);
    MPI_Type_free(&grid);
    CHECK_TYPEMAP(t[0], 0, 32, 0, 2, 9, 11, 20, 22, 29, 31);

    MPI_Type_dup(MPI_INT, t);
    for (int depth = 0; depth < 40; depth++) {
        MPI_Datatype inner = t[0];
        MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){INTS(1)}, inner, t);
        MPI_Type_free(&inner);
    }
    CHECK_TYPEMAP(t[0], 40, 1, 40);
}

static void test_empty(void) {
    MPI_Datatype t[4];
    MPI_Type_contiguous(0, MPI_INT, &t[0]);
    MPI_Type_vector(0, 2, 3, MPI_INT, &t[1]);
    MPI_Type_indexed(0, NULL, NULL, MPI_INT, &t[2]);
    MPI_Type_create_struct(0, NULL, NULL, NULL, &t[3]);
    for (int i = 0; i < LENGTH(t); i++) {
        describe("empty type %d", i);
        int bytes, value = 5;
        MPI_Aint lb, extent;
        MPI_Status status;
        MPI_Type_commit(&t[i]);
        MPI_Type_size(t[i], &bytes);
        MPI_Type_get_extent(t[i], &lb, &extent);
        CHECK(bytes == 0 && extent == 0);
        MPI_Sendrecv(&rank, 3, t[i], right, 1, &value, 3, t[i], left, 1, MPI_COMM_WORLD, &status);
        CHECK_STATUS(status, left, 1, t[i], 0);
        CHECK_EQ(value, 5);
        MPI_Type_free(&t[i]);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_regular();
    test_indexed();
    test_resized();
    test_nested();
    test_empty();
    return finish_test();
}
