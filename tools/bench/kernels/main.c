/* The MPI program that tools/bench times:
 *
 *     kernels [SECONDS [threads] [link] KERNEL:BYTES...]
 *
 * Rank 0 prints the number of ranks and the library. Then for each case it prints the seconds that one
 * operation took, how many it did in all, and with `link` the bytes that crossed eth0 meanwhile.
 * The case memory:0 gives bytes in place of seconds. `threads` asks for MPI_THREAD_MULTIPLE. */
#include "kernel.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rank, size, partner, bytes, batch;

void fail(const char *problem, const char *subject) {
    fprintf(stderr, "rank %d: %s: %s\n", rank, problem, subject);
    exit(1);
}

void *allocate(size_t length) {
    void *memory = malloc(length + 1);
    if (!memory)
        fail("out of memory", "a buffer");
    return memory;
}

static const struct kernel *find_kernel(const char *name) {
    const struct kernel *lists[] = {message_kernels, sweep_kernels, window_kernels, file_kernels,
                                    noise_kernels};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const struct kernel *k = lists[i]; k->name; k++)
            if (strcmp(k->name, name) == 0)
                return k;
    return NULL;
}

static long read_counter(const char *path) {
    long value;
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, "%ld", &value) != 1)
        fail("cannot read", path);
    fclose(file);
    return value;
}

static long link_bytes(void) {
    return read_counter("/sys/class/net/eth0/statistics/rx_bytes") +
           read_counter("/sys/class/net/eth0/statistics/tx_bytes");
}

static void report(const char *word, double figure, long operations, long carried) {
    if (rank == 0) {
        printf("%s %g %ld %ld\n", word, figure, operations, carried);
        fflush(stdout);
    }
}

static void run_case(const char *word, double budget, int counts_link) {
    if (strcmp(word, "memory:0") == 0) {
        report(word, largest_resident_set(), 0, 0);
        return;
    }
    char name[32];
    const struct kernel *k = sscanf(word, "%31[^:]:%d", name, &bytes) == 2 ? find_kernel(name) : NULL;
    if (!k || bytes < 0)
        fail("not a case", word);
    long before = counts_link ? link_bytes() : 0;
    k->fixture->open(k);
    struct timing timing = time_kernel(k, budget);
    k->fixture->close();
    long carried = counts_link ? link_bytes() - before : 0;
    MPI_Barrier(WORLD); /* every rank has found its data intact */
    report(word, timing.seconds, timing.operations, carried);
}

static int take_option(char ***words, const char *option) {
    int given = **words && strcmp(**words, option) == 0;
    *words += given;
    return given;
}

int main(int argc, char **argv) {
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    char **words = argv + 1;
    double budget = argc > 1 ? atof(*words++) : 0;
    int threads = take_option(&words, "threads");
    int counts_link = take_option(&words, "link");
    int length, provided;
    if (!threads)
        MPI_Init(NULL, NULL);
    else if (MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided) || provided != MPI_THREAD_MULTIPLE)
        fail("not provided", "MPI_THREAD_MULTIPLE");
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    partner = rank ^ 1;
    MPI_Get_library_version(library, &length);
    if (rank == 0) {
        printf("%d ranks of %.*s\n", size, (int)strcspn(library, "\n"), library);
        fflush(stdout);
    }
    for (; *words; words++)
        run_case(*words, budget, counts_link);
    MPI_Finalize();
    return 0;
}
