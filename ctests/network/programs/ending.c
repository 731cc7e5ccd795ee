/* The last rank ends as the argument says, while the others wait for it with output in their buffers. */
#include "network.h"

#include <signal.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int last = size - 1;
    printf("[%d]", rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank < last)
        receive_payload(LARGE, last, 0);
    else if (strcmp(argv[1], "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    else if (strcmp(argv[1], "bad-buffer") == 0)
        MPI_Send(mmap(NULL, LARGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), LARGE, MPI_BYTE, 0, 0,
                 MPI_COMM_WORLD);
    else
        raise(SIGKILL);
    return 1;
}
