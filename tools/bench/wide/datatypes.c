/* Derived types: making them, asking about them, packing with them and sending them.
 * Each of the types here takes every second of 2n doubles. */
#include "wide.h"
#define FAMILY "datatypes"

static MPI_Datatype type, doubles[LARGEST];
static int ones[LARGEST], indices[LARGEST];
static MPI_Aint offsets[LARGEST];

__attribute__((constructor)) static void lay_out(void) {
    for (int i = 0; i < LARGEST; i++)
        doubles[i] = MPI_DOUBLE, ones[i] = 1, indices[i] = 2 * i, offsets[i] = 16 * i;
}

static double alternate(int owner, int i) { return i < 2 * n && i % 2 == 0 ? datum(owner, i) : UNTOUCHED; }
static double partners_alternate(int i) { return alternate(partner, i); }
static double own_alternate(int i) { return alternate(rank, i); }
static double gathered(int i) { return i < n ? datum(partner, 2 * i) : UNTOUCHED; }

static void free_type(void) { MPI_Type_free(&type); }
static const struct fixture frees_type = {.close = free_type};

static void exchange(int count, MPI_Datatype received) {
    MPI_Sendrecv(out, 1, type, partner, TAG, in, count, received, partner, TAG, WORLD, NO_STATUS);
}

static void pack_and_unpack(int count, MPI_Datatype packed) {
    char space[LARGEST * sizeof *in];
    int written = 0, read = 0;
    MPI_Pack(out, count, packed, space, sizeof space, &written, WORLD);
    MPI_Unpack(space, written, &read, in, count, packed, WORLD);
}

static void expect_size_and_free(void) {
    int size = 0;
    MPI_Type_size(type, &size);
    expect(size == bytes);
    free_type();
}

static void nest(int count, MPI_Datatype *result) {
    MPI_Datatype padded;
    MPI_Type_create_resized(MPI_DOUBLE, 0, 16, &padded);
    MPI_Type_contiguous(count, padded, result);
    MPI_Type_free(&padded);
}

#define TYPE(name, making_goal, constructor, ...)                                                            \
    static void make_##name(void) {                                                                          \
        constructor(__VA_ARGS__, &type);                                                                     \
        MPI_Type_commit(&type);                                                                              \
    }                                                                                                        \
    CASE("make, commit and free " #name, .goal = making_goal, .sizes = "32,520") {                           \
        make_##name();                                                                                       \
        expect_size_and_free();                                                                              \
    }                                                                                                        \
    CASE("Pack, Unpack " #name, LOCAL_AT("32,1000"), own_alternate, &frees_type, make_##name) {              \
        pack_and_unpack(1, type);                                                                            \
    }                                                                                                        \
    CASE("Sendrecv " #name, MOVES("32,520,2048"), partners_alternate, &frees_type, make_##name) {            \
        exchange(1, type);                                                                                   \
    }

TYPE(vector, "vector", MPI_Type_vector, n, 1, 2, MPI_DOUBLE)
TYPE(hvector, "local", MPI_Type_create_hvector, n, 1, 16, MPI_DOUBLE)
TYPE(indexed, "local", MPI_Type_indexed, n, ones, indices, MPI_DOUBLE)
TYPE(indexed_block, "local", MPI_Type_create_indexed_block, n, 1, indices, MPI_DOUBLE)
TYPE(struct, "local", MPI_Type_create_struct, n, ones, offsets, doubles)
TYPE(subarray, "local", MPI_Type_create_subarray, 2, (int[]){n, 2}, (int[]){n, 1}, (int[]){0, 0}, MPI_ORDER_C,
     MPI_DOUBLE)
TYPE(resized, "local", nest, n)

static void make_contiguous(void) {
    MPI_Type_contiguous(n, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
}

CASE("make, commit and free contiguous", LOCAL_AT("32")) {
    make_contiguous();
    expect_size_and_free();
}

CASE("Pack, Unpack doubles", LOCAL_AT(FOUR_SIZES), own_data) { pack_and_unpack(n, MPI_DOUBLE); }
CASE("Sendrecv contiguous", MOVES(TWO_SIZES), partners_data, &frees_type, make_contiguous) {
    exchange(1, type);
}

CASE("Sendrecv vector into doubles", MOVES("32,1000"), gathered, &frees_type, make_vector) {
    exchange(n, MPI_DOUBLE);
}

CASE("Sendrecv a new vector each time", MOVES("32,1000"), partners_alternate) {
    make_vector();
    exchange(1, type);
    free_type();
}

static double roots_alternate(int i) { return rank ? alternate(0, i) : UNTOUCHED; }

CASE("Bcast vector", MOVES("32,1000"), roots_alternate, &frees_type, make_vector) {
    MPI_Bcast(rank ? in : out, 1, type, 0, WORLD);
}

#define ON_A_VECTOR LOCAL_AT("32"), .fixture = &frees_type, .open = make_vector

CASE("Type_dup, Type_free", ON_A_VECTOR) {
    MPI_Datatype copy = type;
    MPI_Type_dup(type, &copy);
    expect(copy != type);
    MPI_Type_free(&copy);
}

CASE("Type_get_true_extent", ON_A_VECTOR) {
    MPI_Aint lower, extent = 0;
    MPI_Type_get_true_extent(type, &lower, &extent);
    expect(extent == 2 * bytes - 8);
}

CASE("Type_get_envelope, Type_get_contents", ON_A_VECTOR) {
    int integers, addresses, types, combiner, arguments[3] = {0};
    MPI_Aint none;
    MPI_Datatype inner;
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    MPI_Type_get_contents(type, 3, 0, 1, arguments, &none, &inner);
    expect(combiner == MPI_COMBINER_VECTOR && arguments[0] == n && inner == MPI_DOUBLE);
}
