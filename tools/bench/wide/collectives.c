/* Every collective, in blocking, nonblocking and persistent form. The size is that of one rank's block. */
#include "wide.h"
#define FAMILY "collectives"

/* The v and w forms leave a gap of one element between the blocks that they receive. */
static int counts[2], packed[2], spaced[2], packed_bytes[2], spaced_bytes[2];
static MPI_Aint at_start[1];
static MPI_Datatype types[2];

static void lay_out(void) {
    counts[0] = counts[1] = packed[1] = n;
    spaced[1] = n + 1;
    packed_bytes[1] = bytes;
    spaced_bytes[1] = bytes + sizeof *in;
    types[0] = types[1] = MPI_DOUBLE;
}

static const struct fixture laid_out = {.open = lay_out};

/* Each rank's block from `first` on, at a stride. */
static double blocks(int i, int stride, int first) {
    return i < 2 * stride && i % stride < n ? datum(i / stride, first + i % stride) : UNTOUCHED;
}

static double if_rank(int r, double value) { return rank == r ? value : UNTOUCHED; }
static double of_first(int i) { return i < n ? datum(0, i) : UNTOUCHED; }
static double nothing(int i) { return of_first(i + n); }
static double broadcast(int i) { return if_rank(1, of_first(i)); }
static double all_gathered(int i) { return blocks(i, n, 0); }
static double all_gathered_v(int i) { return blocks(i, n + 1, 0); }
static double gathered(int i) { return if_rank(0, all_gathered(i)); }
static double gathered_v(int i) { return if_rank(0, all_gathered_v(i)); }
static double scattered(int i) { return i < n ? datum(0, rank * n + i) : UNTOUCHED; }
static double transposed(int i) { return blocks(i, n, rank * n); }
static double transposed_v(int i) { return blocks(i, n + 1, rank * n); }
static double reduced(int i) { return if_rank(0, sums(i)); }
static double scanned(int i) { return rank ? sums(i) : of_first(i); }
static double own_sums(int i) { return i < n ? datum(0, rank * n + i) + datum(1, rank * n + i) : UNTOUCHED; }
static double from_both_sides(int i) { return i < 2 * n ? datum(partner, i % n) : UNTOUCHED; }

/* MPI_Exscan leaves the first rank's result undefined. */
static double exscanned(int i) { return rank ? of_first(i) : in[i]; }

#ifdef HAVE_MPI_4
#define PERSISTENT(name, sizes, expected, ...)                                                               \
    static void open_##name(void) { MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, requests); }               \
    CASE(#name "_init", MOVES(sizes), expected, &laid_out, open_##name) {                                    \
        MPI_Start(requests);                                                                                 \
        MPI_Wait(requests, NO_STATUS);                                                                       \
    }
#else
#define PERSISTENT(...)
#endif

#define FORMS(name, immediate, sizes, fewer_sizes, expected, ...)                                            \
    CASE(#name, MOVES(sizes), expected, &laid_out) { MPI_##name(__VA_ARGS__); }                              \
    CASE(#immediate, MOVES(fewer_sizes), expected, &laid_out) {                                              \
        MPI_##immediate(__VA_ARGS__, requests);                                                              \
        MPI_Wait(requests, NO_STATUS);                                                                       \
    }                                                                                                        \
    PERSISTENT(name, fewer_sizes, expected, __VA_ARGS__)
#define COLLECTIVE(name, immediate, ...) FORMS(name, immediate, FOUR_SIZES, TWO_SIZES, __VA_ARGS__)

#define SEND out, n, MPI_DOUBLE
#define RECEIVE in, n, MPI_DOUBLE
#define SEND_V out, counts, packed, MPI_DOUBLE
#define RECEIVE_V in, counts, spaced, MPI_DOUBLE
#define SUM out, in, n, MPI_DOUBLE, MPI_SUM

FORMS(Barrier, Ibarrier, NO_DATA, NO_DATA, nothing, WORLD)
COLLECTIVE(Bcast, Ibcast, broadcast, rank ? in : out, n, MPI_DOUBLE, 0, WORLD)
COLLECTIVE(Gather, Igather, gathered, SEND, RECEIVE, 0, WORLD)
COLLECTIVE(Gatherv, Igatherv, gathered_v, SEND, RECEIVE_V, 0, WORLD)
COLLECTIVE(Scatter, Iscatter, scattered, SEND, RECEIVE, 0, WORLD)
COLLECTIVE(Scatterv, Iscatterv, scattered, SEND_V, RECEIVE, 0, WORLD)
COLLECTIVE(Allgather, Iallgather, all_gathered, SEND, RECEIVE, WORLD)
COLLECTIVE(Allgatherv, Iallgatherv, all_gathered_v, SEND, RECEIVE_V, WORLD)
COLLECTIVE(Alltoall, Ialltoall, transposed, SEND, RECEIVE, WORLD)
COLLECTIVE(Alltoallv, Ialltoallv, transposed_v, SEND_V, RECEIVE_V, WORLD)
COLLECTIVE(Alltoallw, Ialltoallw, transposed_v, out, counts, packed_bytes, types, in, counts, spaced_bytes,
           types, WORLD)
COLLECTIVE(Reduce, Ireduce, reduced, SUM, 0, WORLD)
COLLECTIVE(Allreduce, Iallreduce, sums, SUM, WORLD)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, own_sums, SUM, WORLD)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, own_sums, out, in, counts, MPI_DOUBLE, MPI_SUM, WORLD)
COLLECTIVE(Scan, Iscan, scanned, SUM, WORLD)
COLLECTIVE(Exscan, Iexscan, exscanned, SUM, WORLD)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, from_both_sides, SEND, RECEIVE, ring)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, partners_data, SEND, RECEIVE_V, graph)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, partners_data, SEND, RECEIVE, graph)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, partners_data, SEND_V, RECEIVE_V, graph)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, partners_data, out, counts, at_start, types, in, counts,
           at_start, types, graph)

/* With one root the sender runs ahead. Taking turns shows the latency. */
CASE("Bcast from each in turn", MOVES(TWO_SIZES), partners_data) {
    for (int root = 0; root < 2; root++)
        MPI_Bcast(rank == root ? out : in, n, MPI_DOUBLE, root, WORLD);
}

CASE("Reduce to each in turn", MOVES(TWO_SIZES), sums) {
    for (int root = 0; root < 2; root++)
        MPI_Reduce(SUM, root, WORLD);
}

static double greatest(int i) { return i < n ? datum(1, i) : UNTOUCHED; }

CASE("Allreduce in place, on a duplicate", MOVES(TWO_SIZES), greatest, &in_place) {
    MPI_Allreduce(MPI_IN_PLACE, in, n, MPI_DOUBLE, MPI_MAX, duplicate);
}

CASE("Allreduce on MPI_COMM_SELF", LOCAL_AT(ONE_SIZE), own_data) { MPI_Allreduce(SUM, MPI_COMM_SELF); }

CASE("Iallreduce, Test", MOVES(TWO_SIZES), sums) {
    MPI_Iallreduce(SUM, WORLD, requests);
    for (int done = 0; !done;)
        MPI_Test(requests, &done, NO_STATUS);
}
