/* Code that a rank loads after MPI_Init, and dies in without a chance to say so. */
#include <mpi.h>
#include <signal.h>

void plugin_dies(void) {
    int size;
    MPI_Type_size(MPI_DOUBLE, &size); /* [plugin] */
    raise(SIGKILL);
}
