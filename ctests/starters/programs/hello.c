/* Usage: hello [COMMAND]. Prints the library, this rank, and a sum that needs every rank.
 * Between MPI_Init and MPI_Finalize, each rank runs the shell command with its current environment,
 * and then with a copy of the one that it started with. */
#include <mpi.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

extern char **environ;

static void run(char *command, char **environment) {
    char *words[] = {"sh", "-c", command, NULL};
    pid_t child;
    int status;
    if (posix_spawnp(&child, "sh", NULL, NULL, words, environment) || waitpid(child, &status, 0) < 0 ||
        status)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv) {
    int rank, size, sum, length, variables = 0;
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    while (environ[variables])
        variables++;
    char *original[variables + 1];
    memcpy(original, environ, sizeof original);

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1) {
        run(argv[1], environ);
        run(argv[1], original);
    }
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    printf("%s rank %d of %d sum %d\n", strtok(version, " "), rank, size, sum);
    return MPI_Finalize();
}
