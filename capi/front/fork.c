/* Lets a forked child make local calls. fork copies only its caller, so the core is stopped at a point
 * where no other thread is in the middle of anything, and the child runs it on one thread at a time. */
#define _GNU_SOURCE
#include "fork.h"
#include "page.h"
#include "profile.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

bool forked;

static bool child_has_core;
static pthread_mutex_t child_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; /* a callback may call MPI */
static __thread bool stopped_core;
static __thread sigset_t program_signals;

static bool tell_core(int stage) {
    struct frame_call call = {.function = FRAME_FORK, .args = {stage}};
    int saved_errno = errno;
    run_in_core(&call);
    errno = saved_errno;
    return call.result == MPI_SUCCESS;
}

static void block_signals(sigset_t *previous) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, previous);
}

static void before_fork(void) {
    if (forked) {
        pthread_mutex_lock(&child_lock);
        return;
    }
    /* A callback or a signal handler may fork on top of a call, which then cannot come to a stop. */
    if (!core_is_loaded || call_in_core != NULL || (page != NULL && page->header.ending != 0))
        return;
    block_signals(&program_signals);
    introduce_thread();
    stopped_core = tell_core(FRAME_BEFORE_FORK);
    if (!stopped_core)
        pthread_sigmask(SIG_SETMASK, &program_signals, NULL);
}

static void after_fork(int stage) {
    if (stopped_core) {
        stopped_core = false;
        tell_core(stage);
        pthread_sigmask(SIG_SETMASK, &program_signals, NULL);
    }
}

static void in_parent(void) {
    if (forked)
        pthread_mutex_unlock(&child_lock);
    after_fork(FRAME_IN_PARENT);
}

static void in_child(void) {
    forked = core_is_loaded;
    child_has_core |= stopped_core;
    child_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    profile = NULL;
    after_fork(FRAME_IN_CHILD);
}

/* Early, so that the handlers of the libraries that call MPI run while the core does. */
__attribute__((constructor)) static void watch_for_fork(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

void run_in_child(struct frame_call *call) {
    if (!child_has_core) {
        fputs("dunlin: MPI cannot be called in a process that was forked while MPI was busy\n", stderr);
        call->result = MPI_ERR_OTHER;
        return;
    }
    sigset_t previous;
    block_signals(&previous); /* a handler's call would need a second thread in the core */
    pthread_mutex_lock(&child_lock);
    run_in_core(call);
    pthread_mutex_unlock(&child_lock);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}
