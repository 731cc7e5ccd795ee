#define _GNU_SOURCE
#include "profile.h"
#include "resident.h"

#include <time.h>

static struct profile_table *profile;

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

static void run_timed(struct resident *resident, struct frame_call *call, uintptr_t function) {
    /* A call from a callback is part of the one that made the callback. */
    bool counts = calls_outside == 0 && call->function < PROFILE_FUNCTIONS;
    uint64_t start = now();
    cross_to_core(resident, call, function);
    if (counts) {
        struct profile_entry *entry = entry_for(call);
        __atomic_fetch_add(&entry->nanoseconds, now() - start, __ATOMIC_RELAXED);
        __atomic_fetch_add(&entry->calls, 1, __ATOMIC_RELEASE);
    }
}

void start_profile(struct profile_table *table) {
    profile = table;
    reroute_calls(run_timed);
}
