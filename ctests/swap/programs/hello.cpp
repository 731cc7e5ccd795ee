// A C++ program that uses the C interface. Its vendor's mpi.h may bring in the removed classes all the same.
#include "../../standard/check.h"

#include <vector>

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    std::vector<int> ranks(size);
    MPI_Allgather(&rank, 1, MPI_INT, ranks.data(), 1, MPI_INT, MPI_COMM_WORLD);
    CHECK_EQ(ranks.back(), size - 1);
    return finish_test();
}
