/* The intracommunicator constructors, names and hints. */
#include "members.h"

static void test_dup(void) {
    describe("dup");
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    CHECK_EQ(relation_of(comm, comm), MPI_IDENT);
    CHECK_EQ(relation_of(comm, MPI_COMM_WORLD), MPI_CONGRUENT);
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(comm)) == comm);
    check_peers(comm, 0, 1);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    check_peers(comm, rank, size);
}

/* Rank 0 starts its duplications before a send that the next rank awaits before starting its own. */
static void test_idup(void) {
    describe("idup");
    MPI_Comm comms[3];
    MPI_Request requests[3];
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_idup(MPI_COMM_WORLD, &comms[0], &requests[0]);
    MPI_Comm_idup(MPI_COMM_WORLD, &comms[1], &requests[1]);
    MPI_Comm_idup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &comms[2], &requests[2]);
    if (rank == 0 && size > 1)
        MPI_Ssend(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; i++)
        check_peers(comms[i], 0, 1);
}

static void test_split(void) {
    describe("split");
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2 * 1000000, 7, &comm); /* ties keep the old order */
    CHECK_EQ(relation_of(comm, MPI_COMM_WORLD), size > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
    check_peers(comm, rank % 2, 2);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    CHECK_EQ(relation_of(comm, MPI_COMM_WORLD), size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
    check_peers(comm, size - 1, -1);
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 3, rank, &comm);
    CHECK_EQ(comm == MPI_COMM_NULL, rank == 0);
    if (rank != 0)
        check_peers(comm, 1, 1);
}

static void test_split_type(void) {
    describe("split_type");
    MPI_Comm comm;
    MPI_Comm_split_type(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, -rank,
                        MPI_INFO_NULL, &comm);
    CHECK_EQ(comm == MPI_COMM_NULL, rank == 0);

    /* Ranks that give one processor name are taken to share memory. */
    char(*hosts)[MPI_MAX_PROCESSOR_NAME] = allocate(size * sizeof *hosts);
    int length, neighbours = 0, above = 0;
    MPI_Get_processor_name(hosts[rank], &length);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, hosts, sizeof *hosts, MPI_CHAR, MPI_COMM_WORLD);
    for (int r = 1; r < size; r++)
        if (strcmp(hosts[r], hosts[rank]) == 0)
            neighbours++, above += r > rank;
    if (rank != 0) {
        CHECK_EQ(size_of(comm), neighbours);
        CHECK_EQ(rank_in(comm), above);
        MPI_Comm_free(&comm);
    }
    free(hosts);
}

static void test_create(void) {
    describe("create and create_group");
    MPI_Group world, same_parity;
    MPI_Comm comm;
    int last = last_of_parity(rank % 2);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{last, 0, -2}}, &same_parity);

    MPI_Comm_create(MPI_COMM_WORLD, same_parity, &comm);
    check_peers(comm, last, -2);
    MPI_Comm_create(MPI_COMM_WORLD, rank % 2 ? MPI_GROUP_EMPTY : same_parity, &comm);
    CHECK_EQ(comm == MPI_COMM_NULL, rank % 2);

    /* Only members call; the even ranks do so more often. */
    if (rank % 2 == 0)
        check_peers(comm, last, -2);
    for (int tag = rank % 2; tag < 3; tag++) {
        MPI_Comm_create_group(MPI_COMM_WORLD, same_parity, tag, &comm);
        check_peers(comm, last, -2);
    }
    MPI_Comm_create_group(MPI_COMM_WORLD, MPI_GROUP_EMPTY, 0, &comm);
    CHECK(comm == MPI_COMM_NULL);
    MPI_Group_free(&same_parity);
    MPI_Group_free(&world);
}

/* Ranks hold different numbers of communicators, so their free context ids differ. */
static void test_contexts_stay_apart(void) {
    enum { COMMS = 100 };
    describe("many communicators");
    MPI_Comm comms[COMMS], private[COMMS];
    MPI_Request sends[COMMS];
    int values[COMMS];
    for (int i = 0; i < COMMS; i++) {
        if (i % (rank + 2) == 0)
            MPI_Comm_dup(MPI_COMM_SELF, &private[i]);
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        values[i] = i;
        MPI_Isend(&values[i], 1, MPI_INT, right, 0, comms[i], &sends[i]);
    }
    for (int i = COMMS - 1, got; i >= 0; i--) {
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQ(got, i);
        MPI_Comm_free(&comms[i]);
        if (i % (rank + 2) == 0)
            MPI_Comm_free(&private[i]);
    }
    MPI_Waitall(COMMS, sends, MPI_STATUSES_IGNORE);
}

static void test_pending_receive_outlives_its_communicator(void) {
    describe("free with a receive pending");
    MPI_Comm comm, successor;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int got;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &requests[0]);
    MPI_Issend(&rank, 1, MPI_INT, size - 1 - right, 0, comm, &requests[1]);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &successor);
    check_peers(successor, 0, 1);
    MPI_Waitall(2, requests, statuses);
    CHECK_EQ(got, left);
    CHECK_STATUS(statuses[0], size - 1 - left, 0, MPI_INT, 1);
}

static void check_name(MPI_Comm comm, const char *want) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    describe("the name \"%s\"", want);
    MPI_Comm_get_name(comm, name, &length);
    CHECK(strcmp(name, want) == 0);
    CHECK_EQ(length, strlen(want));
}

static void test_names(void) {
    MPI_Comm comm;
    char longer[2 * MPI_MAX_OBJECT_NAME] = {0};
    check_name(MPI_COMM_WORLD, "MPI_COMM_WORLD");
    check_name(MPI_COMM_SELF, "MPI_COMM_SELF");
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    check_name(comm, "");
    MPI_Comm_set_name(comm, " solver");
    check_name(comm, " solver");
    MPI_Comm_set_name(comm, memset(longer, 'n', sizeof longer - 1));
    longer[MPI_MAX_OBJECT_NAME - 1] = '\0';
    check_name(comm, longer);
    MPI_Comm_free(&comm);
}

/* A library may drop a hint, but may not report one that was never given. */
static void check_assertion(MPI_Comm comm, const char *key, const char *allowed) {
    MPI_Info info;
    char value[16];
    int length = sizeof value, found;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK(!found || strcmp(value, "false") == 0 || strcmp(value, allowed) == 0);
    MPI_Info_free(&info);
}

static void test_hints(void) {
    describe("hints");
    MPI_Info info;
    MPI_Comm comm, copy;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "a_key_that_no_library_knows", "1");
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comm);
    MPI_Comm_set_info(comm, info);
    MPI_Info_free(&info);
    check_assertion(comm, "mpi_assert_no_any_tag", "true");
    check_assertion(comm, "mpi_assert_no_any_source", "false");
    MPI_Comm_dup(comm, &copy); /* hints are not inherited */
    check_assertion(copy, "mpi_assert_no_any_tag", "false");
    check_peers(copy, 0, 1);
    check_peers(comm, 0, 1);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_dup();
    test_idup();
    test_split();
    test_split_type();
    test_create();
    test_contexts_stay_apart();
    test_pending_receive_outlives_its_communicator();
    test_names();
    test_hints();
    return finish_test();
}
