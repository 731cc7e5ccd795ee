/* Accumulates, fetch_and_op and compare_and_swap: their types and operations, order and atomicity. */
#include "window.h"
#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

enum { WINDOW_BYTES = 1 << 18, ELEMENTS = 3 };

#define INTEGER_OPS                                                                                          \
    MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_MIN, MPI_MAX, MPI_SUM, MPI_PROD

/* Applies each operation by MPI_Accumulate, MPI_Get_accumulate and MPI_Fetch_and_op, each in a slot of
 * its own. MPI_Reduce_local, which is tested elsewhere, gives the answers. */
static void check_ops(struct window *w, MPI_Datatype type, const void *old, const void *operand,
                      int (*same)(const void *, const void *, int), const MPI_Op *ops, int op_count) {
    enum { SLOT = ELEMENTS * 32, CALLS = 3, MOST_OPS = 12 };
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    _Alignas(16) char fetched[MOST_OPS][CALLS][SLOT], want[SLOT];
    char(*mine)[CALLS][SLOT] = w->base;
    for (int i = 0; i < op_count * CALLS; i++)
        memcpy(mine[i / CALLS][i % CALLS], old, ELEMENTS * extent);

    begin_epoch(w, FENCE);
    for (int i = 0; i < op_count; i++) {
        MPI_Aint slot = i * CALLS * SLOT;
        if (ops[i] != MPI_NO_OP)
            MPI_Accumulate(operand, ELEMENTS, type, w->next, at(w, w->next, slot), ELEMENTS, type, ops[i],
                           w->win);
        MPI_Get_accumulate(operand, ELEMENTS, type, fetched[i][1], ELEMENTS, type, w->next,
                           at(w, w->next, slot + SLOT), ELEMENTS, type, ops[i], w->win);
        MPI_Fetch_and_op(operand, fetched[i][2], type, w->next, at(w, w->next, slot + 2 * SLOT), ops[i],
                         w->win);
    }
    end_epoch(w, FENCE);

    for (int i = 0; i < op_count; i++) {
        memcpy(want, ops[i] == MPI_REPLACE ? operand : old, ELEMENTS * extent);
        if (ops[i] != MPI_REPLACE && ops[i] != MPI_NO_OP)
            MPI_Reduce_local(operand, want, ELEMENTS, type, ops[i]);
        CHECK(same(mine[i][0], want, ELEMENTS) && same(mine[i][1], want, ELEMENTS));
        CHECK(same(mine[i][2], want, 1) &&
              same(mine[i][2] + extent, (const char *)old + extent, ELEMENTS - 1));
        CHECK(same(fetched[i][1], old, ELEMENTS) && same(fetched[i][2], old, 1));
    }
}

#define DEFINE_TEST(name, c_type, equal, old, operand, ...)                                                  \
    static int same_##name(const void *first, const void *second, int count) {                               \
        const c_type *a = first, *b = second;                                                                \
        for (; count > 0 && (equal); count--)                                                                \
            a++, b++;                                                                                        \
        return count == 0;                                                                                   \
    }                                                                                                        \
    static void test_##name(struct window *w) {                                                              \
        const MPI_Op ops[] = {__VA_ARGS__, MPI_REPLACE, MPI_NO_OP};                                          \
        describe("MPI_%s, %s window", #name, flavor_name(w->flavor));                                        \
        check_ops(w, MPI_##name, (c_type[])old, (c_type[])operand, same_##name, ops, LENGTH(ops));           \
    }
#define LIST(...)                                                                                            \
    { __VA_ARGS__ }
#define INTEGER(name, c_type) DEFINE_TEST(name, c_type, *a == *b, LIST(6, 0, 9), LIST(-3, 5, 12), INTEGER_OPS)
#define REAL(name, c_type)                                                                                   \
    DEFINE_TEST(name, c_type, *a == *b, LIST(6.5, 0, -9), LIST(-3, 5.25, 12), MPI_MIN, MPI_MAX, MPI_SUM,     \
                MPI_PROD)
#define COMPLEX(name, c_type)                                                                                \
    DEFINE_TEST(name, c_type, *a == *b, LIST(1 + 2 * I, 0, -I), LIST(3 - I, 2, 4 * I), MPI_SUM, MPI_PROD)
#define PAIR(name, c_type)                                                                                   \
    typedef struct {                                                                                         \
        c_type value;                                                                                        \
        int index;                                                                                           \
    } pair_##name;                                                                                           \
    DEFINE_TEST(name, pair_##name, a->value == b->value && a->index == b->index,                             \
                LIST({1, 7}, {5, 7}, {9, 7}), LIST({4, 2}, {5, 3}, {4, 8}), MPI_MINLOC, MPI_MAXLOC)

/* clang-format off */
#define TYPES(X)                                                                                             \
    X(INTEGER, SIGNED_CHAR, signed char) X(INTEGER, UINT8_T, uint8_t) X(INTEGER, SHORT, short)               \
    X(INTEGER, UINT16_T, uint16_t) X(INTEGER, INT, int) X(INTEGER, UNSIGNED, unsigned)                       \
    X(INTEGER, LONG, long) X(INTEGER, UINT64_T, uint64_t)                                                    \
    X(REAL, FLOAT, float) X(REAL, DOUBLE, double) X(REAL, LONG_DOUBLE, long double)                          \
    X(COMPLEX, C_FLOAT_COMPLEX, float complex) X(COMPLEX, C_DOUBLE_COMPLEX, double complex)                  \
    X(COMPLEX, C_LONG_DOUBLE_COMPLEX, long double complex)                                                   \
    X(PAIR, 2INT, int) X(PAIR, SHORT_INT, short) X(PAIR, LONG_INT, long) X(PAIR, FLOAT_INT, float)           \
    X(PAIR, DOUBLE_INT, double) X(PAIR, LONG_DOUBLE_INT, long double)
/* clang-format on */
#define DEFINE(kind, name, c_type) kind(name, c_type)
TYPES(DEFINE)
DEFINE_TEST(C_BOOL, bool, *a == *b, LIST(1, 0, 1), LIST(1, 1, 0), MPI_LAND, MPI_LOR, MPI_LXOR)
DEFINE_TEST(BYTE, unsigned char, *a == *b, LIST(6, 0, 9), LIST(3, 5, 12), MPI_BAND, MPI_BOR, MPI_BXOR)

static void every_type(struct window *w) {
#define RUN(kind, name, c_type) test_##name(w);
    TYPES(RUN)
    test_C_BOOL(w);
    test_BYTE(w);
}

/* A pair has padding, and here also gaps between pairs, which must both survive. */
static void strided_pairs(struct window *w) {
    const int pairs = running_on_mpich() ? 500 : 5000; /* which garbles results that take several packets */
    pair_DOUBLE_INT *mine = w->base, *out = allocate(pairs * sizeof *out), *in = allocate(pairs * sizeof *in);
    MPI_Datatype every_other;
    MPI_Type_vector(pairs, 1, 2, MPI_DOUBLE_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < pairs; i++) {
        mine[2 * i] = mine[2 * i + 1] = (pair_DOUBLE_INT){1, -i};
        out[i] = (pair_DOUBLE_INT){i % 2 * 2, i};
    }
    begin_epoch(w, LOCK_SHARED);
    MPI_Get_accumulate(out, pairs, MPI_DOUBLE_INT, in, pairs, MPI_DOUBLE_INT, w->next, at(w, w->next, 0), 1,
                       every_other, MPI_MAXLOC, w->win);
    end_epoch(w, LOCK_SHARED);
    for (int i = 0; i < pairs; i++) {
        CHECK(in[i].value == 1 && in[i].index == -i);
        CHECK(mine[2 * i].value == 1 + i % 2 && mine[2 * i].index == (i % 2 ? i : -i));
        CHECK(mine[2 * i + 1].value == 1 && mine[2 * i + 1].index == -i);
    }
    MPI_Type_free(&every_other);
    free(out), free(in);
}

/* A swap that fails on the element's last byte, then one that succeeds. */
static void compare_and_swap(struct window *w) {
    const MPI_Datatype types[] = {MPI_BYTE, MPI_INT8_T, MPI_SHORT, MPI_INT, MPI_UNSIGNED_LONG, MPI_AINT};
    unsigned char *mine = w->base;
    for (int i = 0; i < LENGTH(types); i++) {
        int bytes;
        MPI_Type_size(types[i], &bytes);
        _Alignas(8) unsigned char old[8], wrong[8], fresh[8], fetched[2][8] = {{0}};
        memset(mine, 0x91, 16), memset(old, 0x91, 8), memset(wrong, 0x91, 8), memset(fresh, 0xC2, 8);
        wrong[bytes - 1]++;
        begin_epoch(w, i % EPOCHS);
        MPI_Compare_and_swap(wrong, wrong, fetched[0], types[i], w->next, at(w, w->next, 0), w->win);
        MPI_Compare_and_swap(fresh, old, fetched[1], types[i], w->next, at(w, w->next, 0), w->win);
        end_epoch(w, i % EPOCHS);
        for (int byte = 0; byte < 8; byte++) {
            CHECK_EQ(mine[byte], byte < bytes ? 0xC2 : 0x91);
            CHECK_EQ(fetched[0][byte], byte < bytes ? 0x91 : 0);
            CHECK_EQ(fetched[1][byte], byte < bytes ? 0x91 : 0);
        }
    }
}

/* MPI_NO_OP ignores the origin's arguments. */
static void reading_needs_no_origin(struct window *w) {
    int in[2];
    *(int *)w->base = w->me + 5;
    begin_epoch(w, LOCK_SHARED);
    MPI_Fetch_and_op(NULL, &in[0], MPI_INT, w->next, at(w, w->next, 0), MPI_NO_OP, w->win);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &in[1], 1, MPI_INT, w->next, at(w, w->next, 0), 1, MPI_INT,
                       MPI_NO_OP, w->win);
    end_epoch(w, LOCK_SHARED);
    CHECK_ARRAY(in, w->next + 5, w->next + 5);
}

/* With no flush between them, small operations must not overtake large ones, nor reads writes. */
static void ordering(struct window *w) {
    enum { LONGS = WINDOW_BYTES / sizeof(long), LAST = WINDOW_BYTES - sizeof(long) };
    long *sevens = allocate(WINDOW_BYTES), *before = allocate(WINDOW_BYTES), *mine = w->base;
    for (int i = 0; i < LONGS; i++)
        sevens[i] = 7;
    for (enum epoch epoch = 0; epoch < EPOCHS; epoch++) {
        const long two = 2, sixteen = 16, hundred = 100;
        long seen[3];
        MPI_Aint first = at(w, w->next, 0), last = at(w, w->next, LAST);
        begin_epoch(w, epoch);
        MPI_Accumulate(sevens, LONGS, MPI_LONG, w->next, first, LONGS, MPI_LONG, MPI_REPLACE, w->win);
        MPI_Fetch_and_op(&two, &seen[0], MPI_LONG, w->next, last, MPI_PROD, w->win);
        MPI_Accumulate(&two, 1, MPI_LONG, w->next, last, 1, MPI_LONG, MPI_SUM, w->win);
        MPI_Get_accumulate(NULL, 0, MPI_LONG, before, LONGS, MPI_LONG, w->next, first, LONGS, MPI_LONG,
                           MPI_NO_OP, w->win);
        MPI_Compare_and_swap(&hundred, &sixteen, &seen[1], MPI_LONG, w->next, last, w->win);
        MPI_Accumulate(sevens, LONGS, MPI_LONG, w->next, first, LONGS, MPI_LONG, MPI_SUM, w->win);
        MPI_Fetch_and_op(&two, &seen[2], MPI_LONG, w->next, last, MPI_REPLACE, w->win);
        end_epoch(w, epoch);
        CHECK_ARRAY(seen, 7, 16, 107);
        CHECK_ARRAY(before + LONGS - 2, 7, 16);
        CHECK_ARRAY(mine + LONGS - 2, 14, 2);
    }
    free(sevens), free(before);
}

/* Every rank draws tickets from rank 0, and adds to all its elements. */
static void contention(struct window *w) {
    enum { DRAWS = 40, DOUBLES = 100 };
    long one = 1, tickets[DRAWS];
    double ones[DOUBLES];
    int *holders = allocate(DRAWS * w->ranks * sizeof(int));
    for (int i = 0; i < DOUBLES; i++)
        ones[i] = 1;
    begin_epoch(w, LOCK_ALL);
    for (int i = 0; i < DRAWS; i++) {
        MPI_Fetch_and_op(&one, &tickets[i], MPI_LONG, 0, at(w, 0, 0), MPI_SUM, w->win);
        MPI_Accumulate(ones, DOUBLES, MPI_DOUBLE, 0, at(w, 0, 8), DOUBLES, MPI_DOUBLE, MPI_SUM, w->win);
    }
    end_epoch(w, LOCK_ALL);
    for (int i = 0; i < DRAWS; i++) {
        CHECK(tickets[i] >= (i ? tickets[i - 1] + 1 : 0) && tickets[i] < DRAWS * w->ranks);
        holders[tickets[i]]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, holders, DRAWS * w->ranks, MPI_INT, MPI_SUM, w->comm);
    for (int i = 0; i < DRAWS * w->ranks; i++)
        CHECK_EQ(holders[i], 1);
    for (int i = 1; i <= DOUBLES && w->me == 0; i++)
        CHECK_EQ(((double *)w->base)[i], DRAWS * w->ranks);
    free(holders);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    ON_EVERY_FLAVOR(every_type, WINDOW_BYTES);
    ON_EVERY_FLAVOR(strided_pairs, WINDOW_BYTES);
    ON_EVERY_FLAVOR(compare_and_swap, 16);
    ON_EVERY_FLAVOR(reading_needs_no_origin, 8);
    ON_EVERY_FLAVOR(ordering, WINDOW_BYTES);
    ON_EVERY_FLAVOR(contention, 1024);
    return finish_test();
}
