/* Parallel HDF5: "field write FILE" stores a matrix twice, contiguous and in compressed chunks, with each
 * rank giving some of its columns. "field read FILE" checks both by rows, on any number of ranks. */
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 600, COLUMNS = 480, BAND = 5 };

static const char *const names[] = {"contiguous", "compressed"};
static double values[ROWS * COLUMNS];
static int rank, size;

static hid_t must(hid_t result) {
    if (result < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return result;
}

static double value_at(int row, int column) { return row * 1000.0 + column + 0.5; }

static hid_t collectively(void) {
    hid_t transfer = must(H5Pcreate(H5P_DATASET_XFER));
    must(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    return transfer;
}

/* HDF5 falls back on independent calls without a word. */
static void require_collective(hid_t transfer) {
    H5D_mpio_actual_io_mode_t mode;
    must(H5Pget_mpio_actual_io_mode(transfer, &mode));
    must(mode == H5D_MPIO_NO_COLLECTIVE ? -1 : 0);
    must(H5Pclose(transfer));
}

static long write_columns(hid_t file, const char *name, int compressed) {
    hsize_t shape[] = {ROWS, COLUMNS}, chunk[] = {100, 96}, count = 0;
    hsize_t start[] = {0, rank * BAND}, stride[] = {1, size * BAND}, bands[] = {ROWS, COLUMNS / BAND / size};
    hid_t space = must(H5Screate_simple(2, shape, NULL)), layout = must(H5Pcreate(H5P_DATASET_CREATE));
    if (compressed) {
        must(H5Pset_chunk(layout, 2, chunk));
        must(H5Pset_deflate(layout, 1));
    }
    hid_t set = must(H5Dcreate2(file, name, H5T_IEEE_F64LE, space, H5P_DEFAULT, layout, H5P_DEFAULT));
    for (int i = 0; i < ROWS * COLUMNS; i++)
        if (i % COLUMNS / BAND % size == rank)
            values[count++] = value_at(i / COLUMNS, i % COLUMNS);
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, bands, (hsize_t[]){1, BAND}));
    hid_t memory = must(H5Screate_simple(1, &count, NULL)), transfer = collectively();
    must(H5Dwrite(set, H5T_NATIVE_DOUBLE, memory, space, transfer, values));
    require_collective(transfer);
    must(H5Dclose(set));
    return (long)count;
}

/* Returns how many values were right. */
static long read_rows(hid_t file, const char *name) {
    hsize_t start[] = {rank, 0}, stride[] = {size, 1}, rows[] = {ROWS / size, COLUMNS};
    hid_t set = must(H5Dopen2(file, name, H5P_DEFAULT)), space = must(H5Dget_space(set));
    hid_t memory = must(H5Screate_simple(2, rows, NULL)), transfer = collectively();
    long right = 0;
    memset(values, 0, sizeof values);
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, rows, NULL));
    must(H5Dread(set, H5T_NATIVE_DOUBLE, memory, space, transfer, values));
    require_collective(transfer);
    for (int i = 0; i < ROWS / size * COLUMNS; i++)
        right += values[i] == value_at(i / COLUMNS * size + rank, i % COLUMNS);
    must(H5Dclose(set));
    return right;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    must(argc == 3 ? 0 : -1);
    int writing = strcmp(argv[1], "write") == 0;
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = must(writing ? H5Fcreate(argv[2], H5F_ACC_TRUNC, H5P_DEFAULT, access)
                              : H5Fopen(argv[2], H5F_ACC_RDONLY, access));
    long own = 0, total;
    for (int i = 0; i < 2; i++)
        own += writing ? write_columns(file, names[i], i) : read_rows(file, names[i]);
    must(H5Fclose(file));
    MPI_Reduce(&own, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks %s %ld values\n", size, argv[1], total);
    MPI_Finalize();
    return 0;
}
