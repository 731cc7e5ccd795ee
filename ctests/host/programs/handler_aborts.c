/* A signal handler that interrupts MPI asks for its rank and calls MPI_Abort, as PETSc's does. */
#define _GNU_SOURCE
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void handle(int signal) {
    int rank, size;
    (void)signal;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("rank %d of %d caught a signal\n", rank, size);
    MPI_Abort(MPI_COMM_WORLD, 7);
}

int main(int argc, char **argv) {
    static double out[4096], in[4096];
    int rank, provided;
    MPI_Init_thread(&argc, &argv, strcmp(argv[2], "single") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    signal(SIGALRM, handle);
    signal(SIGSEGV, handle);
    if (rank == 0 && strcmp(argv[1], "fault") == 0)
        MPI_Send(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 99, MPI_INT, 1, 0,
                 MPI_COMM_WORLD);
    if (rank == 0)
        ualarm(100000, 0);
    for (;;) {
        if (strcmp(argv[1], "asleep") == 0)
            MPI_Probe(1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(out, in, strcmp(argv[1], "short") == 0 ? 1 : 4096, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}
