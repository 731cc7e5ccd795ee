/* Locks all its memory, and prints how many MiB are then resident. */
#include "host.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
    CHECK_EQ(mlockall(MCL_CURRENT | MCL_FUTURE), 0);
    start_test(&argc, &argv);
    printf("%ld\n", own_status("VmRSS:") >> 10);
    return MPI_Finalize();
}
