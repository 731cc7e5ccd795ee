/* The diagnosis page (core/diag), on which each thread keeps its current or last call. That takes a few
 * plain stores, to cache lines that no other thread writes. */
#pragma once

#include "entry.h"

#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* Evaluates to result, which makes the call. The bits of mask say which of the frame's arguments to keep. */
#define NOTED(call, function, binding, mask, result)                                                         \
    ({                                                                                                       \
        note_call((call)->args, mask, function, binding, (uintptr_t)__builtin_return_address(0));            \
        int noted_result = (result);                                                                         \
        note_return();                                                                                       \
        noted_result;                                                                                        \
    })

/* Null until the first call, if the kernel refuses it, and in a forked child. */
INTERNAL extern struct diag_page *page;

INTERNAL extern PER_THREAD struct diag_slot *own_slot;

/* The innermost of this thread's calls that are in the core, from where a callback may make another. */
INTERNAL extern PER_THREAD struct frame_call *call_in_core;

INTERNAL __attribute__((cold)) void claim_slot(void);
INTERNAL __attribute__((cold)) void note_outer_call(void);

/* A turn has two halves, so that a call need not wait for the store that noted the last one's return. */
typedef uint32_t __attribute__((may_alias)) turn_half;
enum { PHASE, CALLS };
enum { INSIDE = 1, RETURNED };

static inline __attribute__((always_inline)) void note_call(int64_t *args, unsigned mask, int function,
                                                            int binding, uintptr_t caller) {
    /* Or each would be loaded again after the store before it, which might have changed the frame. */
    int64_t kept[DIAG_MAX_ARGS];
#pragma GCC unroll 16
    for (int i = 0; i < DIAG_MAX_ARGS; i++)
        if (mask >> i & 1)
            kept[i] = args[i];
    if (own_slot == NULL)
        claim_slot();
    struct diag_slot *slot = own_slot;
#pragma GCC unroll 16
    for (int i = 0; i < DIAG_MAX_ARGS; i++)
        if (mask >> i & 1)
            __atomic_store_n(&slot->args[i], kept[i], __ATOMIC_RELAXED); /* a vector copy would stall */
    slot->caller = caller;
    slot->function = (uint16_t)function;
    slot->binding = (uint16_t)binding;
    uint64_t calls = ((turn_half *)&slot->turn)[CALLS];
    __atomic_store_n(&slot->turn, (calls + 1) << 32 | INSIDE, __ATOMIC_RELEASE);
}

static inline __attribute__((always_inline)) void note_return(void) {
    if (call_in_core != NULL)
        note_outer_call();
    else
        __atomic_store_n((turn_half *)&own_slot->turn + PHASE, RETURNED, __ATOMIC_RELEASE);
}

/* Makes the page, and gives it to Dunlin's mpiexec. This and the next are safe in a signal handler. */
INTERNAL void open_page(void);

/* Brings the map of the program's code and its stack limit up to date. */
INTERNAL void note_surroundings(void);

/* Does so if the program has loaded more code. It looks only for a caller that it has not seen lately. */
INTERNAL void note_new_code(uintptr_t caller);

INTERNAL extern int page_file;

/* The rank that a launcher has put in the environment, or -1. */
INTERNAL int rank_from_launcher(void);
