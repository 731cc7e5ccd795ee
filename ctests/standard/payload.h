/* Seeded message contents, so that a receiver can tell what it should have got. */
#ifndef PAYLOAD_H
#define PAYLOAD_H

#include "check.h"
#include <stdint.h>

/* Sizes that any MPI sends by its eager and by its rendezvous protocol. */
enum { SMALL = 24, LARGE = 1 << 20 };

enum { GUARD_BYTES = 16, GUARD = 0xA5 };

/* SplitMix64: the same sequence on every rank and with every C library. */
static inline uint32_t next_random(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return (uint32_t)(z >> 32);
}

/* No short period, so that a misplaced chunk shows. */
static inline unsigned char payload_byte(int seed, int index) {
    return (unsigned char)(((uint32_t)index + (uint32_t)seed * 7919u) * 2654435761u >> 24);
}

static inline void fill_payload(unsigned char *buffer, int bytes, int seed) {
    for (int i = 0; i < bytes; i++)
        buffer[i] = payload_byte(seed, i);
}

/* A receive buffer, with guard bytes after its end. */
static inline unsigned char *new_inbox(int bytes) {
    return memset(allocate((size_t)bytes + GUARD_BYTES), GUARD, (size_t)bytes + GUARD_BYTES);
}

static inline unsigned char *new_payload(int bytes, int seed) {
    unsigned char *buffer = new_inbox(bytes);
    fill_payload(buffer, bytes, seed);
    return buffer;
}

/* Returns the offset of the first wrong byte or damaged guard byte, or -1. */
static inline int first_wrong_byte(const unsigned char *buffer, int bytes, int seed) {
    for (int i = 0; i < bytes; i++)
        if (buffer[i] != payload_byte(seed, i))
            return i;
    for (int i = bytes; i < bytes + GUARD_BYTES; i++)
        if (buffer[i] != GUARD)
            return i;
    return -1;
}

#define CHECK_PAYLOAD(buffer, bytes, seed) CHECK_EQ(first_wrong_byte(buffer, bytes, seed), -1)

#endif
