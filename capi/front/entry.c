/* What the front end does for the core: it starts it, records the stages of MPI's life cycle, and calls
 * the error handlers that it chooses. */
#define _GNU_SOURCE
#include "entry.h"
#include "abi.h"
#include "call.h"
#include "ending.h"
#include "fork.h"
#include "object.h"
#include "profile.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool has_initialized, has_finalized;
_Atomic bool core_is_loaded;

void block_signals(sigset_t *previous) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, previous);
}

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

static void finished(void) {
    if (page != NULL)
        page->header.phase = DIAG_FINALIZED;
    fflush(stdout); /* another rank may yet fail, and get this one killed */
}

static bool exit_is_hooked;

static void leave_job(void) {
    exit_is_hooked = false;
    if (!forked) {
        fflush(stdout);
        struct resident *resident = begin_call();
        run_call(resident, resident->call, FRAME_EXIT, FRAME_C, 0);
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

const struct frame_link *start_core(struct frame_core *core) {
    static struct frame_link link;
    link = (struct frame_link){.abi = (uintptr_t)ABI_NAME,
                               .leave = (uintptr_t)leave_core,
                               .started = (uintptr_t)started,
                               .finished = (uintptr_t)finished,
                               .reached = (uintptr_t)reached,
                               .sessions = (uintptr_t)opens_sessions,
                               .flush = (uintptr_t)flush_output,
                               .inspect = (uintptr_t)check_foreign_mpi,
                               .profile = (uintptr_t)start_profile,
                               .page = (uintptr_t)page};
#ifndef ABI_IS_STANDARD
    link.wide = wide_types;
#endif
#ifdef ABI_HAS_OBJECTS
    link.objects = (uintptr_t)predefined_objects;
    link.object_count = predefined_object_count;
#endif
    check_foreign_mpi();
    watch_for_ending();
    core_is_loaded = true;
    load_core(core);
    return &link;
}

int end_with_error(struct resident *resident, struct frame_call *call) {
    void (*handler)(void *, void *, ...) = (void (*)(void *, void *, ...))call->handler;
    int result = call->result;
    int64_t object = call->object, code = call->code; /* as wide as an INTEGER under -fdefault-integer-8 */
    call->result = MPI_SUCCESS, call->handler = 0;
    set_state(resident, FRAME_RESIDENT_IDLE); /* the handler may not come back */
    if (handler == NULL)
        return result;
    handler(&object, &code);
    return result == MPI_SUCCESS ? result : (int)code; /* which the handler may have changed */
}
