/* The way into the core, which keeps the Go runtime and the program from disturbing each other. */
#define _GNU_SOURCE
#include "entry.h"
#include "abi.h"
#include "ending.h"
#include "fork.h"
#include "object.h"
#include "profile.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xmmintrin.h>

bool has_initialized, has_finalized;
_Atomic bool core_is_loaded;

static struct core core;
static atomic_uint threads;
static pthread_key_t thread_key;
static __thread bool thread_known;

static void started(void) {
    static bool has_started;
    if (page != NULL)
        page->header.phase = DIAG_RUNNING;
    if (has_started)
        return;
    has_started = true;
    watch_for_ending();
    /* A launcher's pipe would hold output back, and lose it if the rank is killed. A buffer size
     * of 1 means that the program has asked for none. */
    if ((getenv("PMI_RANK") != NULL || getenv("DUNLIN_JOINED") != NULL) && __fbufsize(stdout) != 1) {
        fflush(stdout);
        setvbuf(stdout, NULL, _IOLBF, 0);
    }
}

static void start_profile(struct profile_table *table) { profile = table; }

static void finished(void) {
    if (page != NULL)
        page->header.phase = DIAG_FINALIZED;
    fflush(stdout); /* another rank may yet fail, and get this one killed */
}

static bool exit_is_hooked;

static void leave_job(void) {
    struct frame_call call = {0};
    exit_is_hooked = false;
    if (!forked) {
        fflush(stdout);
        enter_core(&call, FRAME_EXIT, FRAME_C);
    }
}

/* Not a destructor: those of the fabrics' and the launcher's libraries would run first. */
static void reached(int milestone) {
    has_initialized |= milestone == FRAME_INITIALIZED;
    has_finalized |= milestone == FRAME_FINALIZED;
    if (milestone == FRAME_IDLE && !exit_is_hooked)
        exit_is_hooked = atexit(leave_job) == 0;
}

/* The first object is the executable. Its strings have the names that it imports, in any language. */
static int imports_session_init(struct dl_phdr_info *object, UNUSED size_t size, UNUSED void *data) {
    const char *strings = dynamic_address(object, DT_STRTAB);
    for (size_t at = 0, end = dynamic_value(object, DT_STRSZ); at < end; at += strlen(strings + at) + 1)
        if (strcasestr(strings + at, "MPI_Session_init") != NULL)
            return 1;
    return -1;
}

static int opens_sessions(void) { return dl_iterate_phdr(imports_session_init, NULL) == 1; }

static void thread_ended(void *unused) {
    (void)unused;
    threads--;
    if (gettid() == getpid() && !forked)
        core.outlive_main();
}

static void load(void) {
    static struct frame_link link;
    link = (struct frame_link){.abi = (uintptr_t)ABI_NAME,
                               .started = (uintptr_t)started,
                               .finished = (uintptr_t)finished,
                               .reached = (uintptr_t)reached,
                               .sessions = (uintptr_t)opens_sessions,
                               .flush = (uintptr_t)flush_output,
                               .inspect = (uintptr_t)check_rivals,
                               .profile = (uintptr_t)start_profile,
                               .page = (uintptr_t)page};
#ifndef ABI_IS_STANDARD
    link.wide = wide_types;
#endif
#ifdef ABI_HAS_OBJECTS
    link.objects = (uintptr_t)predefined_objects;
    link.object_count = predefined_object_count;
#endif
    check_rivals();
    watch_for_ending();
    pthread_key_create(&thread_key, thread_ended);
    core_is_loaded = true;
    load_core(&core, &link);
}

/* The runtime's threads inherit this mask and floating-point mode, so they never take the program's
 * signals or traps. The runtime also unblocks some signals on a thread's first call, which restoring the
 * mask undoes. */
void introduce_thread(void) {
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    if (thread_known)
        return;
    sigset_t all, previous;
    unsigned mxcsr = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_once(&loaded, load);
    pthread_setspecific(thread_key, &thread_known);
    core.threads(++threads);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    _mm_setcsr(mxcsr);
    thread_known = true;
}

void run_in_core(struct frame_call *call) {
    struct frame_call *outer = call_in_core;
    call_in_core = call;
    core.call(call);
    call_in_core = outer;
}

int enter_core(struct frame_call *call, int function, int binding) {
    call->function = (uint16_t)function;
    call->binding = (uint16_t)binding;
    call->result = MPI_SUCCESS;
    call->handler = 0;

    if (own_slot == NULL)
        claim_slot();
    call->thread = (uintptr_t)own_slot;
    if (forked) {
        run_in_child(call);
    } else {
        if (!thread_known)
            introduce_thread();
        note_new_code(call->caller);
        if (profile == NULL)
            run_in_core(call);
        else
            run_timed(call, run_in_core);
    }

    if (call->handler != 0) {
        note_return();             /* the handler may not come back */
        int64_t code = call->code; /* as wide as an INTEGER under -fdefault-integer-8 */
        ((void (*)(void *, void *, ...))call->handler)(&call->object, &code);
        if (call->result != MPI_SUCCESS)
            return (int)code; /* which the handler may have changed */
    }
    return call->result;
}
