/* Signals that the program blocks wait for it. A thread of the core that took one would end the
 * process. They are blocked only after MPI_Init, when those threads have their masks already. */
#include "host.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static void await_signal(int number) {
    sigset_t set;
    describe("signal %d", number);
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_BLOCK, &set, NULL);

    struct signalfd_siginfo info;
    int descriptor = signalfd(-1, &set, SFD_NONBLOCK);
    kill(getpid(), number);
    make_garbage(); /* which wakes the core's threads */
    CHECK_EQ(read(descriptor, &info, sizeof info), sizeof info);
    CHECK_EQ(info.ssi_signo, number);
    close(descriptor);

    kill(getpid(), number);
    make_garbage();
    CHECK_EQ(sigtimedwait(&set, NULL, &(struct timespec){0, 0}), number);
}

int main(int argc, char **argv) {
    const int numbers[] = {SIGHUP,  SIGINT, SIGQUIT, SIGABRT,   SIGUSR1,  SIGUSR2, SIGPIPE,  SIGALRM, SIGTERM,
                           SIGCHLD, SIGURG, SIGXCPU, SIGVTALRM, SIGWINCH, SIGIO,   SIGRTMIN, SIGRTMAX};
    start_test(&argc, &argv);
    work_the_core(1);
    for (int i = 0; i < LENGTH(numbers); i++)
        await_signal(numbers[i]);
    return finish_test();
}
