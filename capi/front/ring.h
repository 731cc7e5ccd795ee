/* The lane's side of a shared-memory ring. fabric/ring explains the format, and must agree. */
#pragma once

#include "shared_gen.h"

#include <immintrin.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <string.h>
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
        if (!writer->mapped)
            return NULL;
        writer->limit = LOAD(&((struct ring_control *)writer->control)->head) + writer->mask + 1;
        if (end > writer->limit)
            return NULL;
    }
    return ring_header(writer) + 1;
}

/* Copies at least a line. From about 2 KiB memcpy may use a string instruction, which is up to ten times
 * slower when the other core has just touched the memory. */
static __attribute__((target("avx2"), unused)) void copy_vectors(char *to, const char *from, size_t size) {
    enum { STEP = sizeof(__m256i) };
    _mm256_storeu_si256((__m256i *)to, _mm256_loadu_si256((const __m256i *)from));
#pragma GCC unroll 4
    for (size_t at = STEP - (uintptr_t)to % STEP; at < size - STEP; at += STEP)
        _mm256_store_si256((__m256i *)(to + at), _mm256_loadu_si256((const __m256i *)(from + at)));
    _mm256_storeu_si256((__m256i *)(to + size - STEP),
                        _mm256_loadu_si256((const __m256i *)(from + size - STEP)));
}

static inline void ring_copy(const struct ring_end *end, char *to, const char *from, size_t size) {
    if (end->vectors && size >= RING_LINE)
        copy_vectors(to, from, size);
    else
        memcpy(to, from, size);
}

/* Copies at least RING_STREAM_FROM bytes into a frame. */
static __attribute__((noinline, unused)) void ring_fill(const struct ring_end *writer, char *to,
                                                        const char *from, size_t size) {
    size_t head = -(uintptr_t)to % RING_LINE;
    __builtin_prefetch(to + head + ((size - head + RING_LINE - 1) & -RING_LINE)); /* for ring_commit */
    if (writer->distance < RING_FAR_FROM) {
        ring_copy(writer, to, from, size);
        return;
    }
    /* A frame owns all of its last line. */
    size_t body = (size - head) & -RING_LINE, tail = size - head - body;
    __m128i last[RING_LINE / sizeof(__m128i)] = {0}, *lines = (__m128i *)(to + head);
    memcpy(last, from + head + body, tail);
#pragma GCC unroll 4
    for (size_t at = 0; at < body; at += sizeof *lines)
        _mm_stream_si128(lines++, _mm_loadu_si128((const __m128i *)(from + head + at)));
    for (size_t i = 0; tail > 0 && i < RING_LINE / sizeof *lines; i++)
        _mm_stream_si128(lines++, last[i]);
    memcpy(to, from, head);
    _mm_sfence();
}

/* Copies out of a frame, with each block on its way while the last is copied (see mem.Fetch). */
static __attribute__((noinline, unused)) void ring_drain(const struct ring_end *reader, char *to,
                                                         const char *from, size_t size) {
    enum { BLOCK = 4 << 10 };
    size_t fetched = -(uintptr_t)from % RING_LINE;
    for (size_t done = 0; done < size; done += BLOCK) {
        for (; fetched < size && fetched < done + 2 * BLOCK; fetched += RING_LINE)
            _mm_prefetch(from + fetched, _MM_HINT_T1);
        ring_copy(reader, to + done, from + done, size - done < BLOCK ? size - done : BLOCK);
    }
}

static inline void ring_commit(struct ring_end *writer, uint64_t length) {
    uint64_t *header = ring_header(writer), word = length << 32 | ring_stamp(writer);
    writer->position += ring_space(length);
    if ((uint32_t)*ring_header(writer) == ring_stamp(writer))
        *ring_header(writer) = 0;
    PUBLISH(header, word);
    if (__builtin_expect((writer->bit & ~LOAD((uint64_t *)writer->watched)) != 0, 0))
        __atomic_fetch_or((uint64_t *)writer->watched, writer->bit, __ATOMIC_SEQ_CST);
    __builtin_prefetch((const char *)ring_header(writer) + RING_LINE); /* where the next commit looks */
    ring_bell(writer);
}

/* Pushes the last frame out to the shared cache, where its reader gets it sooner. That would halve the rate
 * of a stream, so it is only for the first frame after one from the peer. */
static inline void ring_demote(struct ring_end *writer, const struct ring_end *reader, uint64_t length) {
    if (length > writer->demote || writer->heard == reader->position)
        return;
    writer->heard = reader->position;
    uintptr_t frame = writer->data + ((writer->position - ring_space(length)) & writer->mask);
    for (uint64_t at = 0; at < ring_space(length); at += RING_LINE)
        __asm__("cldemote (%0)" : : "r"(frame + at));
}

/* A reader's processor fetches on past a frame's end. This takes those lines back while the reader is busy,
 * in case the next frame is like the last. A store does that best, but holds up any that follow it. A
 * prefetch does not, but has the effect only on the processors that can demote. */
static inline void ring_reclaim(const struct ring_end *writer, uint64_t length, bool more_to_do) {
    uint64_t end =
        writer->position + (length < writer->reclaim ? ring_space(length) : writer->reclaim) + RING_LINE;
    if (end > writer->limit || (length >= RING_STREAM_FROM && writer->distance >= RING_FAR_FROM))
        return;
    bool prefetch = more_to_do && writer->demote > 0;
    for (uint64_t at = writer->position + RING_LINE; at < end; at += RING_LINE) {
        volatile uint64_t *line = (uint64_t *)(writer->data + (at & writer->mask));
        if (prefetch)
            __asm__("prefetchw (%0)" : : "r"(line));
        else
            *line = 0;
    }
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
