/* Every kind of op, over a spread of types. */
#include "wide.h"
#include <complex.h>
#define FAMILY "reductions"

static int operand(int owner, int i) { return ((int)datum(owner, i) / 3 + owner * i) % 7; }

/* `result` is in terms of the two ranks' operands, a and b. */
#define REDUCTION(op, type, element, result)                                                                 \
    static void fill_##op##type(void) {                                                                      \
        for (int i = 0; i < bytes / (int)sizeof(element); i++)                                               \
            ((element *)out)[i] = operand(rank, i);                                                          \
    }                                                                                                        \
    static void check_##op##type(void) {                                                                     \
        for (int i = 0; i < bytes / (int)sizeof(element); i++) {                                             \
            int a = operand(0, i), b = operand(1, i);                                                        \
            expect(((element *)in)[i] == (element)(result));                                                 \
        }                                                                                                    \
    }                                                                                                        \
    static const struct fixture op##type = {.prepare = fill_##op##type, .finish = check_##op##type};         \
    CASE("Allreduce " #op " of " #type, MOVES("16,1008"), .fixture = &op##type) {                            \
        MPI_Allreduce(out, in, bytes / sizeof(element), MPI_##type, MPI_##op, WORLD);                        \
    }

REDUCTION(SUM, INT, int, a + b)
REDUCTION(SUM, FLOAT, float, a + b)
REDUCTION(SUM, C_DOUBLE_COMPLEX, double complex, a + b)
REDUCTION(SUM, LONG_DOUBLE, long double, a + b)
REDUCTION(PROD, DOUBLE, double, (a) * (b))
REDUCTION(MAX, LONG, long, a > b ? a : b)
REDUCTION(MIN, DOUBLE, double, a < b ? a : b)
REDUCTION(MIN, SHORT, short, a < b ? a : b)
REDUCTION(LAND, C_BOOL, _Bool, (a) && (b))
REDUCTION(LOR, INT, int, a || b)
REDUCTION(LXOR, INT, int, !a != !b)
REDUCTION(BAND, UNSIGNED, unsigned, (a) & (b))
REDUCTION(BOR, BYTE, unsigned char, a | b)
REDUCTION(BXOR, UINT64_T, unsigned long long, a ^ b)

/* `second_wins` is in terms of a and b too. A tie goes to the first rank. */
#define LOCATION(op, type, element, second_wins)                                                             \
    struct op##_pair {                                                                                       \
        element value;                                                                                       \
        int owner;                                                                                           \
    };                                                                                                       \
    static void fill_##op(void) {                                                                            \
        for (int i = 0; i < bytes / (int)sizeof(struct op##_pair); i++)                                      \
            ((struct op##_pair *)out)[i] = (struct op##_pair){operand(rank, i), rank};                       \
    }                                                                                                        \
    static void check_##op(void) {                                                                           \
        for (int i = 0; i < bytes / (int)sizeof(struct op##_pair); i++) {                                    \
            int a = operand(0, i), b = operand(1, i), winner = second_wins;                                  \
            struct op##_pair got = ((struct op##_pair *)in)[i];                                              \
            expect(got.owner == winner && got.value == operand(winner, i));                                  \
        }                                                                                                    \
    }                                                                                                        \
    static const struct fixture op##_pairs = {.prepare = fill_##op, .finish = check_##op};                   \
    CASE("Allreduce " #op " of " #type, MOVES("16,1008"), .fixture = &op##_pairs) {                          \
        MPI_Allreduce(out, in, bytes / sizeof(struct op##_pair), MPI_##type, MPI_##op, WORLD);               \
    }

LOCATION(MAXLOC, DOUBLE_INT, double, b > a)
LOCATION(MINLOC, 2INT, int, b < a)

static MPI_Op op;

static void add(void *from, void *to, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((double *)to)[i] += ((double *)from)[i];
}

static void keep_left(void *from, void *to, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((double *)to)[i] = ((double *)from)[i];
}

static void make_commutative(void) { MPI_Op_create(add, 1, &op); }
static void make_ordered(void) { MPI_Op_create(keep_left, 0, &op); }
static void free_op(void) { MPI_Op_free(&op); }
static const struct fixture frees_op = {.close = free_op};

static double of_first(int i) { return i < n ? datum(0, i) : UNTOUCHED; }
static double sums_at_root(int i) { return rank ? UNTOUCHED : sums(i); }
static double accumulated(int i) { return UNTOUCHED + (i < n ? (double)steps * datum(rank, i) : 0); }

CASE("Allreduce by a user's op", MOVES(FOUR_SIZES), sums, &frees_op, make_commutative) {
    MPI_Allreduce(out, in, n, MPI_DOUBLE, op, WORLD);
}

CASE("Allreduce by a user's op that does not commute", MOVES(TWO_SIZES), of_first, &frees_op, make_ordered) {
    MPI_Allreduce(out, in, n, MPI_DOUBLE, op, WORLD);
}

CASE("Reduce by a user's op", MOVES(TWO_SIZES), sums_at_root, &frees_op, make_commutative) {
    MPI_Reduce(out, in, n, MPI_DOUBLE, op, 0, WORLD);
}

CASE("Reduce_local SUM", LOCAL_AT(TWO_SIZES), accumulated) {
    MPI_Reduce_local(out, in, n, MPI_DOUBLE, MPI_SUM);
}

CASE("Reduce_local by a user's op", LOCAL_AT(ONE_SIZE), accumulated, &frees_op, make_commutative) {
    MPI_Reduce_local(out, in, n, MPI_DOUBLE, op);
}
