/* Every predefined op on every type that it applies to. */
#include "check.h"
#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

/* Odd, and long enough for a vector kernel to have a body and a tail. */
enum { COUNT = 67 };

/* From -2 to 2, so that floating-point results are exact. Unsigned types wrap. */
static int operand(int owner, int index) {
    return (int)((unsigned)(owner * 37 + index) * 2654435761u >> 16) % 5 - 2;
}

/* Reduces one element and a whole array; `formula` combines a and b. */
#define CHECK_OP(c_type, type, op, unit, formula)                                                            \
    do {                                                                                                     \
        describe("%s on %s", #op, #c_type);                                                                  \
        c_type in[COUNT], out[COUNT], single;                                                                \
        for (int i = 0; i < COUNT; i++)                                                                      \
            in[i] = (c_type)(operand(rank, i) + (unit));                                                     \
        MPI_Allreduce(in, out, COUNT, type, op, MPI_COMM_WORLD);                                             \
        MPI_Allreduce(in, &single, 1, type, op, MPI_COMM_WORLD);                                             \
        CHECK(single == out[0]);                                                                             \
        for (int i = 0; i < COUNT; i++) {                                                                    \
            c_type a = (c_type)(operand(0, i) + (unit));                                                     \
            for (int owner = 1; owner < size; owner++) {                                                     \
                c_type b = (c_type)(operand(owner, i) + (unit));                                             \
                a = (c_type)(formula);                                                                       \
            }                                                                                                \
            CHECK(out[i] == a);                                                                              \
        }                                                                                                    \
    } while (0)

#define CHECK_ARITHMETIC(c_type, type, unit)                                                                 \
    CHECK_OP(c_type, type, MPI_SUM, unit, a + b);                                                            \
    CHECK_OP(c_type, type, MPI_PROD, unit, (a) * (b))

#define CHECK_ORDERED(c_type, type)                                                                          \
    CHECK_ARITHMETIC(c_type, type, 0);                                                                       \
    CHECK_OP(c_type, type, MPI_MAX, 0, a > b ? a : b);                                                       \
    CHECK_OP(c_type, type, MPI_MIN, 0, a < b ? a : b)

#define CHECK_LOGICAL(c_type, type)                                                                          \
    CHECK_OP(c_type, type, MPI_LAND, 0, (a) && (b));                                                         \
    CHECK_OP(c_type, type, MPI_LOR, 0, a || b);                                                              \
    CHECK_OP(c_type, type, MPI_LXOR, 0, !a != !b)

#define CHECK_BITWISE(c_type, type)                                                                          \
    CHECK_OP(c_type, type, MPI_BAND, 0, (a) & (b));                                                          \
    CHECK_OP(c_type, type, MPI_BOR, 0, a | b);                                                               \
    CHECK_OP(c_type, type, MPI_BXOR, 0, a ^ b)

#define CHECK_FORTRAN_INTEGER(c_type, type)                                                                  \
    CHECK_ORDERED(c_type, type);                                                                             \
    CHECK_BITWISE(c_type, type)

#define CHECK_C_INTEGER(c_type, type)                                                                        \
    CHECK_FORTRAN_INTEGER(c_type, type);                                                                     \
    CHECK_LOGICAL(c_type, type)

/* Ties go to the lower index, which here belongs to the higher rank. */
#define CHECK_LOCATION(value_type, index_type, type)                                                         \
    for (int sign = -1; sign <= 1; sign += 2) {                                                              \
        describe("%s on %s", sign > 0 ? "MPI_MAXLOC" : "MPI_MINLOC", #type);                                 \
        struct {                                                                                             \
            value_type value;                                                                                \
            index_type index;                                                                                \
        } in[COUNT], out[COUNT];                                                                             \
        for (int i = 0; i < COUNT; i++)                                                                      \
            in[i].value = operand(rank, i), in[i].index = size - rank;                                       \
        MPI_Allreduce(in, out, COUNT, type, sign > 0 ? MPI_MAXLOC : MPI_MINLOC, MPI_COMM_WORLD);             \
        for (int i = 0; i < COUNT; i++) {                                                                    \
            CHECK_EQ(out[i].value, operand(winner(i, sign), i));                                             \
            CHECK_EQ(out[i].index, size - winner(i, sign));                                                  \
        }                                                                                                    \
    }

static int winner(int index, int sign) {
    int best = 0;
    for (int owner = 1; owner < size; owner++)
        if (sign * operand(owner, index) >= sign * operand(best, index))
            best = owner;
    return best;
}

static void test_signed(void) {
    const MPI_Datatype bytes[] = {MPI_SIGNED_CHAR, MPI_INT8_T}, shorts[] = {MPI_SHORT, MPI_INT16_T};
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT32_T}, longs[] = {MPI_LONG_LONG, MPI_INT64_T};
    for (int t = 0; t < 2; t++) {
        CHECK_C_INTEGER(int8_t, bytes[t]);
        CHECK_C_INTEGER(int16_t, shorts[t]);
        CHECK_C_INTEGER(int32_t, ints[t]);
        CHECK_C_INTEGER(int64_t, longs[t]);
    }
    CHECK_C_INTEGER(long, MPI_LONG);
}

static void test_unsigned(void) {
    const MPI_Datatype bytes[] = {MPI_UNSIGNED_CHAR, MPI_UINT8_T},
                       shorts[] = {MPI_UNSIGNED_SHORT, MPI_UINT16_T};
    const MPI_Datatype ints[] = {MPI_UNSIGNED, MPI_UINT32_T},
                       longs[] = {MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T};
    for (int t = 0; t < 2; t++) {
        CHECK_C_INTEGER(uint8_t, bytes[t]);
        CHECK_C_INTEGER(uint16_t, shorts[t]);
        CHECK_C_INTEGER(uint32_t, ints[t]);
        CHECK_C_INTEGER(uint64_t, longs[t]);
    }
    CHECK_C_INTEGER(unsigned long, MPI_UNSIGNED_LONG);
}

static void test_other_integers(void) {
    const MPI_Datatype ints[] = {MPI_INTEGER, MPI_INTEGER4};
    const MPI_Datatype longs[] = {MPI_INTEGER8, MPI_AINT, MPI_OFFSET, MPI_COUNT};
    for (int t = 0; t < LENGTH(ints); t++) {
        CHECK_FORTRAN_INTEGER(int32_t, ints[t]);
    }
    for (int t = 0; t < LENGTH(longs); t++) {
        CHECK_FORTRAN_INTEGER(int64_t, longs[t]);
    }
    CHECK_FORTRAN_INTEGER(int8_t, MPI_INTEGER1);
    CHECK_FORTRAN_INTEGER(int16_t, MPI_INTEGER2);
    CHECK_BITWISE(unsigned char, MPI_BYTE);
    CHECK_LOGICAL(bool, MPI_C_BOOL);
}

static void test_floating_point(void) {
    const MPI_Datatype floats[] = {MPI_FLOAT, MPI_REAL, MPI_REAL4};
    const MPI_Datatype doubles[] = {MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8};
    const MPI_Datatype float_pairs[] = {MPI_C_FLOAT_COMPLEX, MPI_COMPLEX, MPI_COMPLEX8};
    const MPI_Datatype double_pairs[] = {MPI_C_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16};
    for (int t = 0; t < 3; t++) {
        CHECK_ORDERED(float, floats[t]);
        CHECK_ORDERED(double, doubles[t]);
        CHECK_ARITHMETIC(float complex, float_pairs[t], I);
        CHECK_ARITHMETIC(double complex, double_pairs[t], I);
    }
    CHECK_ORDERED(long double, MPI_LONG_DOUBLE);
    CHECK_ARITHMETIC(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, I);
}

static void test_locations(void) {
    CHECK_LOCATION(short, int, MPI_SHORT_INT);
    CHECK_LOCATION(int, int, MPI_2INT);
    CHECK_LOCATION(long, int, MPI_LONG_INT);
    CHECK_LOCATION(float, int, MPI_FLOAT_INT);
    CHECK_LOCATION(double, int, MPI_DOUBLE_INT);
    CHECK_LOCATION(long double, int, MPI_LONG_DOUBLE_INT);
    CHECK_LOCATION(MPI_Fint, MPI_Fint, MPI_2INTEGER);
    CHECK_LOCATION(float, float, MPI_2REAL);
    CHECK_LOCATION(double, double, MPI_2DOUBLE_PRECISION);
}

static void test_all_ranks_get_the_same_bits(void) {
    describe("rounded sums");
    double mine[COUNT], sum[COUNT], first_ranks[COUNT];
    for (int i = 0; i < COUNT; i++)
        mine[i] = (rank % 2 ? 1e8 : 0.1) / (rank + i + 3);
    MPI_Allreduce(mine, sum, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    memcpy(first_ranks, sum, sizeof sum);
    MPI_Bcast(first_ranks, COUNT, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    CHECK(memcmp(first_ranks, sum, sizeof sum) == 0);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_signed();
    test_unsigned();
    test_other_integers();
    test_floating_point();
    test_locations();
    test_all_ranks_get_the_same_bits();
    return finish_test();
}
