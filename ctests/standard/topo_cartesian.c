/* Cartesian topologies. */
#include "members.h"

static void check_dims(int nodes, int ndims, int *dims, const int *want) {
    describe("%d nodes in %d dimensions", nodes, ndims);
    MPI_Dims_create(nodes, ndims, dims);
    for (int d = 0; d < ndims; d++)
        CHECK_EQ(dims[d], want[d]);
}

static void test_dims_create(void) {
    check_dims(1, 2, (int[]){0, 0}, (int[]){1, 1});
    check_dims(13, 2, (int[]){0, 0}, (int[]){13, 1});
    check_dims(72, 2, (int[]){0, 0}, (int[]){9, 8});
    check_dims(60, 3, (int[]){0, 0, 0}, (int[]){5, 4, 3});
    check_dims(4096, 3, (int[]){0, 0, 0}, (int[]){16, 16, 16});
    check_dims(30, 3, (int[]){0, 3, 0}, (int[]){5, 3, 2});
    check_dims(6, 2, (int[]){2, 3}, (int[]){2, 3});
}

static int topology_of(MPI_Comm comm) {
    int kind;
    MPI_Topo_test(comm, &kind);
    return kind;
}

/* Rows wrap round; columns don't. */
static void check_grid(MPI_Comm grid, int rows, int columns) {
    int ndims, dims[2], periods[2], coords[2], row = rank / columns, column = rank % columns;
    CHECK_EQ(topology_of(grid), MPI_CART);
    MPI_Cartdim_get(grid, &ndims);
    CHECK_EQ(ndims, 2);
    MPI_Cart_get(grid, 2, dims, periods, coords);
    CHECK_ARRAY(dims, rows, columns);
    CHECK_ARRAY(periods, 1, 0);
    CHECK_ARRAY(coords, row, column);
    for (int r = 0, found; r < size; r++) {
        MPI_Cart_coords(grid, r, 2, coords);
        CHECK_ARRAY(coords, r / columns, r % columns);
        coords[0] -= 2 * rows;
        MPI_Cart_rank(grid, coords, &found);
        CHECK_EQ(found, r);
    }
    for (int step = -3, from, to; step <= 3; step++) {
        MPI_Cart_shift(grid, 0, step, &from, &to);
        CHECK_EQ(from, (row - step + 3 * rows) % rows * columns + column);
        CHECK_EQ(to, (row + step + 3 * rows) % rows * columns + column);
        MPI_Cart_shift(grid, 1, step, &from, &to);
        CHECK_EQ(from, column - step >= 0 && column - step < columns ? rank - step : MPI_PROC_NULL);
        CHECK_EQ(to, column + step >= 0 && column + step < columns ? rank + step : MPI_PROC_NULL);
    }
}

static void check_slices(MPI_Comm grid, int rows, int columns) {
    MPI_Comm slice;
    int length, period, coordinate, ndims;
    MPI_Cart_sub(grid, (int[]){1, 0}, &slice);
    MPI_Cart_get(slice, 1, &length, &period, &coordinate);
    CHECK(length == rows && period && coordinate == rank / columns);
    check_peers(slice, rank % columns, columns);

    MPI_Cart_sub(grid, (int[]){0, 0}, &slice);
    MPI_Cartdim_get(slice, &ndims);
    CHECK_EQ(ndims, 0);
    check_peers(slice, rank, size);
}

static void test_grid(int rows, int columns) {
    describe("a %d by %d grid", rows, columns);
    MPI_Comm grid, copy;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){rows, columns}, (int[]){1, 0}, 0, &grid);
    check_grid(grid, rows, columns);
    check_slices(grid, rows, columns);
    MPI_Comm_split(grid, 0, 0, &copy);
    CHECK_EQ(topology_of(copy), MPI_UNDEFINED);
    MPI_Comm_free(&copy);
    MPI_Comm_dup(grid, &copy);
    MPI_Comm_free(&grid);
    check_grid(copy, rows, columns);
    check_peers(copy, 0, 1);
}

static void test_ranks_left_over(void) {
    describe("a line shorter than the world");
    MPI_Comm line;
    int length = (size + 1) / 2, period = 0, mapped;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &length, &period, 1, &line);
    MPI_Cart_map(MPI_COMM_WORLD, 1, &length, &period, &mapped);
    int totals[] = {line != MPI_COMM_NULL, mapped == MPI_UNDEFINED ? 0 : mapped + 1};
    MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_ARRAY(totals, length, length * (length + 1) / 2);
    if (line != MPI_COMM_NULL)
        MPI_Comm_free(&line);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    CHECK_EQ(topology_of(MPI_COMM_WORLD), MPI_UNDEFINED);
    test_dims_create();
    for (int rows = 1; rows <= size; rows++)
        if (size % rows == 0)
            test_grid(rows, size / rows);
    test_ranks_left_over();
    return finish_test();
}
