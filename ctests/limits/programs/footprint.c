/* The memory that a rank holds once it has joined a job. */
#include "limits.h"

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    report("MB", peak_megabytes());
    return finish_test();
}
