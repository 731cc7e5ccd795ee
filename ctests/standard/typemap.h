/* Checks a datatype made of ints against the type map that it should have. */
#ifndef TYPEMAP_H
#define TYPEMAP_H

#include "check.h"

#define INTS(n) ((MPI_Aint)(n) * (MPI_Aint)sizeof(int))

/* Bounds and offsets count ints. The type is committed, used and freed. */
#define CHECK_TYPEMAP(type, lower_bound, extent, ...)                                                        \
    do {                                                                                                     \
        const int offsets[] = {__VA_ARGS__};                                                                 \
        describe("the type checked at line %d", __LINE__);                                                   \
        check_typemap(type, lower_bound, extent, offsets, LENGTH(offsets));                                  \
    } while (0)

static inline void check_bounds(MPI_Datatype type, int want_lb, int want_extent, const int *offsets, int n) {
    int bytes, first = offsets[0], last = offsets[0];
    MPI_Aint lb, extent;
    MPI_Count wide_bytes, wide_lb, wide_extent;
    for (int i = 0; i < n; i++) {
        first = offsets[i] < first ? offsets[i] : first;
        last = offsets[i] > last ? offsets[i] : last;
    }
    MPI_Type_size(type, &bytes);
    MPI_Type_size_x(type, &wide_bytes);
    CHECK_EQ(bytes, INTS(n));
    CHECK_EQ(wide_bytes, bytes);
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_extent_x(type, &wide_lb, &wide_extent);
    CHECK_EQ(lb, INTS(want_lb));
    CHECK_EQ(extent, INTS(want_extent));
    CHECK(wide_lb == lb && wide_extent == extent);
    MPI_Type_get_true_extent(type, &lb, &extent);
    MPI_Type_get_true_extent_x(type, &wide_lb, &wide_extent);
    CHECK_EQ(lb, INTS(first));
    CHECK_EQ(extent, INTS(last - first + 1));
    CHECK(wide_lb == lb && wide_extent == extent);
}

/* Gathers two elements from an array whose cells hold their own offsets, then scatters them back. */
static inline void check_typemap(MPI_Datatype type, int lb, int extent, const int *offsets, int n) {
    enum { REACH = 2000, CELLS = 2 * REACH, UNTOUCHED = -99999 };
    static int cells[CELLS], want[CELLS], flat[CELLS];
    check_bounds(type, lb, extent, offsets, n);
    MPI_Type_commit(&type);
    for (int i = 0; i < CELLS; i++)
        cells[i] = i - REACH, want[i] = UNTOUCHED;

    MPI_Status status;
    MPI_Sendrecv(cells + REACH, 2, type, right, 0, flat, CELLS, MPI_INT, left, 0, MPI_COMM_WORLD, &status);
    CHECK_EQ(count_of(&status, MPI_INT), 2 * n);
    for (int i = 0; i < 2 * n; i++)
        CHECK_EQ(flat[i], offsets[i % n] + i / n * extent);

    memcpy(cells, want, sizeof cells);
    for (int i = 0; i < 2 * n; i++)
        want[REACH + flat[i]] = flat[i];
    MPI_Sendrecv(flat, 2 * n, MPI_INT, right, 0, cells + REACH, 2, type, left, 0, MPI_COMM_WORLD, &status);
    CHECK_EQ(count_of(&status, type), 2);
    for (int i = 0; i < CELLS; i++)
        CHECK_EQ(cells[i], want[i]);
    MPI_Type_free(&type);
    CHECK(type == MPI_DATATYPE_NULL);
}

#endif
