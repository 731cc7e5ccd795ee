/* What the programs here share. Each spawns itself, with the name of a scenario as its argument. */
#include "../../standard/process.h"

#include <unistd.h>

static char *self;

static inline MPI_Comm parent_of(void) {
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    return parent;
}

static inline int remote_size_of(MPI_Comm comm) {
    int result;
    MPI_Comm_remote_size(comm, &result);
    return result;
}

static inline MPI_Info hint(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static inline MPI_Comm spawn_with(MPI_Info info, char *role, int count, MPI_Comm parents) {
    MPI_Comm children;
    MPI_Comm_spawn(self, (char *[]){role, NULL}, count, info, 0, parents, &children, MPI_ERRCODES_IGNORE);
    return children;
}

static inline MPI_Comm spawn(char *role, int count, MPI_Comm parents) {
    return spawn_with(MPI_INFO_NULL, role, count, parents);
}

/* Every rank swaps a small and a large message with every rank that it can name. */
static inline void talk(MPI_Comm comm) {
    enum { LARGE = 70000 };
    int inter, peers, me = rank_in(comm);
    MPI_Comm_test_inter(comm, &inter);
    peers = inter ? remote_size_of(comm) : size_of(comm);
    for (int count = 1; count <= LARGE; count += LARGE - 1) {
        int *out = allocate(count * sizeof(int)), *in = allocate(count * sizeof(int));
        MPI_Request *sends = allocate(peers * sizeof(MPI_Request));
        for (int i = 0; i < count; i++)
            out[i] = me + i;
        for (int peer = 0; peer < peers; peer++)
            MPI_Isend(out, count, MPI_INT, peer, count % 1000 + 2, comm, &sends[peer]);
        for (int peer = 0; peer < peers; peer++) {
            MPI_Status status;
            MPI_Recv(in, count, MPI_INT, MPI_ANY_SOURCE, count % 1000 + 2, comm, &status);
            CHECK_EQ(in[count - 1], status.MPI_SOURCE + count - 1);
        }
        for (int peer = 0; peer < peers; peer++)
            MPI_Wait(&sends[peer], MPI_STATUS_IGNORE);
        free(out), free(in), free(sends);
    }
    int sum;
    MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, peers * (peers - 1) / 2);
}

static inline void await_file(const char *name) {
    while (access(name, F_OK) != 0)
        usleep(5000);
}

static inline void make_file(const char *name) { CHECK_EQ(fclose(fopen(name, "w")), 0); }
