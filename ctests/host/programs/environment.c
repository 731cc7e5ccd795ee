/* Each argument is a NAME=value that must be in the environment before and after MPI_Init. */
#include "host.h"

static void check_environment(char **settings) {
    for (; *settings != NULL; settings++) {
        char command[256];
        describe("%s", *settings);
        snprintf(command, sizeof command, "env | grep -qxF '%s'", *settings);
        CHECK_EQ(system(command), 0);
    }
}

int main(int argc, char **argv) {
    check_environment(argv + 1);
    start_test(&argc, &argv);
    work_the_core(20);
    check_environment(argv + 1);
    CHECK(own_status("VmHWM:") < 100 * 1024); /* GOGC=off would have kept 160 MB of garbage */
    return finish_test();
}
