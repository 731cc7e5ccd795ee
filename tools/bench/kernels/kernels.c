/* The MPI program that tools/bench times:
 *
 *     kernels [SECONDS KERNEL:BYTES...]
 *
 * Rank 0 prints the number of ranks and the library, and then for each case the
 * seconds that one operation took (the median over batches, on the slowest rank)
 * and how many it did in all.
 * Every batch sends fresh data, and checks what arrived once the clock has stopped. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { WINDOW = 64, MIN_BATCHES = 3, MAX_BATCHES = 64, BATCHES_IN_BUDGET = 20, UNTOUCHED = -1 };

static int rank, size, partner;

/* The current case. Its buffers hold blocks of `count` doubles. */
static int count, batch;
static long operations_done;
static double *out, *in;
static MPI_Datatype every_other;

static double datum(int owner, int index) { return index + 7.0 * batch + 0.5 * owner; }

static void bounce(int elements, MPI_Datatype type) {
    if (rank == 0)
        MPI_Send(out, elements, type, partner, 0, WORLD);
    MPI_Recv(in, elements, type, partner, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(out, elements, type, partner, 0, WORLD);
}

static void ping_pong(void) { bounce(count, MPI_DOUBLE); }
static void strided_ping_pong(void) { bounce(1, every_other); }

static void stream(void) {
    MPI_Request requests[WINDOW];
    if (rank == 0) {
        for (int i = 0; i < WINDOW; i++)
            MPI_Isend(out + i * count, count, MPI_DOUBLE, partner, 0, WORLD, &requests[i]);
        MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
        MPI_Recv(NULL, 0, MPI_BYTE, partner, 1, WORLD, MPI_STATUS_IGNORE);
    } else {
        for (int i = 0; i < WINDOW; i++)
            MPI_Irecv(in + i * count, count, MPI_DOUBLE, partner, 0, WORLD, &requests[i]);
        MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, partner, 1, WORLD);
    }
}

static void exchange(void) {
    MPI_Request requests[2];
    MPI_Irecv(in, count, MPI_DOUBLE, partner, 0, WORLD, &requests[0]);
    MPI_Isend(out, count, MPI_DOUBLE, partner, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void barrier(void) { MPI_Barrier(WORLD); }
static void allreduce(void) { MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, WORLD); }
static void bcast(void) { MPI_Bcast(rank == 0 ? out : in, count, MPI_DOUBLE, 0, WORLD); }
static void alltoall(void) { MPI_Alltoall(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, WORLD); }

/* Rank 0 works on a counter in its partner's window, while the partner waits in a barrier. */
static MPI_Win counter_window;
static long *counter, next_count, wrong_counts;

static void lock_get_unlock(void) {
    long got = UNTOUCHED;
    MPI_Win_lock(MPI_LOCK_SHARED, partner, 0, counter_window);
    MPI_Get(&got, 1, MPI_LONG, partner, 0, 1, MPI_LONG, counter_window);
    MPI_Win_unlock(partner, counter_window);
    wrong_counts += got != next_count;
}

static void fetch_and_flush(void) {
    long one = 1, got = UNTOUCHED;
    MPI_Fetch_and_op(&one, &got, MPI_LONG, partner, 0, MPI_SUM, counter_window);
    MPI_Win_flush(partner, counter_window);
    wrong_counts += got != next_count++;
}

/* The ranks take turns at runs of doubles in a file. It is checked through a descriptor of rank 0's. */
static MPI_File file;
static int file_run, file_reader;

static void write_all(void) { MPI_File_write_at_all(file, 0, out, count, MPI_DOUBLE, MPI_STATUS_IGNORE); }

/* What element i of `in` should hold afterwards. */
static double from_partner(int i) { return datum(partner, i); }
static double strided_from_partner(int i) { return i % 2 ? UNTOUCHED : datum(partner, i); }
static double from_rank_0(int i) { return rank == 0 ? UNTOUCHED : datum(0, i); }
static double sum_of_all(int i) { return size * (datum(0, i) + datum(size - 1, i)) / 2; }
static double transposed(int i) { return datum(i / count, rank * count + i % count); }
static double in_turns(int i) {
    return rank != 0 ? UNTOUCHED : datum(i / file_run % size, i / file_run / size * file_run + i % file_run);
}

enum { BLOCK_PER_RANK = 0 };
enum access { MESSAGES, OWN_EPOCHS, ONE_EPOCH, SHORT_RUNS, LONG_RUNS };

static const struct kernel {
    const char *name;
    void (*step)(void);
    double (*expected)(int);
    int blocks;     /* in each buffer */
    int operations; /* in one step */
    enum access access;
} kernels[] = {
    {"pingpong", ping_pong, from_partner, 1, 2, MESSAGES},
    {"strided", strided_ping_pong, strided_from_partner, 2, 2, MESSAGES},
    {"stream", stream, from_rank_0, WINDOW, WINDOW, MESSAGES},
    {"exchange", exchange, from_partner, 1, 1, MESSAGES},
    {"barrier", barrier, NULL, 1, 1, MESSAGES},
    {"allreduce", allreduce, sum_of_all, 1, 1, MESSAGES},
    {"bcast", bcast, from_rank_0, 1, 1, MESSAGES},
    {"alltoall", alltoall, transposed, BLOCK_PER_RANK, 1, MESSAGES},
    {"lockget", lock_get_unlock, NULL, 1, 1, OWN_EPOCHS},
    {"fetchop", fetch_and_flush, NULL, 1, 1, ONE_EPOCH},
    {"writeshort", write_all, in_turns, BLOCK_PER_RANK, 1, SHORT_RUNS},
    {"writelong", write_all, in_turns, BLOCK_PER_RANK, 1, LONG_RUNS},
};

static int uses_window(const struct kernel *k) { return k->access == OWN_EPOCHS || k->access == ONE_EPOCH; }
static int uses_file(const struct kernel *k) { return k->access == SHORT_RUNS || k->access == LONG_RUNS; }

static void fail(const char *problem, const char *subject) {
    fprintf(stderr, "rank %d: %s: %s\n", rank, problem, subject);
    exit(1);
}

static int buffer_length(const struct kernel *k) {
    return count * (k->blocks == BLOCK_PER_RANK ? size : k->blocks);
}

/* Every rank gets the same answer, and so makes the same choices from it. */
static double slowest(double seconds) {
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return seconds;
}

static double time_window_batch(const struct kernel *k, long steps) {
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, counter_window);
    *counter = next_count = 7L * batch;
    MPI_Win_unlock(rank, counter_window);
    if (k->access == ONE_EPOCH)
        MPI_Win_lock_all(0, counter_window);
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (long i = 0; i < steps && rank == 0; i++)
        k->step();
    double seconds = MPI_Wtime() - start;
    MPI_Barrier(WORLD);
    if (k->access == ONE_EPOCH)
        MPI_Win_unlock_all(counter_window);
    if (wrong_counts > 0)
        fail("wrong data", k->name);
    return slowest(seconds);
}

static double time_batch(const struct kernel *k, long steps) {
    batch++;
    operations_done += steps * k->operations;
    if (uses_window(k))
        return time_window_batch(k, steps);
    int length = buffer_length(k);
    for (int i = 0; i < length; i++) {
        out[i] = datum(rank, i);
        in[i] = UNTOUCHED;
    }
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (long i = 0; i < steps; i++)
        k->step();
    double seconds = slowest(MPI_Wtime() - start);
    if (uses_file(k) && rank == 0 && pread(file_reader, in, length * sizeof *in, 0) < 0)
        fail("cannot read the file", k->name);
    for (int i = 0; i < length; i++)
        if (in[i] != k->expected(i))
            fail("wrong data", k->name);
    return seconds;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The batch size comes from the clock, so a library that crawls takes few steps. */
static double time_operation(const struct kernel *k, double budget) {
    long steps = 1;
    time_batch(k, steps); /* connects, and touches the pages */
    /* Twice in a row, lest one interruption leave the batches short. */
    while (time_batch(k, steps) < budget / BATCHES_IN_BUDGET ||
           time_batch(k, steps) < budget / BATCHES_IN_BUDGET)
        steps *= 2;

    double samples[MAX_BATCHES], start = MPI_Wtime();
    int n = 0;
    while (n < MIN_BATCHES || (n < MAX_BATCHES && slowest(MPI_Wtime() - start) < budget))
        samples[n++] = time_batch(k, steps) / (double)(steps * k->operations);
    qsort(samples, n, sizeof *samples, ascending);
    return samples[n / 2];
}

static const struct kernel *find_kernel(const char *name) {
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(kernels[i].name, name) == 0)
            return &kernels[i];
    return NULL;
}

static void open_file(const struct kernel *k) {
    char path[] = "/tmp/dunlin-bench-XXXXXX";
    MPI_Datatype turns;
    if (rank == 0 && (file_reader = mkstemp(path)) < 0)
        fail("cannot make a file", path);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
    file_run = k->access == SHORT_RUNS ? 8 : 512;
    MPI_Type_vector(count / file_run, file_run, file_run * size, MPI_DOUBLE, &turns);
    MPI_Type_commit(&turns);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, rank * file_run * sizeof *out, MPI_DOUBLE, turns, "native", MPI_INFO_NULL);
    MPI_Type_free(&turns);
}

static void close_file(void) {
    MPI_File_close(&file);
    if (rank == 0)
        close(file_reader);
}

static void run_case(const char *word, double budget) {
    char name[32];
    int bytes;
    const struct kernel *k = sscanf(word, "%31[^:]:%d", name, &bytes) == 2 ? find_kernel(name) : NULL;
    if (!k || bytes < 0 || bytes % sizeof(double) != 0)
        fail("not a case", word);
    count = bytes / sizeof(double);
    out = malloc((buffer_length(k) + 1) * sizeof *out);
    in = malloc((buffer_length(k) + 1) * sizeof *in);
    if (!out || !in)
        fail("out of memory", word);
    MPI_Type_vector(count, 1, 2, MPI_DOUBLE, &every_other);
    MPI_Type_commit(&every_other);
    if (uses_window(k))
        MPI_Win_allocate(sizeof *counter, sizeof *counter, MPI_INFO_NULL, WORLD, &counter, &counter_window);
    if (uses_file(k))
        open_file(k);

    operations_done = 0;
    double seconds = time_operation(k, budget);
    if (rank == 0)
        printf("%s %g %ld\n", word, seconds, operations_done);
    if (uses_window(k))
        MPI_Win_free(&counter_window);
    if (uses_file(k))
        close_file();
    MPI_Type_free(&every_other);
    free(in);
    free(out);
}

int main(int argc, char **argv) {
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    partner = rank ^ 1;
    MPI_Get_library_version(library, &length);
    if (rank == 0)
        printf("%d ranks of %.*s\n", size, (int)strcspn(library, "\n"), library);
    for (int i = 2; i < argc; i++)
        run_case(argv[i], atof(argv[1]));
    MPI_Finalize();
    return 0;
}
