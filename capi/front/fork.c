/* Lets a forked child make local calls. fork copies only its caller, so the core is stopped at a point
 * where no other thread is in the middle of anything, and the child runs it on one thread at a time. */
#define _GNU_SOURCE
#include "fork.h"
#include "page.h"
#include "resident.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

bool forked, child_has_core;

static __thread bool stopped_core;
static __thread sigset_t program_signals;

static bool tell_core(int stage) {
    int saved_errno = errno;
    struct resident *resident = begin_call();
    struct frame_call call = {.function = FRAME_FORK, .args = {stage}, .thread = resident->call->thread};
    cross_to_core(resident, &call, core.run);
    set_state(resident, FRAME_RESIDENT_IDLE);
    errno = saved_errno;
    return call.result == MPI_SUCCESS;
}

static void resume_program(void) {
    use_own_frames(false);
    pthread_sigmask(SIG_SETMASK, &program_signals, NULL);
}

static void before_fork(void) {
    if (forked) {
        lock_residents();
        return;
    }
    /* A callback or a signal handler may fork on top of a call, which then cannot come to a stop. */
    if (!core_is_loaded || calls_outside > 0 || current_resident->state == FRAME_RESIDENT_INSIDE ||
        (page != NULL && page->header.ending != 0))
        return;
    block_signals(&program_signals);
    set_state(begin_call(), FRAME_RESIDENT_IDLE); /* waits for the core to start, which needs the lock */
    lock_residents();
    use_own_frames(true);
    if (!(stopped_core = tell_core(FRAME_BEFORE_FORK))) {
        unlock_residents();
        resume_program();
    }
}

static void after_fork(int stage) {
    if (stopped_core) {
        stopped_core = false;
        tell_core(stage);
        resume_program();
    }
}

static void in_parent(void) {
    if (forked || stopped_core)
        unlock_residents();
    after_fork(FRAME_IN_PARENT);
}

void run_in_child(struct resident *resident, struct frame_call *call, uintptr_t function) {
    if (!child_has_core) {
        fputs("dunlin: MPI cannot be called in a process that was forked while MPI was busy\n", stderr);
        call->result = MPI_ERR_OTHER;
        return;
    }
    sigset_t previous;
    block_signals(&previous); /* a handler's call would need a second thread in the core */
    lock_residents();
    cross_to_core(resident, call, function);
    unlock_residents();
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void in_child(void) {
    if (!(forked = core_is_loaded))
        return;
    child_has_core |= stopped_core;
    page = NULL; /* it is the parent's */
    reset_residents_lock();
    reroute_calls(run_in_child);
    use_own_frames(true);
    after_fork(FRAME_IN_CHILD);
}

/* Early, so that the handlers of the libraries that call MPI run while the core does. */
__attribute__((constructor)) static void watch_for_fork(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}
