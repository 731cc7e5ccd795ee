/* A signal handler that has interrupted MPI may call it, usually for MPI_Abort. It cannot enter Go on top of
 * the Go code that it has interrupted, so another thread makes the call. */
#define _GNU_SOURCE
#include "interrupt.h"
#include "fork.h"
#include "page.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static PER_THREAD struct resident *proxies;

static void *run_interruption(void *call) {
    struct frame_call request = {.function = FRAME_INTERRUPTION, .args = {(intptr_t)call}};
    struct resident *resident = borrow_resident();
    set_state(resident, FRAME_RESIDENT_INSIDE);
    cross_to_core(resident, &request, core.manage);
    set_state(resident, FRAME_RESIDENT_IDLE);
    return_resident(resident);
    return NULL;
}

/* The other thread can still wait for the interrupted one, if a collection has just begun. */
static void run_elsewhere(UNUSED struct resident *proxy, struct frame_call *call, uintptr_t function) {
    static const char gave_up[] = "dunlin: a signal handler called MPI at a moment when it cannot run\n";
    pthread_t thread;
    sigset_t previous;
    if (forked) { /* there Go runs with signals blocked, so the call that was interrupted is outside it */
        run_in_child(current_resident, call, function);
        return;
    }
    block_signals(&previous);
    ((void (*)(pthread_t *, void *(*)(void *), void *))core.start_thread)(&thread, run_interruption, call);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    /* A second at a time, so that a suspension counts as only one. */
    for (int seconds = 0; seconds < 10; seconds++) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
            return;
    }
    (void)!write(STDERR_FILENO, gave_up, sizeof gave_up - 1);
    _exit(1);
}

struct resident *find_proxy(void) {
    struct resident *proxy = proxies;
    while (proxy != NULL && proxy->state != FRAME_RESIDENT_IDLE)
        proxy = proxy->next_idle;
    if (proxy == NULL) {
        proxy = mmap(NULL, sizeof *proxy, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (proxy == MAP_FAILED)
            die("out of memory");
        *proxy = (struct resident){.run = run_elsewhere, .slot = claim_slot(), .next_idle = proxies};
        proxies = proxy;
    }
    proxy->call = page != NULL && proxy->slot != NULL ? proxy->slot : &proxy->own_frame;
    proxy->call->superseded = 1;
    return proxy;
}

void free_proxies(void) {
    while (proxies != NULL) {
        struct resident *proxy = proxies;
        proxies = proxy->next_idle;
        munmap(proxy, sizeof *proxy);
    }
}
