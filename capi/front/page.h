/* The diagnosis page (core/diag), on which each thread keeps its current or last call. That takes a few
 * plain stores, to cache lines that no other thread writes. */
#pragma once

#include "entry.h"

/* Null until the first call, if the kernel refuses it, and in a forked child. */
INTERNAL extern struct diag_page *page;

_Static_assert(sizeof(struct frame_call) == sizeof(struct diag_slot) &&
                   offsetof(struct frame_call, holder) == offsetof(struct diag_slot, thread) &&
                   offsetof(struct frame_call, superseded) == offsetof(struct diag_slot, superseded),
               "a frame is a slot");

/* Returns a slot for this thread, or null if the page has none. */
INTERNAL struct frame_call *claim_slot(void);

/* Gives up this thread's slots. Each keeps its last call until another thread needs it. */
INTERNAL void release_slots(void);

/* The pages of code that calls have lately come from. */
enum { CODE_PAGES = 1024 };
INTERNAL extern uint32_t seen_code[CODE_PAGES];

/* Brings the page up to date, if the program has loaded more code. */
INTERNAL __attribute__((cold)) void note_new_code(uintptr_t caller);

/* A slot's turn is two counters: the phase of its call, and how many calls it has had. They are apart so that
 * a call need not wait for the store that noted the last one's return. */
typedef uint32_t __attribute__((may_alias)) turn_half;
enum { PHASE, CALLS };
enum { INSIDE = 1, RETURNED };

static inline __attribute__((always_inline)) void note_call(struct frame_call *call, int function,
                                                            int binding, uintptr_t caller) {
    call->caller = caller;
    call->function = (uint16_t)function;
    call->binding = (uint16_t)binding;
    uint64_t calls = ((turn_half *)&call->turn)[CALLS];
    __atomic_store_n(&call->turn, (calls + 1) << 32 | INSIDE, __ATOMIC_RELEASE);
    uint32_t code_page = (uint32_t)(caller >> 12);
    if (__builtin_expect(__atomic_load_n(&seen_code[code_page % CODE_PAGES], __ATOMIC_RELAXED) != code_page,
                         0))
        note_new_code(caller);
}

static inline __attribute__((always_inline)) void note_return(struct frame_call *call) {
    __atomic_store_n((turn_half *)&call->turn + PHASE, RETURNED, __ATOMIC_RELEASE);
}

/* Makes the page, and gives it to Dunlin's mpiexec. This and the next are safe in a signal handler. */
INTERNAL void open_page(void);

/* Brings the map of the program's code and its stack limit up to date. */
INTERNAL void update_maps_and_limits(void);

INTERNAL extern int page_file;

/* The rank that a launcher has put in the environment, or -1. */
INTERNAL int rank_from_launcher(void);
