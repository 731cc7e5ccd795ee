/* Graph and distributed graph topologies. */
#include "members.h"

/* A star: rank 0 is joined to each of the others. */
static void test_graph(void) {
    describe("graph");
    int edge_count = 2 * (size - 1), nodes, edges_reported, degree, kind, mapped;
    int *index = allocate(size * sizeof(int)), *edges = allocate(2 * size * sizeof(int));
    int *got_index = allocate(size * sizeof(int)), *got_edges = allocate(2 * size * sizeof(int));
    for (int node = 0; node < size; node++) {
        index[node] = size - 1 + node;
        edges[node] = size - 1 - node;
    }
    MPI_Comm star, copy;
    MPI_Graph_create(MPI_COMM_WORLD, size, index, edges, 0, &star);
    MPI_Graph_map(MPI_COMM_WORLD, size, index, edges, &mapped);
    CHECK(mapped >= 0 && mapped < size);
    MPI_Comm_dup(star, &copy);
    MPI_Comm_free(&star);

    MPI_Topo_test(copy, &kind);
    CHECK_EQ(kind, MPI_GRAPH);
    MPI_Graphdims_get(copy, &nodes, &edges_reported);
    CHECK(nodes == size && edges_reported == edge_count);
    MPI_Graph_get(copy, size, edge_count, got_index, got_edges);
    CHECK(memcmp(got_index, index, size * sizeof(int)) == 0);
    CHECK(memcmp(got_edges, edges, edge_count * sizeof(int)) == 0);
    for (int node = 0; node < size; node++) {
        MPI_Graph_neighbors_count(copy, node, &degree);
        CHECK_EQ(degree, node == 0 ? size - 1 : 1);
        MPI_Graph_neighbors(copy, node, degree, got_edges);
        for (int i = 0; i < degree; i++)
            CHECK_EQ(got_edges[i], node == 0 ? size - 1 - i : 0);
    }
    check_peers(copy, 0, 1);
    free(index);
    free(edges);
    free(got_index);
    free(got_edges);
}

/* Each rank has an edge to its right, of weight 10 + its rank, and one to itself, of weight 1. */
static void check_ring(MPI_Comm ring, int want_weighted, int order_is_known) {
    int kind, in, out, weighted, sources[2], destinations[2], in_weights[2], out_weights[2];
    MPI_Topo_test(ring, &kind);
    CHECK_EQ(kind, MPI_DIST_GRAPH);
    MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted);
    CHECK(in == 2 && out == 2 && weighted == want_weighted);
    MPI_Dist_graph_neighbors(ring, 2, sources, weighted ? in_weights : MPI_UNWEIGHTED, 2, destinations,
                             weighted ? out_weights : MPI_UNWEIGHTED);
    int from = !order_is_known && (weighted ? in_weights[0] == 1 : sources[0] == rank);
    int to = !order_is_known && (weighted ? out_weights[0] == 1 : destinations[0] == rank);
    CHECK(sources[from] == left && sources[!from] == rank);
    CHECK(destinations[to] == right && destinations[!to] == rank);
    if (weighted) {
        CHECK(in_weights[from] == 10 + left && in_weights[!from] == 1);
        CHECK(out_weights[to] == 10 + rank && out_weights[!to] == 1);
    }
    check_peers(ring, 0, 1);
}

static void test_adjacent(int weighted) {
    describe("adjacent distributed graph, weighted %d", weighted);
    MPI_Comm ring;
    MPI_Dist_graph_create_adjacent(
        MPI_COMM_WORLD, 2, (int[]){left, rank}, weighted ? (int[]){10 + left, 1} : MPI_UNWEIGHTED, 2,
        (int[]){right, rank}, weighted ? (int[]){10 + rank, 1} : MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring);
    check_ring(ring, weighted, 1);
}

/* Each rank declares the edges that leave its right-hand neighbour. */
static void test_declared_by_another(int weighted) {
    describe("general distributed graph, weighted %d", weighted);
    MPI_Comm ring;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &right, (int[]){2}, (int[]){(right + 1) % size, right},
                          weighted ? (int[]){10 + right, 1} : MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring);
    check_ring(ring, weighted, 0);
}

static void test_one_edge(void) {
    describe("a weighted graph with isolated ranks");
    MPI_Comm graph;
    int declares = rank == size / 2, in, out, weighted;
    MPI_Dist_graph_create(MPI_COMM_WORLD, declares, (int[]){0}, (int[]){1}, (int[]){size - 1},
                          declares ? (int[]){7} : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
    CHECK(in == (rank == size - 1) && out == (rank == 0) && weighted);
    MPI_Comm_free(&graph);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_graph();
    for (int weighted = 0; weighted < 2; weighted++) {
        test_adjacent(weighted);
        test_declared_by_another(weighted);
    }
    test_one_edge();
    return finish_test();
}
