/* Rank 1 makes the mistake that the first argument names, while rank 0 waits. If the second is "warm",
 * the same calls have just succeeded many times, so the next takes the shortest path. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { GARBAGE = 0x12345678 };

static const char *mistake;
static int data[4];

static int is(const char *name) { return strcmp(mistake, name) == 0; }

static void warm_up(int other, MPI_Datatype type, MPI_Comm comm) {
    for (int i = 0; i < 100; i++) {
        MPI_Comm_rank(comm, data);
        MPI_Send(data, 1, type, other, 0, comm);
        MPI_Recv(data, 1, type, other, 0, comm, MPI_STATUS_IGNORE);
    }
}

static void make_mistake(MPI_Datatype type, MPI_Comm comm) {
    MPI_Comm comm_copy = comm;
    MPI_Datatype type_copy = type;
    MPI_Request request = GARBAGE;
    if (strstr(mistake, "freed-comm"))
        MPI_Comm_free(&comm_copy);
    if (strstr(mistake, "freed-type"))
        MPI_Type_free(&type_copy);
    if (is("freed-comm-reused"))
        MPI_Comm_dup(MPI_COMM_SELF, &comm_copy);
    if (is("freed-type-reused"))
        MPI_Type_dup(MPI_INT, &type_copy);

    if (is("freed-comm-query"))
        MPI_Comm_rank(comm, data);
    else if (is("source"))
        MPI_Recv(data, 1, type, -7, 0, comm, MPI_STATUS_IGNORE);
    else if (is("truncation"))
        MPI_Recv(data, 1, type, 0, 1, comm, MPI_STATUS_IGNORE);
    else if (is("garbage-request"))
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    else
        MPI_Send(is("null-buffer") ? NULL : data, is("count") ? -3 : 1, is("garbage-type") ? GARBAGE : type,
                 is("dest") ? 2 : 0, is("tag") ? -5 : 0, is("garbage-comm") ? GARBAGE : comm);
}

int main(int argc, char **argv) {
    MPI_Comm comm;
    MPI_Datatype type;
    int rank;
    mistake = argv[1];
    if (is("before-init"))
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_commit(&type);
    if (strcmp(argv[2], "warm") == 0)
        warm_up(1 - rank, type, comm);
    if (rank == 0 && is("truncation"))
        MPI_Send(data, 4, type, 1, 1, comm);
    if (is("after-finalize"))
        MPI_Finalize();
    if (rank == 0)
        return is("after-finalize") ? 0 : MPI_Barrier(MPI_COMM_WORLD);
    puts("before the mistake");
    make_mistake(type, comm);
    puts("the mistake went unnoticed");
    return 0;
}
