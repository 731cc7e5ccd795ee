/* Backtraces of a thread whose stack may be damaged. */
#define _GNU_SOURCE
#include "ending.h"

#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { OWN_FRAMES = 6 };

static void *frames[OWN_FRAMES + DIAG_FRAMES];
static sigjmp_buf recovery_point;
static pid_t unwinding;
static bool unwinder_loaded;

void load_unwinder(void) { unwinder_loaded = backtrace(frames, 1) > 0; }

/* Any other thread's fault happens again once the program's action is back. */
static void on_bad_frame(UNUSED int number) {
    if (gettid() == unwinding)
        siglongjmp(recovery_point, 1);
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

/* A fault in the unwinder must not take the place of the program's own end. */
static void unwind(void) {
    struct sigaction guard = {.sa_handler = on_bad_frame, .sa_flags = SA_ONSTACK}, segv, bus;
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    unwinding = gettid();
    sigaction(SIGSEGV, &guard, &segv);
    sigaction(SIGBUS, &guard, &bus);
    if (sigsetjmp(recovery_point, 1) == 0) {
        pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
        backtrace(frames, sizeof frames / sizeof *frames);
        pthread_sigmask(SIG_BLOCK, &faults, NULL);
    }
    sigaction(SIGSEGV, &segv, NULL);
    sigaction(SIGBUS, &bus, NULL);
}

void note_trace(void *first) {
    uint64_t *trace = page->header.trace;
    size_t start = 0;
    for (size_t i = 0; i < sizeof frames / sizeof *frames; i++)
        frames[i] = NULL;
    if (unwinder_loaded)
        unwind();
    while (first != NULL && start < OWN_FRAMES && frames[start] != first)
        start++;
    for (size_t i = 0; i < DIAG_FRAMES; i++)
        trace[i] = start < OWN_FRAMES ? (uintptr_t)frames[start + i] : 0;
    if (first != NULL)
        trace[0] = (uintptr_t)first + 1; /* as if it were a return address */
}
