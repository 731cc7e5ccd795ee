/* Intercommunicators, between the even and the odd world ranks. */
#include "members.h"

static int mine, theirs; /* parities */

static void test_queries(MPI_Comm inter, MPI_Comm half) {
    describe("queries");
    MPI_Group local, remote, world;
    int is_inter, relation, first_remote;
    MPI_Comm_test_inter(inter, &is_inter);
    CHECK(is_inter);
    MPI_Comm_test_inter(half, &is_inter);
    CHECK(!is_inter);
    CHECK_EQ(rank_in(inter), rank / 2);
    CHECK_EQ(size_of(inter), size_of(half));
    CHECK_EQ(relation_of(inter, half), MPI_UNEQUAL);

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Comm_group(inter, &local);
    MPI_Comm_remote_group(inter, &remote);
    MPI_Group_translate_ranks(remote, 1, (int[]){0}, world, &first_remote);
    CHECK_EQ(first_remote, theirs);
    MPI_Group_compare(local, remote, &relation);
    CHECK_EQ(relation, MPI_UNEQUAL);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
    MPI_Group_free(&world);
}

static void test_dup(MPI_Comm inter) {
    describe("dup and idup");
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(inter, &copy);
    CHECK_EQ(relation_of(copy, inter), MPI_CONGRUENT);
    check_peers(copy, theirs, 2);
    MPI_Comm_idup(inter, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_peers(copy, theirs, 2);
}

static void test_split(MPI_Comm inter) {
    describe("split");
    MPI_Comm part;
    MPI_Comm_split(inter, 0, -rank, &part);
    check_peers(part, last_of_parity(theirs), -2);

    /* Pairs; a colour that only one side uses gives no communicator. */
    MPI_Comm_split(inter, rank / 2, 0, &part);
    CHECK_EQ(part == MPI_COMM_NULL, (rank ^ 1) >= size);
    if (part != MPI_COMM_NULL)
        check_peers(part, rank ^ 1, size);
}

static void test_create(MPI_Comm inter) {
    describe("create");
    MPI_Group local, last;
    MPI_Comm part;
    MPI_Comm_group(inter, &local);
    MPI_Group_incl(local, 1, (int[]){size_of(inter) - 1}, &last);
    MPI_Comm_create(inter, last, &part);
    CHECK_EQ(part != MPI_COMM_NULL, rank == last_of_parity(mine));
    if (part != MPI_COMM_NULL)
        check_peers(part, last_of_parity(theirs), size);
    MPI_Comm_create(inter, mine ? MPI_GROUP_EMPTY : local, &part);
    CHECK(part == MPI_COMM_NULL);
    MPI_Group_free(&last);
    MPI_Group_free(&local);
}

/* With no high group, either order will do so long as the sides agree. */
static void test_merge(MPI_Comm inter, int high_parity) {
    describe("merge with parity %d high", high_parity);
    MPI_Comm merged;
    MPI_Intercomm_merge(inter, mine == high_parity ? 5 : 0, &merged);
    int *ids = allocate(size * sizeof *ids), next = 0;
    MPI_Allgather(&rank, 1, MPI_INT, ids, 1, MPI_INT, merged);
    CHECK_EQ(size_of(merged), size);
    CHECK_EQ(ids[rank_in(merged)], rank);
    CHECK(ids[0] != high_parity);
    for (int side = 0; side < 2; side++)
        for (int id = (ids[0] + side) % 2; id < size; id += 2)
            CHECK_EQ(ids[next++], id);
    MPI_Comm_free(&merged);
    free(ids);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    if (size == 1)
        return finish_test();
    mine = rank % 2, theirs = 1 - mine;
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, mine, rank, &half);
    /* Only the leaders need the peer communicator. */
    int leader = size_of(half) - 1;
    MPI_Intercomm_create(half, leader, rank_in(half) == leader ? MPI_COMM_WORLD : MPI_COMM_NULL,
                         last_of_parity(theirs), 42, &inter);
    test_queries(inter, half);
    MPI_Comm_free(&half);
    test_dup(inter);
    test_split(inter);
    test_create(inter);
    for (int high_parity = -1; high_parity <= 1; high_parity++)
        test_merge(inter, high_parity);
    check_peers(inter, theirs, 2);
    return finish_test();
}
