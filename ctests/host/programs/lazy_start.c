/* Nothing of the core exists before the first call that needs it, so a program may fork until then. */
#include "host.h"

#include <unistd.h>

static void ask_simple_questions(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int first, second;
    MPI_Aint address;
    MPI_Initialized(&first);
    MPI_Finalized(&second);
    CHECK(!first && !second);
    MPI_Get_version(&first, &second);
    CHECK_EQ(first, MPI_VERSION);
    MPI_Get_library_version(version, &first);
    MPI_Get_address(version, &address);
    CHECK(MPI_Wtime() > 0 && MPI_Wtick() > 0);
}

int main(int argc, char **argv) {
    ask_simple_questions();
    CHECK_EQ(own_status("Threads:"), 1);
    CHECK(!is_mapped("libdunlin.so"));

    pid_t child = fork();
    if (child != 0)
        return await_child(child) != 0;
    start_test(&argc, &argv);
    CHECK(is_mapped("libdunlin.so"));
    work_the_core(2);
    return finish_test();
}
