/* Prints the MiB of address space that the process has after MPI_Init. */
#include "host.h"

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    printf("%ld", own_status("VmSize:") >> 10);
    return MPI_Finalize();
}
