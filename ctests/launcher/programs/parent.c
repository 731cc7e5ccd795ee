/* Usage: parent PROGRAM. Each rank runs PROGRAM with its current environment and with a copy of the one
 * it had before MPI_Init, then with that copy again after MPI_Finalize. */
#include <mpi.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

static void run(char **command, char **environment) {
    pid_t child;
    int status;
    if (posix_spawn(&child, command[0], NULL, NULL, command, environment) || waitpid(child, &status, 0) < 0 ||
        status)
        exit(1);
}

int main(int argc, char **argv) {
    size_t count = 0;
    while (environ[count])
        count++;
    char *original[count + 1];
    memcpy(original, environ, sizeof original);

    MPI_Init(&argc, &argv);
    run(argv + 1, environ);
    run(argv + 1, original);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    run(argv + 1, original);
    return 0;
}
