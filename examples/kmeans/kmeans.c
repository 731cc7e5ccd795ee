/* k-means clustering with one master and any number of workers.
 *
 *     mpicc -O2 -o kmeans kmeans.c
 *     mpiexec -n 4 ./kmeans [POINTS]
 *
 * Each round the master broadcasts the centres, and each worker answers with those
 * of its points that changed cluster. The master cannot know who will answer first,
 * or at what length, so it probes. Coordinates are integers: sums are then exact in
 * any order, and the result must equal a serial run's to the last point. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_POINTS = 160000, MAX_POINTS = 100000000, CLUSTERS = 8, DIMENSIONS = 3, MAX_ROUNDS = 200 };
enum { MASTER = 0, TAG_POINTS = 1, TAG_MOVES = 2, UNASSIGNED = -1 };

struct point {
    int x[DIMENSIONS];
};

/* Sent as MPI_2INT. */
struct move {
    int point, cluster;
};

struct clustering {
    struct point centres[CLUSTERS];
    int *labels; /* each point's cluster */
    int rounds;
};

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) {
        fprintf(stderr, "kmeans: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return memory;
}

static int random_below(int limit) {
    static uint64_t state = 2024;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)(state >> 33) % limit;
}

/* Overlapping clouds around a few hidden centres. */
static struct point *generate_points(int count) {
    struct point hidden[CLUSTERS], *points = allocate(count, sizeof *points);
    for (int c = 0; c < CLUSTERS; c++)
        for (int d = 0; d < DIMENSIONS; d++)
            hidden[c].x[d] = random_below(10000);
    for (int i = 0; i < count; i++) {
        points[i] = hidden[random_below(CLUSTERS)];
        for (int d = 0; d < DIMENSIONS; d++)
            points[i].x[d] += random_below(2000) + random_below(2000);
    }
    return points;
}

static int *unassigned_labels(int count) {
    int *labels = allocate(count, sizeof *labels);
    for (int i = 0; i < count; i++)
        labels[i] = UNASSIGNED;
    return labels;
}

static struct clustering first_guess(const struct point *points, int count) {
    struct clustering result = {.labels = unassigned_labels(count)};
    memcpy(result.centres, points, sizeof result.centres);
    return result;
}

static int nearest_centre(const struct point *point, const struct point *centres) {
    int nearest = 0;
    int64_t least = INT64_MAX;
    for (int c = 0; c < CLUSTERS; c++) {
        int64_t distance = 0;
        for (int d = 0; d < DIMENSIONS; d++) {
            int64_t difference = point->x[d] - centres[c].x[d];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            nearest = c;
        }
    }
    return nearest;
}

/* Relabels the points, lists those that moved, and returns how many did. */
static int assign_points(const struct point *points, int count, const struct point *centres, int *labels,
                         struct move *moves) {
    int moved = 0;
    for (int i = 0; i < count; i++) {
        int cluster = nearest_centre(&points[i], centres);
        if (cluster != labels[i])
            moves[moved++] = (struct move){i, cluster};
        labels[i] = cluster;
    }
    return moved;
}

/* Moves each centre to the mean of its points, and returns whether to go on. */
static int finish_round(struct clustering *state, const struct point *points, int count, int moved) {
    int64_t sums[CLUSTERS][DIMENSIONS] = {{0}}, members[CLUSTERS] = {0};
    for (int i = 0; i < count; i++) {
        members[state->labels[i]]++;
        for (int d = 0; d < DIMENSIONS; d++)
            sums[state->labels[i]][d] += points[i].x[d];
    }
    for (int c = 0; c < CLUSTERS; c++)
        for (int d = 0; d < DIMENSIONS && members[c] > 0; d++)
            state->centres[c].x[d] = (int)(sums[c][d] / members[c]);
    state->rounds++;
    return moved > 0 && state->rounds < MAX_ROUNDS;
}

static struct clustering cluster_serially(const struct point *points, int count) {
    struct clustering state = first_guess(points, count);
    struct move *moves = allocate(count, sizeof *moves);
    int moved;
    do
        moved = assign_points(points, count, state.centres, state.labels, moves);
    while (finish_round(&state, points, count, moved));
    free(moves);
    return state;
}

/* Workers are numbered from 1. Worker w owns the points from share_start(w) to share_start(w + 1). */
static int share_start(int worker, int workers, int count) {
    return (int)((int64_t)count * (worker - 1) / workers);
}

static int share_length(int worker, int workers, int count) {
    return share_start(worker + 1, workers, count) - share_start(worker, workers, count);
}

/* Applies the answer of whichever worker is ready first, and returns its number of moves. */
static int collect_moves(int *labels, int workers, int count) {
    MPI_Status status;
    int moved;
    MPI_Probe(MPI_ANY_SOURCE, TAG_MOVES, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_2INT, &moved);
    struct move *moves = allocate(moved, sizeof *moves);
    MPI_Recv(moves, moved, MPI_2INT, status.MPI_SOURCE, TAG_MOVES, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    int *share = labels + share_start(status.MPI_SOURCE, workers, count);
    for (int i = 0; i < moved; i++)
        share[moves[i].point] = moves[i].cluster;
    free(moves);
    return moved;
}

static struct clustering cluster_in_parallel(const struct point *points, int count, int workers) {
    for (int w = 1; w <= workers; w++)
        MPI_Send(points + share_start(w, workers, count), share_length(w, workers, count) * DIMENSIONS,
                 MPI_INT, w, TAG_POINTS, MPI_COMM_WORLD);

    struct clustering state = first_guess(points, count);
    for (int go_on = 1; go_on;) {
        int moved = 0;
        MPI_Bcast(state.centres, CLUSTERS * DIMENSIONS, MPI_INT, MASTER, MPI_COMM_WORLD);
        for (int answers = 0; answers < workers; answers++)
            moved += collect_moves(state.labels, workers, count);
        go_on = finish_round(&state, points, count, moved);
        MPI_Bcast(&go_on, 1, MPI_INT, MASTER, MPI_COMM_WORLD);
    }
    return state;
}

static void run_worker(int count) {
    struct point centres[CLUSTERS], *points = allocate(count, sizeof *points);
    struct move *moves = allocate(count, sizeof *moves);
    int *labels = unassigned_labels(count);
    MPI_Recv(points, count * DIMENSIONS, MPI_INT, MASTER, TAG_POINTS, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int go_on = 1; go_on;) {
        MPI_Bcast(centres, CLUSTERS * DIMENSIONS, MPI_INT, MASTER, MPI_COMM_WORLD);
        int moved = assign_points(points, count, centres, labels, moves);
        MPI_Send(moves, moved, MPI_2INT, MASTER, TAG_MOVES, MPI_COMM_WORLD);
        MPI_Bcast(&go_on, 1, MPI_INT, MASTER, MPI_COMM_WORLD);
    }
    free(labels);
    free(moves);
    free(points);
}

static int run_master(int count, int workers) {
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    printf("%d points, 1 master and %d workers, on %.*s\n", count, workers, (int)strcspn(library, "\n"),
           library);

    struct point *points = generate_points(count);
    double start = MPI_Wtime();
    struct clustering parallel = cluster_in_parallel(points, count, workers);
    printf("%d rounds in %.3f s\n", parallel.rounds, MPI_Wtime() - start);
    for (int c = 0; c < CLUSTERS; c++) {
        printf("  centre %d:", c);
        for (int d = 0; d < DIMENSIONS; d++)
            printf(" %6d", parallel.centres[c].x[d]);
        printf("\n");
    }

    struct clustering serial = cluster_serially(points, count);
    int same = parallel.rounds == serial.rounds &&
               memcmp(parallel.centres, serial.centres, sizeof serial.centres) == 0 &&
               memcmp(parallel.labels, serial.labels, count * sizeof *serial.labels) == 0;
    printf("The result %s the serial run.\n", same ? "matches" : "DIFFERS FROM");
    free(serial.labels);
    free(parallel.labels);
    free(points);
    return same ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Returns 0 if the arguments are not valid. */
static int parse_point_count(int argc, char **argv) {
    if (argc < 2)
        return DEFAULT_POINTS;
    char *end;
    long count = strtol(argv[1], &end, 10);
    return argc == 2 && *end == '\0' && count >= CLUSTERS && count <= MAX_POINTS ? (int)count : 0;
}

int main(int argc, char **argv) {
    int rank, size, status = EXIT_SUCCESS;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int count = parse_point_count(argc, argv), workers = size - 1;
    if (count == 0 || workers == 0) {
        if (rank == MASTER)
            fprintf(stderr,
                    "usage: mpiexec -n RANKS kmeans [POINTS], with 2 or more ranks and %d to %d points\n",
                    CLUSTERS, MAX_POINTS);
        status = EXIT_FAILURE;
    } else if (rank == MASTER) {
        status = run_master(count, workers);
    } else {
        run_worker(share_length(rank, workers, count));
    }
    MPI_Finalize();
    return status;
}
