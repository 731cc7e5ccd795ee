/* The neighbour collectives, on each kind of topology. */
#include "scenario.h"

enum { MAX_DEGREE = 4 };

/* Receive block i is filled from send block `slots[i]` of `sources[i]`. */
static struct neighbours { int in, out, sources[MAX_DEGREE], slots[MAX_DEGREE]; } edges;

static void prepare(struct scenario *s, int gathering, int uneven) {
    for (int i = 0; i < edges.out; i++) {
        int count = uneven ? uneven_count(s, rank, i) : s->count;
        set_block(&s->send.blocks, i, count, i * (s->count + uneven));
        put_block(s, &s->send, s->send.blocks.displacements[i], count, rank, i);
    }
    for (int i = 0; i < edges.in; i++) {
        int source = edges.sources[i], slot = gathering ? 0 : edges.slots[i];
        int count = uneven && source != MPI_PROC_NULL ? uneven_count(s, source, slot) : s->count;
        set_block(&s->receive.blocks, i, count, uneven ? uneven_start(s, i) : i * s->count);
        if (source != MPI_PROC_NULL)
            put_block(s, &s->want, s->receive.blocks.displacements[i], count, source, slot);
    }
}

static void allgather(struct scenario *s) {
    prepare(s, 1, 0);
    COLLECTIVE(s, MPI_Neighbor_allgather, MPI_Ineighbor_allgather, s->send.data, s->count, s->send.type,
               s->receive.data, s->count, s->receive.type);
}

static void allgatherv(struct scenario *s) {
    prepare(s, 1, 1);
    COLLECTIVE(s, MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, s->send.data, uneven_count(s, rank, 0),
               s->send.type, s->receive.data, COUNTS(s, receive), DISPLACEMENTS(s, receive), s->receive.type);
}

static void alltoall(struct scenario *s) {
    prepare(s, 0, 0);
    COLLECTIVE(s, MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, s->send.data, s->count, s->send.type,
               s->receive.data, s->count, s->receive.type);
}

static void alltoallv(struct scenario *s) {
    prepare(s, 0, 1);
    COLLECTIVE(s, MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, s->send.data, COUNTS(s, send),
               DISPLACEMENTS(s, send), s->send.type, s->receive.data, COUNTS(s, receive),
               DISPLACEMENTS(s, receive), s->receive.type);
}

/* Its displacements are MPI_Aint at either width. */
static void alltoallw(struct scenario *s) {
    prepare(s, 0, 1);
    use_bytes_and_types(&s->send, edges.out);
    use_bytes_and_types(&s->receive, edges.in);
    COLLECTIVE(s, MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, s->send.data, COUNTS(s, send),
               s->send.blocks.wide_displacements, s->send.blocks.types, s->receive.data, COUNTS(s, receive),
               s->receive.blocks.wide_displacements, s->receive.blocks.types);
}

/* Frees the communicator. */
static void test_topology(const char *name, MPI_Comm comm) {
    scenario_test *const tests[] = {allgather, allgatherv, alltoall, alltoallv, alltoallw};
    const int counts[] = {0, 1, 7, 20011};
    struct scenario s = {.comm = comm, .peers = MAX_DEGREE};
    for (int test = 0; test < LENGTH(tests); test++)
        for (int i = 0; i < LENGTH(counts); i++)
            for (s.form = 0; s.form < FORMS; s.form++)
                for (s.wide = 0; s.wide < 2; s.wide++) {
                    s.count = counts[i];
                    describe("%s: test %d, form %d, wide %d, count %d", name, test, s.form, s.wide, s.count);
                    run_scenario(&s, tests[test], 1 + s.wide, 1 + i % 3);
                }
    MPI_Comm_free(&comm);
}

/* In a periodic dimension of length 1 or 2 both neighbours are one rank, and
 * what it sent upwards must still land in the block for "from below". */
static void test_grid(int periodic) {
    MPI_Comm grid;
    int dims[2] = {0};
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, (int[]){periodic, periodic}, 0, &grid);
    edges = (struct neighbours){4, 4, .slots = {1, 0, 3, 2}};
    for (int d = 0; d < 2; d++)
        MPI_Cart_shift(grid, d, 1, &edges.sources[2 * d], &edges.sources[2 * d + 1]);
    test_topology(periodic ? "torus" : "open grid", grid);
}

static void test_graph_ring(void) {
    if (size < 3)
        return;
    int index[MAX_RANKS], links[2 * MAX_RANKS];
    for (int node = 0; node < size; node++) {
        index[node] = 2 * node + 2;
        links[2 * node] = (node + 1) % size;
        links[2 * node + 1] = (node + size - 1) % size;
    }
    MPI_Comm ring;
    MPI_Graph_create(MPI_COMM_WORLD, size, index, links, 0, &ring);
    edges = (struct neighbours){2, 2, {right, left}, {1, 0}};
    test_topology("graph", ring);
}

/* Edges run to the next two ranks, so the ends have unequal in- and out-degrees. */
static void test_directed_chain(void) {
    int destinations[2] = {0};
    edges = (struct neighbours){0};
    for (int distance = 1; distance <= 2; distance++) {
        if (rank + distance < size)
            destinations[edges.out++] = rank + distance;
        if (rank - distance >= 0) {
            edges.sources[edges.in] = rank - distance;
            edges.slots[edges.in++] = distance - 1;
        }
    }
    MPI_Comm chain;
    const int weights[] = {1, 1};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, edges.in, edges.sources, weights, edges.out, destinations,
                                   weights, MPI_INFO_NULL, 0, &chain);
    test_topology("distributed graph", chain);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    CHECK(size <= MAX_RANKS);
    test_grid(0);
    test_grid(1);
    test_graph_ring();
    test_directed_chain();
    return finish_test();
}
