/* state show ARG...      prints all that a program inherits
 * state prepare COMMAND  gives the command an unusual inheritance */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static void prepare(void) {
    const int ignored[] = {SIGPIPE, SIGHUP, SIGCHLD, SIGQUIT, SIGUSR2, SIGTSTP, SIGRTMIN + 3};
    const int blocked[] = {SIGINT, SIGTERM, SIGUSR1, SIGPROF, SIGURG, SIGSEGV, SIGRTMIN + 1};
    sigset_t mask;
    sigemptyset(&mask);
    for (int i = 0; i < 7; i++) {
        signal(ignored[i], SIG_IGN);
        sigaddset(&mask, blocked[i]);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = 100;
    setrlimit(RLIMIT_NOFILE, &files);
    dup2(STDERR_FILENO, 3);
    dup2(STDERR_FILENO, 42);
    close(STDIN_FILENO);
}

static void show(char **argv) {
    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    for (int sig = 1; sig <= SIGRTMAX; sig++) {
        struct sigaction action;
        if (sigaction(sig, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            printf("ignores %d\n", sig);
        if (sigismember(&mask, sig) == 1)
            printf("blocks %d\n", sig);
    }
    int parent_death;
    prctl(PR_GET_PDEATHSIG, &parent_death);
    printf("parent %d, at whose death %d\n", getppid(), parent_death);
    for (int fd = 0; fd < 100; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d\n", fd);
    struct rlimit limit;
    for (int resource = 0; getrlimit(resource, &limit) == 0; resource++)
        printf("limit %d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    while (*argv)
        printf("argument [%s]\n", *argv++);
    for (char **entry = environ; *entry; entry++)
        printf("variable %s\n", *entry);
}

int main(int argc, char **argv) {
    if (argc > 2 && strcmp(argv[1], "prepare") == 0) {
        prepare();
        return execvp(argv[2], argv + 2);
    }
    show(argv);
    return 0;
}
