/* The last rank leaves out a fence on a window of the flavor in the first argument. The second says what it
 * does instead: "free" the window, "finalize", or "wait" for a message that never comes. With "leak" all
 * finalize. */
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv) {
    int rank, ranks, cell;
    void *base;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strcmp(argv[1], "own") == 0)
        MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_allocate(sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_set_name(win, "grid");
    MPI_Win_fence(0, win);
    if (strcmp(argv[2], "leak") == 0)
        return MPI_Finalize();
    if (rank < ranks - 1)
        MPI_Win_fence(0, win);
    else if (strcmp(argv[2], "finalize") == 0)
        return MPI_Finalize();
    else if (strcmp(argv[2], "wait") == 0)
        MPI_Recv(&cell, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_free(&win);
    MPI_Finalize();
}
