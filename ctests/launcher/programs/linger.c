/* Usage: linger WHERE. Prints "ready PID" and stays before MPI_Init ("before"), inside MPI ("inside") or
 * outside it ("outside"). It prints the signals that it gets, and survives them; with "finish", the first
 * makes it finalize, and with "deadlock" wait for good. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t signalled;

static void announce(int number) {
    char line[] = "signal 00\n";
    line[7] += number / 10;
    line[8] += number % 10;
    signalled = write(STDOUT_FILENO, line, sizeof line - 1) > 0;
}

int main(int argc, char **argv) {
    const char *where = argv[1];
    char pid[32] = "";
    struct sigaction action = {.sa_handler = announce};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    setenv("DUNLIN_DEADLOCK", "off", 0); /* or the job would end by itself */
    if (strcmp(where, "before"))
        MPI_Init(&argc, &argv);

    /* Unlike getpid, this gives the number outside the rank's own PID namespace. */
    if (readlink("/proc/self", pid, sizeof pid - 1) < 0)
        return 1;
    printf("ready %s\n", pid);
    fflush(stdout);

    while (!strcmp(where, "deadlock") && !signalled)
        usleep(10000);
    if (!strcmp(where, "inside") || !strcmp(where, "deadlock"))
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    while (strcmp(where, "finish") || !signalled)
        usleep(10000);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
