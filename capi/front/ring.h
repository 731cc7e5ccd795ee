/* The lane's side of a shared-memory ring. fabric/ring explains the format, and must agree. */
#pragma once

#include "shared_gen.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define PUBLISH(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)

static inline bool replace(uint32_t *word, uint32_t old, uint32_t new) {
    return __atomic_compare_exchange_n(word, &old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

static inline void ring_bell(const struct ring_end *end) {
    uint32_t *bell = (uint32_t *)end->peer_bell;
    uint32_t ticket = LOAD(bell);
    if (__builtin_expect(ticket & 1, 0) && replace(bell, ticket, ticket + 1))
        syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX);
}

static inline uint64_t ring_space(uint64_t length) {
    return (length + RING_HEADER + RING_LINE - 1) & ~(uint64_t)(RING_LINE - 1);
}

static inline uint32_t ring_stamp(const struct ring_end *end) { return (uint32_t)end->position | 1; }

static inline uint64_t *ring_header(const struct ring_end *end) {
    return (uint64_t *)(end->data + (end->position & end->mask));
}

/* Returns room for a frame, or null. */
static inline void *ring_reserve(struct ring_end *writer, uint64_t length) {
    uint64_t end = writer->position + ring_space(length) + RING_LINE;
    if (end > writer->limit) {
        writer->limit = LOAD(&((struct ring_control *)writer->control)->head) + writer->mask + 1;
        if (end > writer->limit)
            return NULL;
    }
    return ring_header(writer) + 1;
}

static inline void ring_commit(struct ring_end *writer, uint64_t length) {
    uint64_t *header = ring_header(writer), word = length << 32 | ring_stamp(writer);
    writer->position += ring_space(length);
    if ((uint32_t)*ring_header(writer) == ring_stamp(writer))
        *ring_header(writer) = 0;
    PUBLISH(header, word);
    if (__builtin_expect((writer->bit & ~LOAD((uint64_t *)writer->watched)) != 0, 0))
        __atomic_fetch_or((uint64_t *)writer->watched, writer->bit, __ATOMIC_SEQ_CST);
    ring_bell(writer);
}

/* Returns the length of the next frame, or 0. The frame is at ring_header + 1. */
static inline uint64_t ring_peek(const struct ring_end *reader) {
    uint64_t word = LOAD(ring_header(reader));
    return (uint32_t)word == ring_stamp(reader) ? word >> 32 : 0;
}

static inline void ring_consume(struct ring_end *reader, uint64_t length) {
    struct ring_control *control = (struct ring_control *)reader->control;
    reader->position += ring_space(length);
    PUBLISH(&control->head, reader->position);
    if (__builtin_expect(LOAD(&control->starved), 0)) {
        __atomic_store_n(&control->starved, 0, __ATOMIC_SEQ_CST);
        ring_bell(reader);
    }
}
