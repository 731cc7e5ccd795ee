/* How C enters Go. A resident is a goroutine that a thread enters directly, on the thread's own stack
 * (tools/overlay/_runtime/resident.go). Each thread keeps one ready, and takes another for a call that it
 * makes while the first is in a callback. */
#pragma once

#include "entry.h"

struct resident;

/* Runs a frame with a Go function of struct frame_core. */
typedef void runner(struct resident *resident, struct frame_call *call, uintptr_t function);

struct resident {
    uint32_t state;
    struct frame_call *call; /* where the next call's arguments go */
    runner *run;
    struct frame_call *slot; /* on the diagnosis page, or else own_frame */
    struct resident *next_idle, *next_in_all;
    struct frame_call own_frame;
};
_Static_assert(sizeof(struct resident) <= FRAME_RESIDENT_FRONT_BYTES, "the runtime keeps the rest");

INTERNAL extern struct frame_core core;

/* While the thread has none ready, this is a stand-in that is always outside. */
INTERNAL extern PER_THREAD struct resident *current_resident;

/* How many of this thread's calls are in a callback or asleep. */
INTERNAL extern PER_THREAD int calls_outside;

/* The runner that enters Go, and the function by which Go runs a callback (frame.Link). They are in assembly.
 */
INTERNAL runner cross_to_core;
INTERNAL void leave_core(void);

INTERNAL __attribute__((cold)) struct resident *find_resident(void);

static inline void set_state(struct resident *resident, uint32_t state) {
    __atomic_store_n(&resident->state, state, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST); /* the runtime's membarrier does the rest */
}

/* Returns a resident that is inside. From here on, a signal handler's call leaves its frame alone. */
static inline struct resident *begin_call(void) {
    struct resident *resident = current_resident;
    if (__builtin_expect(__atomic_load_n(&resident->state, __ATOMIC_RELAXED) & FRAME_RESIDENT_INSIDE, 0))
        resident = find_resident();
    set_state(resident, FRAME_RESIDENT_INSIDE);
    return resident;
}

/* Returns a resident of the pool's with nothing prepared, for a thread that makes one call and puts it back.
 */
INTERNAL struct resident *borrow_resident(void);
INTERNAL void return_resident(struct resident *resident);

/* Makes all calls from now on go through a runner. */
INTERNAL void reroute_calls(runner *run);

/* Keeps this thread's frames off the page, which a forked child would share with its parent. */
INTERNAL void use_own_frames(bool own);

/* Guards the pool. It is recursive, and signals must be blocked while it is held. */
INTERNAL void lock_residents(void);
INTERNAL void unlock_residents(void);
INTERNAL void reset_residents_lock(void);
