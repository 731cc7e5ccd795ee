/* Checks that a launcher's library leaves the program alone, and prints the paths of those loaded. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static void require(int holds, const char *claim) {
    if (!holds) {
        fprintf(stderr, "not so: %s\n", claim);
        exit(1);
    }
}

static void tick(int signal) { (void)signal; }

static int print_library(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    if (strstr(object->dlpi_name, "/libpmi"))
        puts(object->dlpi_name);
    return 0;
}

static void check_threads(void) {
    const unsigned long long wanted = 1ull << (SIGUSR1 - 1) | 1ull << (SIGTERM - 1) | 1ull << (SIGALRM - 1);
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *thread; (thread = readdir(threads));) {
        char line[512];
        unsigned long long blocked = 0;
        snprintf(line, sizeof line, "/proc/self/task/%s/status", thread->d_name);
        FILE *status = fopen(line, "r");
        if (status == NULL || thread->d_name[0] == '.')
            continue;
        while (fgets(line, sizeof line, status))
            sscanf(line, "SigBlk: %llx", &blocked);
        fclose(status);
        if (atoi(thread->d_name) == getpid())
            require((blocked & wanted) == 0, "the program's mask is kept");
        else
            require((blocked & wanted) == wanted, "other threads block the program's signals");
    }
    closedir(threads);
}

int main(int argc, char **argv) {
    static struct sigaction before[32], after;
    struct itimerval often = {{0, 1000}, {0, 1000}}, never = {0};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    for (int signal = 1; signal < 32; signal++)
        sigaction(signal, NULL, &before[signal]);
    close(STDIN_FILENO);

    setitimer(ITIMER_REAL, &often, NULL);
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    setitimer(ITIMER_REAL, &never, NULL);

    require(fcntl(STDIN_FILENO, F_GETFD) < 0, "stdin stays closed");
    for (int signal = 1; signal < 32; signal++) {
        sigaction(signal, NULL, &after);
        require(after.sa_handler == before[signal].sa_handler, "signal actions are kept");
    }
    check_threads();
    dl_iterate_phdr(print_library, NULL);
    MPI_Finalize();
    pthread_exit(NULL); /* the process ends only if the library has left no thread behind */
}
