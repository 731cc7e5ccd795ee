/* Subarrays and distributed arrays, against a test of each cell in turn. */
#include "typemap.h"

enum { DIMS = 3, CELLS = 5 * 7 * 4 };
static const int sizes[DIMS] = {5, 7, 4};
static const MPI_Count wide_sizes[DIMS] = {5, 7, 4};

/* Which indices of each dimension belong to the type. */
static int selected[DIMS][7];

static void check_selection(MPI_Datatype type, int order) {
    int offsets[CELLS], n = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        int inside = 1;
        for (int step = 0, rest = cell; step < DIMS; step++) {
            int d = order == MPI_ORDER_C ? DIMS - 1 - step : step;
            inside &= selected[d][rest % sizes[d]];
            rest /= sizes[d];
        }
        if (inside)
            offsets[n++] = cell;
    }
    check_typemap(type, 0, CELLS, offsets, n);
}

static void test_subarray(int order, const int lengths[DIMS], const int starts[DIMS]) {
    describe("subarray %dx%dx%d, order %d", lengths[0], lengths[1], lengths[2], order);
    MPI_Count wide_lengths[DIMS], wide_starts[DIMS];
    for (int d = 0; d < DIMS; d++) {
        wide_lengths[d] = lengths[d], wide_starts[d] = starts[d];
        for (int i = 0; i < sizes[d]; i++)
            selected[d][i] = i >= starts[d] && i < starts[d] + lengths[d];
    }
    MPI_Datatype type;
    MPI_Type_create_subarray(DIMS, sizes, lengths, starts, order, MPI_INT, &type);
    check_selection(type, order);
    MPI_Type_create_subarray_c(DIMS, wide_sizes, wide_lengths, wide_starts, order, MPI_INT, &type);
    check_selection(type, order);
}

static int block_length(int distribution, int argument, int cells, int processes) {
    if (distribution == MPI_DISTRIBUTE_NONE)
        return cells;
    if (argument != MPI_DISTRIBUTE_DFLT_DARG)
        return argument;
    return distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (cells + processes - 1) / processes;
}

static void test_darray(int order, const int how[DIMS], const int arguments[DIMS], const int grid[DIMS]) {
    int processes = grid[0] * grid[1] * grid[2];
    for (int process = 0; process < processes; process++) {
        describe("darray on %dx%dx%d, process %d, order %d", grid[0], grid[1], grid[2], process, order);
        /* The process grid is row-major in either order. */
        for (int d = DIMS - 1, rest = process; d >= 0; rest /= grid[d], d--) {
            int block = block_length(how[d], arguments[d], sizes[d], grid[d]);
            for (int i = 0; i < sizes[d]; i++)
                selected[d][i] = i / block % grid[d] == rest % grid[d];
        }
        MPI_Datatype type;
        MPI_Type_create_darray(processes, process, DIMS, sizes, how, arguments, grid, order, MPI_INT, &type);
        check_selection(type, order);
        MPI_Type_create_darray_c(processes, process, DIMS, wide_sizes, how, arguments, grid, order, MPI_INT,
                                 &type);
        check_selection(type, order);
    }
}

static void test_order(int order) {
    enum { BLOCK = MPI_DISTRIBUTE_BLOCK, CYCLIC = MPI_DISTRIBUTE_CYCLIC, NONE = MPI_DISTRIBUTE_NONE };
    enum { DEFAULT = MPI_DISTRIBUTE_DFLT_DARG };
    test_subarray(order, (int[]){2, 3, 2}, (int[]){1, 4, 1});
    test_subarray(order, (int[]){1, 1, 1}, (int[]){4, 6, 3});
    test_subarray(order, (int[]){2, 7, 4}, (int[]){3, 0, 0});
    test_subarray(order, sizes, (int[]){0, 0, 0});
    test_darray(order, (int[]){BLOCK, BLOCK, NONE}, (int[]){DEFAULT, DEFAULT, DEFAULT}, (int[]){2, 3, 1});
    test_darray(order, (int[]){CYCLIC, CYCLIC, BLOCK}, (int[]){DEFAULT, 2, 3}, (int[]){2, 3, 2});
    test_darray(order, (int[]){NONE, CYCLIC, CYCLIC}, (int[]){DEFAULT, 3, 1}, (int[]){1, 2, 3});
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_order(MPI_ORDER_C);
    test_order(MPI_ORDER_FORTRAN);
    return finish_test();
}
