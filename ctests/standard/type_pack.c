/* Packing, in the native and the external32 representation. */
#include "check.h"
#include <stdint.h>

static void test_packed_message(MPI_Datatype ends) {
    describe("packed message");
    const int values[] = {rank, -1, 100 + rank};
    const double half = 0.5;
    char out[1000], in[1000];
    int bound, position = 0;
    MPI_Count wide_bound, wide_position;
    MPI_Pack(values, 1, ends, out, sizeof out, &position, MPI_COMM_WORLD);
    MPI_Pack_size(1, ends, MPI_COMM_WORLD, &bound);
    MPI_Pack_size_c(1, ends, MPI_COMM_WORLD, &wide_bound);
    CHECK(position > 0 && position <= bound && bound == wide_bound);
    MPI_Pack("x", 1, MPI_CHAR, out, sizeof out, &position, MPI_COMM_WORLD);
    MPI_Pack(values, 0, MPI_INT, out, sizeof out, &position, MPI_COMM_WORLD);
    wide_position = position;
    MPI_Pack_c(&half, 1, MPI_DOUBLE, out, sizeof out, &wide_position, MPI_COMM_WORLD);

    MPI_Status status;
    MPI_Sendrecv(out, (int)wide_position, MPI_PACKED, right, 0, in, sizeof in, MPI_PACKED, left, 0,
                 MPI_COMM_WORLD, &status);
    int bytes = count_of(&status, MPI_PACKED), got[2];
    char letter;
    double number;
    position = 0;
    MPI_Unpack(in, bytes, &position, got, 2, MPI_INT, MPI_COMM_WORLD);
    MPI_Unpack(in, bytes, &position, &letter, 1, MPI_CHAR, MPI_COMM_WORLD);
    wide_position = position;
    MPI_Unpack_c(in, bytes, &wide_position, &number, 1, MPI_DOUBLE, MPI_COMM_WORLD);
    CHECK_ARRAY(got, left, 100 + left);
    CHECK(letter == 'x' && number == 0.5);
    CHECK_EQ(wide_position, bytes);
}

static void test_packed_matches_typed(MPI_Datatype ends) {
    describe("MPI_PACKED on one side only");
    int values[] = {rank, 100 + rank}, got[] = {-1, -1, -1}, position = 0;
    char packed[1000];
    MPI_Pack(values, 2, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD);
    MPI_Sendrecv(packed, position, MPI_PACKED, right, 1, got, 1, ends, left, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    CHECK_ARRAY(got, left, -1, 100 + left);

    MPI_Sendrecv(values, 2, MPI_INT, left, 2, packed, sizeof packed, MPI_PACKED, right, 2, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    position = 0;
    MPI_Unpack(packed, sizeof packed, &position, got, 1, ends, MPI_COMM_WORLD);
    CHECK_ARRAY(got, right, -1, 100 + right);
}

/* `native` is zero wherever the type has no data. It is packed at an odd position. */
static void check_external(const void *native, size_t native_bytes, int count, MPI_Datatype type,
                           const char *want, MPI_Aint want_bytes) {
    char packed[100], *unpacked = allocate(native_bytes);
    MPI_Aint bytes, position = 1;
    MPI_Pack_external_size("external32", count, type, &bytes);
    CHECK_EQ(bytes, want_bytes);
    MPI_Pack_external("external32", native, count, type, packed, sizeof packed, &position);
    CHECK_EQ(position, 1 + want_bytes);
    for (int i = 0; i < want_bytes; i++)
        CHECK_EQ(packed[1 + i], want[i]);
    position = 1;
    MPI_Unpack_external("external32", packed, 1 + want_bytes, &position, unpacked, count, type);
    CHECK_EQ(position, 1 + want_bytes);
    CHECK(memcmp(unpacked, native, native_bytes) == 0);
    free(unpacked);
}

#define CHECK_EXTERNAL(type, count, want, c_type, ...)                                                       \
    do {                                                                                                     \
        static const c_type native[] = {__VA_ARGS__};                                                        \
        describe("external32 of %s", #type);                                                                 \
        check_external(native, sizeof native, count, type, want, sizeof(want) - 1);                          \
    } while (0)

static void test_external32(MPI_Datatype ends) {
    CHECK_EXTERNAL(MPI_CHAR, 2, "ab", char, 'a', 'b');
    CHECK_EXTERNAL(MPI_SHORT, 2, "\x01\x02\xff\xfe", short, 0x0102, -2);
    CHECK_EXTERNAL(MPI_INT, 1, "\x01\x02\x03\x04", int, 0x01020304);
    CHECK_EXTERNAL(MPI_INT64_T, 1, "\x01\x02\x03\x04\x05\x06\x07\x08", int64_t, 0x0102030405060708);
    CHECK_EXTERNAL(MPI_FLOAT, 1, "\x3f\xc0\0\0", float, 1.5F);
    CHECK_EXTERNAL(MPI_DOUBLE, 1, "\xc0\x04\0\0\0\0\0\0", double, -2.5);
    CHECK_EXTERNAL(MPI_C_FLOAT_COMPLEX, 1, "\x3f\x80\0\0\x40\0\0\0", float, 1, 2);
    CHECK_EXTERNAL(ends, 1, "\0\0\0\x01\0\0\0\x02", int, 1, 0, 2);

    /* These change their size or format on the way. */
    CHECK_EXTERNAL(MPI_LONG, 2, "\0\0\0\x07\xff\xff\xff\xfe", long, 7, -2);
    if (!running_on_mpich()) { /* which extends the sign of the one and crashes on the other */
        CHECK_EXTERNAL(MPI_UNSIGNED_LONG, 1, "\xff\xff\xff\xfe", unsigned long, 0xfffffffe);
        CHECK_EXTERNAL(MPI_LONG_DOUBLE, 1, "\x3f\xff\x80\0\0\0\0\0\0\0\0\0\0\0\0\0", long double, 1.5L);
    }

    struct mixed {
        short small;
        double large;
    };
    MPI_Datatype mixed;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, sizeof(double)},
                           (MPI_Datatype[]){MPI_SHORT, MPI_DOUBLE}, &mixed);
    MPI_Type_commit(&mixed);
    if (!running_on_mpich()) /* which crashes on a struct of unlike types */
        CHECK_EXTERNAL(mixed, 1, "\0\x05\x40\0\0\0\0\0\0\0", struct mixed, {5, 2.0});
    MPI_Type_free(&mixed);
}

static void test_external32_large_count(void) {
    describe("external32, large-count forms");
    const short values[] = {0x0102, 0x0304};
    short unpacked[2];
    char packed[4];
    MPI_Count bytes, position = 0;
    MPI_Pack_external_size_c("external32", 2, MPI_SHORT, &bytes);
    CHECK_EQ(bytes, 4);
    MPI_Pack_external_c("external32", values, 2, MPI_SHORT, packed, bytes, &position);
    CHECK_ARRAY(packed, 1, 2, 3, 4);
    position = 0;
    MPI_Unpack_external_c("external32", packed, bytes, &position, unpacked, 2, MPI_SHORT);
    CHECK_ARRAY(unpacked, 0x0102, 0x0304);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    test_packed_message(ends);
    test_packed_matches_typed(ends);
    test_external32(ends);
    test_external32_large_count();
    MPI_Type_free(&ends);
    return finish_test();
}
