/* Prints the size of the job and the file that MPI_Init is in. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifndef DUNLIN_VERSION
#error "this is another MPI's mpi.h"
#endif

int main(void) {
    int rank, one = 1, size;
    Dl_info library;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Reduce(&one, &size, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0 && dladdr(dlsym(RTLD_NEXT, "MPI_Init"), &library) != 0)
        printf("%d ranks of %s\n", size, library.dli_fname);
    return MPI_Finalize();
}
