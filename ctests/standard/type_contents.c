/* Envelopes and contents give back the arguments that built a type. */
#include "check.h"

static int integers[32];
static MPI_Aint addresses[8];
static MPI_Count counts[16];
static MPI_Datatype types[4];

/* Fills the arrays above, and frees the type. */
static void decode(MPI_Datatype type, int want_combiner, int want_integers, int want_addresses,
                   int want_types) {
    describe("combiner %d", want_combiner);
    int combiner, n[3];
    MPI_Type_get_envelope(type, &n[0], &n[1], &n[2], &combiner);
    CHECK_EQ(combiner, want_combiner);
    CHECK_ARRAY(n, want_integers, want_addresses, want_types);
    MPI_Type_get_contents(type, n[0], n[1], n[2], integers, addresses, types);
    MPI_Type_free(&type);
}

static void decode_large(MPI_Datatype type, int want_combiner, int want_integers, int want_counts) {
    describe("large-count combiner %d", want_combiner);
    int combiner;
    MPI_Count n[4];
    MPI_Type_get_envelope_c(type, &n[0], &n[1], &n[2], &n[3], &combiner);
    CHECK_EQ(combiner, want_combiner);
    CHECK_ARRAY(n, want_integers, 0, want_counts, 1);
    MPI_Type_get_contents_c(type, n[0], n[1], n[2], n[3], integers, addresses, counts, types);
    CHECK(types[0] == MPI_INT);
    MPI_Type_free(&type);
}

static void test_regular(void) {
    MPI_Datatype type;
    int n[3], combiner;
    MPI_Type_get_envelope(MPI_DOUBLE_INT, &n[0], &n[1], &n[2], &combiner);
    CHECK_EQ(combiner, MPI_COMBINER_NAMED);
    CHECK_ARRAY(n, 0, 0, 0);

    MPI_Type_dup(MPI_FLOAT, &type);
    decode(type, MPI_COMBINER_DUP, 0, 0, 1);
    CHECK(types[0] == MPI_FLOAT);

    MPI_Type_contiguous(5, MPI_SHORT, &type);
    decode(type, MPI_COMBINER_CONTIGUOUS, 1, 0, 1);
    CHECK(integers[0] == 5 && types[0] == MPI_SHORT);

    /* Contiguous in effect, and committed, yet still a vector. */
    MPI_Type_vector(3, 2, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    decode(type, MPI_COMBINER_VECTOR, 3, 0, 1);
    CHECK_ARRAY(integers, 3, 2, 2);

    MPI_Type_create_hvector(3, 2, -40, MPI_INT, &type);
    decode(type, MPI_COMBINER_HVECTOR, 2, 1, 1);
    CHECK_ARRAY(integers, 3, 2);
    CHECK_ARRAY(addresses, -40);

    MPI_Type_create_resized(MPI_INT, -8, 24, &type);
    decode(type, MPI_COMBINER_RESIZED, 0, 2, 1);
    CHECK_ARRAY(addresses, -8, 24);
}

static void test_indexed(void) {
    MPI_Datatype type;
    MPI_Type_indexed(3, (int[]){3, 0, 1}, (int[]){9, 4, 0}, MPI_INT, &type);
    decode(type, MPI_COMBINER_INDEXED, 7, 0, 1);
    CHECK_ARRAY(integers, 3, 3, 0, 1, 9, 4, 0);

    MPI_Type_create_hindexed(2, (int[]){3, 1}, (MPI_Aint[]){16, 0}, MPI_INT, &type);
    decode(type, MPI_COMBINER_HINDEXED, 3, 2, 1);
    CHECK_ARRAY(integers, 2, 3, 1);
    CHECK_ARRAY(addresses, 16, 0);

    MPI_Type_create_indexed_block(2, 3, (int[]){8, 1}, MPI_INT, &type);
    decode(type, MPI_COMBINER_INDEXED_BLOCK, 4, 0, 1);
    CHECK_ARRAY(integers, 2, 3, 8, 1);

    MPI_Type_create_hindexed_block(2, 3, (MPI_Aint[]){32, 4}, MPI_INT, &type);
    decode(type, MPI_COMBINER_HINDEXED_BLOCK, 2, 2, 1);
    CHECK_ARRAY(integers, 2, 3);
    CHECK_ARRAY(addresses, 32, 4);
}

/* A derived member comes back as a new handle, alive though the original was freed. */
static void test_struct(void) {
    MPI_Datatype member, type;
    MPI_Type_vector(4, 1, 3, MPI_INT, &member);
    MPI_Type_create_struct(2, (int[]){2, 1}, (MPI_Aint[]){0, 16}, (MPI_Datatype[]){MPI_DOUBLE, member},
                           &type);
    MPI_Type_free(&member);
    decode(type, MPI_COMBINER_STRUCT, 3, 2, 2);
    CHECK_ARRAY(integers, 2, 2, 1);
    CHECK_ARRAY(addresses, 0, 16);
    CHECK(types[0] == MPI_DOUBLE);
    decode(types[1], MPI_COMBINER_VECTOR, 3, 0, 1);
    CHECK_ARRAY(integers, 4, 1, 3);
}

static void test_arrays(void) {
    MPI_Datatype type;
    MPI_Type_create_subarray(2, (int[]){8, 9}, (int[]){2, 3}, (int[]){4, 5}, MPI_ORDER_FORTRAN, MPI_INT,
                             &type);
    decode(type, MPI_COMBINER_SUBARRAY, 8, 0, 1);
    CHECK_ARRAY(integers, 2, 8, 9, 2, 3, 4, 5, MPI_ORDER_FORTRAN);

    MPI_Type_create_darray(6, 4, 2, (int[]){8, 9}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2}, (int[]){2, 3}, MPI_ORDER_C, MPI_INT, &type);
    decode(type, MPI_COMBINER_DARRAY, 12, 0, 1);
    CHECK_ARRAY(integers, 6, 4, 2, 8, 9, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC,
                MPI_DISTRIBUTE_DFLT_DARG, 2, 2, 3, MPI_ORDER_C);
}

static void test_large_counts(void) {
    const MPI_Count huge = 5000000000;
    MPI_Datatype type;
    MPI_Type_contiguous_c(huge, MPI_INT, &type);
    decode_large(type, MPI_COMBINER_CONTIGUOUS, 0, 1);
    CHECK_ARRAY(counts, huge);

    MPI_Type_create_hvector_c(3, 2, huge, MPI_INT, &type);
    decode_large(type, MPI_COMBINER_HVECTOR, 0, 3);
    CHECK_ARRAY(counts, 3, 2, huge);

    MPI_Type_indexed_c(2, (MPI_Count[]){3, 1}, (MPI_Count[]){huge, 0}, MPI_INT, &type);
    decode_large(type, MPI_COMBINER_INDEXED, 0, 5);
    CHECK_ARRAY(counts, 2, 3, 1, huge, 0);

    MPI_Type_create_subarray_c(1, &huge, (MPI_Count[]){2}, (MPI_Count[]){4}, MPI_ORDER_C, MPI_INT, &type);
    decode_large(type, MPI_COMBINER_SUBARRAY, 2, 3);
    CHECK_ARRAY(integers, 1, MPI_ORDER_C);
    CHECK_ARRAY(counts, huge, 2, 4);

    /* Built with ints, it is reported with ints. */
    MPI_Type_vector(3, 2, 7, MPI_INT, &type);
    decode_large(type, MPI_COMBINER_VECTOR, 3, 0);
    CHECK_ARRAY(integers, 3, 2, 7);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_regular();
    test_indexed();
    test_struct();
    test_arrays();
    test_large_counts();
    return finish_test();
}
