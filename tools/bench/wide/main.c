/* The wide scene's cases in C, on 2 ranks:
 *
 *     wide FOLDER              serves tools/bench through the pipes there, as server.go describes
 *     wide STEPS BYTES NAME    runs one case, for a profiler */
#include "wide.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int rank, partner, bytes, n;
long steps, wrong;
double *out, *in;
MPI_Request requests[2 * STREAM];
MPI_Comm duplicate, ring, graph;
MPI_Group everyone, others;

static struct wide_case *cases, **end_of_cases = &cases;
static int batch;

void enter(struct wide_case *c) {
    *end_of_cases = c;
    end_of_cases = &c->next;
}

static _Noreturn void fail(const char *problem, const char *subject) {
    fprintf(stderr, "rank %d: %s: %s\n", rank, problem, subject);
    exit(1);
}

double datum(int owner, int index) { return 3 * index + 50000 * owner + batch % 1000; }
double own_data(int index) { return index < n ? datum(rank, index) : UNTOUCHED; }
double partners_data(int index) { return index < n ? datum(partner, index) : UNTOUCHED; }
double sums(int index) { return index < n ? datum(0, index) + datum(1, index) : UNTOUCHED; }

static void copy_in(void) { memcpy(in, out, n * sizeof *in); }
const struct fixture in_place = {.prepare = copy_in};

static void call(hook *h) {
    if (h)
        h();
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static double time_batch(const struct wide_case *c, const struct fixture *f, long length) {
    batch++;
    steps = length;
    for (int i = 0; i < ROOM; i++)
        out[i] = datum(rank, i), in[i] = UNTOUCHED;
    call(f->prepare);
    MPI_Barrier(WORLD);
    double start = now();
    for (long i = 0; i < length; i++)
        c->step();
    double seconds = now() - start;
    MPI_Barrier(WORLD);
    call(f->finish);
    for (int i = 0; c->expected && i < ROOM; i++)
        expect(in[i] == c->expected(i));
    return seconds;
}

static void run(const char *name, long length, FILE *replies) {
    static const struct fixture none;
    const struct wide_case *c = cases;
    while (c && strcmp(c->name, name) != 0)
        c = c->next;
    if (length < 1 || bytes < 0 || bytes > LARGEST * (int)sizeof *in)
        fail("the steps or the bytes are out of range", name);
    if (!c) {
        fputs("lacking\n", replies);
        return;
    }
    const struct fixture *f = c->fixture ? c->fixture : &none;
    n = bytes / sizeof *in;
    wrong = 0;
    for (int i = 0; i < 2 * STREAM; i++)
        requests[i] = MPI_REQUEST_NULL;
    call(f->open);
    call(c->open);
    time_batch(c, f, length / 4 + 1); /* another MPI has had the caches */
    double seconds = time_batch(c, f, length);
    call(f->close);
    for (int i = 0; i < 2 * STREAM; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
    MPI_Barrier(WORLD);
    if (wrong)
        fputs("wrong data\n", replies);
    else
        fprintf(replies, "%g\n", seconds / (double)length);
}

static FILE *open_pipe(const char *folder, const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s%d", folder, name, rank);
    FILE *file = fopen(path, mode);
    if (!file)
        fail("cannot open", path);
    return file;
}

static void serve(const char *folder) {
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    FILE *orders = open_pipe(folder, "orders", "r"), *replies = open_pipe(folder, "replies", "w");
    int length;
    MPI_Get_library_version(library, &length);
    fprintf(replies, "%d %.*s\n", getpid(), (int)strcspn(library, "\n"), library);
    for (const struct wide_case *c = cases; c; c = c->next)
        fprintf(replies, "%s %s %s\n", c->goal, c->sizes, c->name);
    fputs("end\n", replies);
    char name[128];
    for (long count; !fflush(replies) && fscanf(orders, "%ld %d %127[^\n]", &count, &bytes, name) == 3;)
        run(name, count, replies);
}

int main(int argc, char **argv) {
    int size, periodic = 1, weight = 1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (size != 2 || (argc != 2 && argc != 4))
        fail("usage", "mpiexec -n 2 wide STEPS BYTES NAME");
    partner = 1 - rank;
    out = malloc(ROOM * sizeof *out);
    in = malloc(ROOM * sizeof *in);
    if (!out || !in)
        fail("out of memory", "the buffers");
    MPI_Comm_dup(WORLD, &duplicate);
    MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &ring);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &partner, &weight, 1, &partner, &weight, MPI_INFO_NULL, 0,
                                   &graph);
    MPI_Comm_group(WORLD, &everyone);
    MPI_Group_incl(everyone, 1, &partner, &others);
    if (argc == 2) {
        serve(argv[1]);
    } else {
        bytes = atoi(argv[2]);
        run(argv[3], atol(argv[1]), stdout);
    }
    MPI_Group_free(&others);
    MPI_Group_free(&everyone);
    MPI_Comm_free(&graph);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&duplicate);
    MPI_Finalize();
    return 0;
}
