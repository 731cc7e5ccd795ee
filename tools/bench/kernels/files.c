/* The ranks take turns at runs of doubles in a file. It is checked through a descriptor of rank 0's. */
#include "kernel.h"
#include <stdlib.h>
#include <unistd.h>

static MPI_File file;
static int run, reader;

static void open_file(const struct kernel *k, int doubles_in_run) {
    char path[] = "/tmp/dunlin-bench-XXXXXX";
    MPI_Datatype turns;
    open_doubles(k);
    if (rank == 0 && (reader = mkstemp(path)) < 0)
        fail("cannot make a file", path);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
    run = doubles_in_run;
    MPI_Type_vector(count / run, run, run * size, MPI_DOUBLE, &turns);
    MPI_Type_commit(&turns);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, rank * run * sizeof *out, MPI_DOUBLE, turns, "native", MPI_INFO_NULL);
    MPI_Type_free(&turns);
}

static void open_short_runs(const struct kernel *k) { open_file(k, 8); }
static void open_long_runs(const struct kernel *k) { open_file(k, 512); }

static int file_intact(const struct kernel *k) {
    if (rank == 0 && pread(reader, in, (size_t)bytes * size, 0) < 0)
        fail("cannot read the file", k->name);
    int intact = doubles_intact(k);
    MPI_Barrier(WORLD); /* lest the next batch write while rank 0 reads */
    return intact;
}

static void close_file(void) {
    MPI_File_close(&file);
    if (rank == 0)
        close(reader);
    close_doubles();
}

static void write_all(void) { MPI_File_write_at_all(file, 0, out, count, MPI_DOUBLE, MPI_STATUS_IGNORE); }

static double in_turns(int i) {
    return rank != 0 ? UNTOUCHED : datum(i / run % size, i / run / size * run + i % run);
}

static const struct fixture short_runs = {open_short_runs, refresh_doubles, file_intact, close_file, 0};
static const struct fixture long_runs = {open_long_runs, refresh_doubles, file_intact, close_file, 0};

const struct kernel file_kernels[] = {
    {"writeshort", &short_runs, write_all, 1, BLOCK_PER_RANK, in_turns},
    {"writelong", &long_runs, write_all, 1, BLOCK_PER_RANK, in_turns},
    {0},
};
