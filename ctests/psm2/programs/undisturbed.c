/* MPI_Init leaves the environment, the binding and the actions of signals that end a job as they were.
 * Each rank says whether libpsm2 is loaded. */
#define _GNU_SOURCE
#include "../../standard/check.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>

static int settings_of_psm2(void) {
    extern char **environ;
    int count = 0;
    for (char **setting = environ; *setting; setting++)
        count += strncmp(*setting, "PSM2_", 5) == 0;
    return count;
}

int main(int argc, char **argv) {
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    unsetenv("MPI_LOCALRANKID");
    int settings = settings_of_psm2();
    start_test(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    sched_getaffinity(0, sizeof after, &after);
    CHECK(CPU_EQUAL(&before, &after));
    CHECK_EQ(settings_of_psm2(), settings);
    CHECK(!getenv("MPI_LOCALRANKID"));
    void *library = dlopen("libpsm2.so.2", RTLD_LAZY | RTLD_NOLOAD);
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction action;
        Dl_info owner;
        sigaction(number, NULL, &action);
        CHECK(!dladdr((void *)action.sa_handler, &owner) || !strstr(owner.dli_fname, "libpsm2"));
    }
    fprintf(stderr, "libpsm2 is %s\n", library ? "loaded" : "absent");
    return finish_test();
}
