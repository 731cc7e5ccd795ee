/* Checks who is in a communicator by talking to them. */
#ifndef MEMBERS_H
#define MEMBERS_H

#include "check.h"

/* The peers (the remote group, if there is one) must be the world ranks from `first`
 * to the world's edge, `step` apart. Frees the communicator. */
static inline void check_peers(MPI_Comm comm, int first, int step) {
    int inter, peers, count = 0, *ids = allocate(size * sizeof *ids);
    MPI_Comm_test_inter(comm, &inter);
    (inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &peers);
    MPI_Allgather(&rank, 1, MPI_INT, ids, 1, MPI_INT, comm);
    for (int id = first; id >= 0 && id < size; id += step)
        CHECK_EQ(ids[count++], id);
    CHECK_EQ(peers, count);

    MPI_Request *sends = allocate(peers * sizeof *sends);
    for (int peer = 0; peer < peers; peer++)
        MPI_Isend(&rank, 1, MPI_INT, peer, 0, comm, &sends[peer]);
    for (int i = 0, id; i < peers; i++) {
        MPI_Status status;
        MPI_Recv(&id, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &status);
        CHECK_EQ(id, ids[status.MPI_SOURCE]);
    }
    MPI_Waitall(peers, sends, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&comm);
    CHECK(comm == MPI_COMM_NULL);
    free(sends);
    free(ids);
}

/* The highest world rank with this parity. */
static inline int last_of_parity(int parity) { return size - 1 - (size - 1 + parity) % 2; }

static inline int relation_of(MPI_Comm a, MPI_Comm b) {
    int relation;
    MPI_Comm_compare(a, b, &relation);
    return relation;
}

#endif
