/* with_pid PID... -- COMMAND: runs the command as the process id at this rank's place in the list. */
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int command = 1, status;
    while (command < argc && strcmp(argv[command++], "--") != 0)
        continue;
    pid_t wanted = atoi(argv[1 + atoi(getenv("PMI_RANK"))]);
    struct clone_args args = {.exit_signal = SIGCHLD, .set_tid = (unsigned long)&wanted, .set_tid_size = 1};
    long child = syscall(SYS_clone3, &args, sizeof args);
    if (child == 0)
        execv(argv[command], argv + command);
    if (child <= 0 || waitpid(wanted, &status, 0) < 0) {
        perror("with_pid");
        return 1;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
