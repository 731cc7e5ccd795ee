/* Every signal's action, the mask and the alternate stack stay as the program left them. */
#include "host.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

struct state {
    struct sigaction actions[NSIG];
    sigset_t mask;
};

static volatile sig_atomic_t handled[NSIG];

static void count(int number) { handled[number]++; }

static void record(struct state *state) {
    memset(state, 0, sizeof *state);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &state->actions[number]);
    pthread_sigmask(SIG_SETMASK, NULL, &state->mask);
}

/* A rank notes these before their default action, unless it is told not to. */
static int is_watched_fault(int number) {
    return getenv("DUNLIN_FAULT_HANDLER") == NULL &&
           (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
            number == SIGABRT);
}

static void check_unchanged(const struct state *before, const char *when) {
    struct state now;
    record(&now);
    for (int number = 1; number < NSIG; number++) {
        if (number > SIGSYS && number < SIGRTMIN)
            continue; /* the C library's own */
        describe("signal %d %s", number, when);
        CHECK_EQ(sigismember(&now.mask, number), sigismember(&before->mask, number));
        if (before->actions[number].sa_handler == SIG_DFL && is_watched_fault(number))
            continue;
        CHECK(now.actions[number].sa_handler == before->actions[number].sa_handler);
        CHECK_EQ(now.actions[number].sa_flags, before->actions[number].sa_flags);
    }
}

static void *make_first_call(void *mask) {
    static char room[1 << 16];
    stack_t own = {.ss_sp = room, .ss_size = sizeof room}, after;
    struct state before;
    sigaltstack(&own, NULL);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    record(&before);
    make_garbage();
    check_unchanged(&before, "in a new thread");
    sigaltstack(NULL, &after);
    CHECK(after.ss_sp == room);
    return NULL;
}

static void check_in_thread(int (*fill)(sigset_t *)) {
    sigset_t mask;
    pthread_t thread;
    fill(&mask);
    CHECK_EQ(pthread_create(&thread, NULL, make_first_call, &mask), 0);
    pthread_join(thread, NULL);
}

static void write_to_closed_pipe(void) {
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    close(ends[0]);
    CHECK(write(ends[1], "x", 1) == -1 && errno == EPIPE);
}

/* The Go runtime has its own uses for these two. */
static void check_delivery(void) {
    for (int number = 1; number < NSIG; number++)
        CHECK_EQ(handled[number], 0);
    kill(getpid(), SIGURG);
    write_to_closed_pipe();
    CHECK_EQ(handled[SIGURG], 1);
    CHECK_EQ(handled[SIGPIPE], 1);
}

int main(int argc, char **argv) {
    struct state before;
    int provided;
    CHECK_EQ(argc, 2);
    void (*action)(int) = !strcmp(argv[1], "handled")   ? count
                          : !strcmp(argv[1], "ignored") ? SIG_IGN
                                                        : SIG_DFL;
    for (int number = 1; number < NSIG; number++)
        signal(number, action);
    record(&before);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    check_unchanged(&before, "after MPI_Init");
    find_place();
    work_the_core(3);
    check_in_thread(sigemptyset);
    check_in_thread(sigfillset);
    if (action == count)
        check_delivery();
    if (!strcmp(argv[1], "broken-pipe"))
        write_to_closed_pipe();
    finish_test();
    check_unchanged(&before, "after MPI_Finalize");
    return 0;
}
