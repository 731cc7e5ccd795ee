/* Usage: fail HOW CODE [LINES]. Every rank buffers some output. Then rank 1 fails while the others wait. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void fail(const char *how, int code) {
    if (!strcmp(how, "abort"))
        MPI_Abort(MPI_COMM_WORLD, code);
    if (!strcmp(how, "fatal"))
        MPI_Send(&code, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    if (!strcmp(how, "signal"))
        raise(code);
    if (!strcmp(how, "fork") && fork() == 0)
        sleep(600); /* holds the connection to mpiexec open */
    exit(code);
}

int main(int argc, char **argv) {
    static char buffer[8 << 20];
    const char *how = argv[1];
    int rank, code = atoi(argv[2]), lines = argc > 3 ? atoi(argv[3]) : 0;
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    MPI_Init(&argc, &argv);
    if (!strcmp(how, "abort")) /* MPI_Init has made it line-buffered, which would leave nothing to flush */
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("rank %d was here\n", rank);
    for (int i = 0; rank == 1 && i < lines; i++)
        printf("line %d\n", i);
    MPI_Barrier(MPI_COMM_WORLD);

    if (!strcmp(how, "late")) {
        MPI_Finalize();
        if (rank == 1)
            return code;
        sleep(2); /* longer than mpiexec gives the ranks of a broken job */
        return 0;
    }
    if (!strcmp(how, "abort-all"))
        MPI_Abort(MPI_COMM_WORLD, code);
    if (rank == 1)
        fail(how, code);
    MPI_Recv(&code, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 99;
}
