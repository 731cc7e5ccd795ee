// Prints the size of the job and the library's name.
#include <iostream>
#include <mpi.h>

#ifndef DUNLIN_VERSION
#error "this is another MPI's mpi.h"
#endif

int main() {
    int rank, one = 1, size, length;
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Reduce(&one, &size, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    if (rank == 0)
        std::cout << size << " ranks of " << version << '\n';
    return MPI_Finalize();
}
