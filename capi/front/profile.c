#define _GNU_SOURCE
#include "profile.h"
#include "page.h"

#include <time.h>

struct profile_table *profile;

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static struct profile_entry *entry_for(const struct frame_call *call) {
    enum { TRIES = 64 };
    uint64_t key = call->caller * PROFILE_FUNCTIONS + call->function, first = key * 0x9e3779b97f4a7c15 >> 40;
    for (uint64_t i = first; i < first + TRIES; i++) {
        struct profile_entry *entry = &profile->entries[i % PROFILE_SITES];
        uint64_t held = __atomic_load_n(&entry->key, __ATOMIC_RELAXED);
        if (held == 0 &&
            __atomic_compare_exchange_n(&entry->key, &held, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return entry;
        if (held == key)
            return entry;
    }
    profile->others[call->function].key = call->function;
    return &profile->others[call->function];
}

void run_timed(struct frame_call *call, void (*run_in_core)(struct frame_call *call)) {
    /* A call from a callback is part of the one that made the callback. */
    bool counts = call_in_core == NULL && call->function < PROFILE_FUNCTIONS;
    uint64_t start = now();
    run_in_core(call);
    if (counts) {
        struct profile_entry *entry = entry_for(call);
        __atomic_fetch_add(&entry->nanoseconds, now() - start, __ATOMIC_RELAXED);
        __atomic_fetch_add(&entry->calls, 1, __ATOMIC_RELEASE);
    }
}
