/* Reports how many small calls enter the core, by standing in for dlsym when the library looks up the
 * way in. The ranks take turns through a pipe, so that no receive has to wait for its message. */
#define _GNU_SOURCE
#include "limits.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

enum { ROUNDS = 500, CALLS_PER_ROUND = 9 };

static void (*enter)(void *call);
static int crossings, own_pipe, other_pipe;

static void count_crossing(void *call) {
    crossings++;
    enter(call);
}

void *dlsym(void *library, const char *name) {
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    if (strcmp(name, "DunlinEnter") != 0)
        return real(library, name);
    enter = real(library, name);
    return count_crossing;
}

static void exchange(int round) {
    MPI_Request requests[2];
    int first, second;
    char token = 0;
    CHECK(rank_in(MPI_COMM_WORLD) == rank && size_of(MPI_COMM_WORLD) == size);
    MPI_Send(&round, 1, MPI_INT, right, 0, MPI_COMM_WORLD);
    MPI_Isend(&round, 1, MPI_INT, right, 1, MPI_COMM_WORLD, &requests[0]);
    CHECK(write(other_pipe, &token, 1) == 1 && read(own_pipe, &token, 1) == 1);
    MPI_Recv(&first, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(&second, 1, MPI_INT, left, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(first == round && second == round);
    for (int root = 0; root < 2; root++) {
        CHECK(rank == root || read(own_pipe, &token, 1) == 1);
        MPI_Bcast(&first, 1, MPI_INT, root, MPI_COMM_WORLD);
        CHECK(rank != root || write(other_pipe, &token, 1) == 1);
    }
    CHECK(write(other_pipe, &token, 1) == 1 && read(own_pipe, &token, 1) == 1);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    CHECK(crossings > 0);
    own_pipe = open(argv[1 + rank], O_RDWR);
    other_pipe = open(argv[1 + right], O_RDWR);
    MPI_Barrier(MPI_COMM_WORLD);
    crossings = 0;
    for (int round = 0; round < ROUNDS; round++)
        exchange(round);
    report("percent", 100.0 * crossings / (ROUNDS * CALLS_PER_ROUND));
    return finish_test();
}
