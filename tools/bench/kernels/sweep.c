/* Ping-pongs of any number of bytes. A kernel's name says how it differs from the plainest. */
#include "kernel.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 16, BLANK = 0xff };

static unsigned char *sent, *received, *sent_block, *received_block;
static MPI_Comm comm;
static int source;

/* No byte is BLANK, and no two words that are near each other are alike. */
static uint64_t word_at(int owner, size_t offset) {
    return (offset + 2 * batch + owner + 1) * 0x9e3779b97f4a7c15 & 0x7f7f7f7f7f7f7f7f;
}

static void open_bytes(const struct kernel *k) {
    int unaligned = strstr(k->name, "unaligned") != NULL;
    sent_block = allocate(bytes + 2 * GUARD);
    received_block = allocate(bytes + 2 * GUARD);
    /* Neither is aligned, and no one shift aligns both. */
    sent = sent_block + unaligned * 1;
    received = received_block + unaligned * 3;
    source = strstr(k->name, "anysource") ? MPI_ANY_SOURCE : partner;
    comm = WORLD;
    if (strstr(k->name, "duplicate"))
        MPI_Comm_dup(WORLD, &comm);
}

static void refresh_bytes(const struct kernel *k) {
    (void)k;
    unsigned char *to = sent;
    for (size_t offset = 0, end = bytes; offset < end; offset += sizeof(uint64_t)) {
        uint64_t word = word_at(rank, offset);
        memcpy(to + offset, &word, sizeof word);
    }
    memset(received_block, BLANK, bytes + 2 * GUARD);
}

static int blank(const unsigned char *from, const unsigned char *to) {
    while (from < to && *from == BLANK)
        from++;
    return from == to;
}

static int bytes_intact(const struct kernel *k) {
    (void)k;
    size_t offset = 0;
    uint64_t word;
    for (; offset + sizeof word <= (size_t)bytes; offset += sizeof word) {
        memcpy(&word, received + offset, sizeof word);
        if (word != word_at(partner, offset))
            return 0;
    }
    word = word_at(partner, offset);
    return memcmp(received + offset, &word, bytes - offset) == 0 && blank(received_block, received) &&
           blank(received + bytes, received + bytes + GUARD);
}

static void close_bytes(void) {
    if (comm != WORLD)
        MPI_Comm_free(&comm);
    free(received_block);
    free(sent_block);
}

static void ping_pong(void) {
    if (rank == 0)
        MPI_Send(sent, bytes, MPI_BYTE, partner, 0, comm);
    MPI_Recv(received, bytes, MPI_BYTE, source, 0, comm, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(sent, bytes, MPI_BYTE, partner, 0, comm);
}

static const struct fixture plain_bytes = {open_bytes, refresh_bytes, bytes_intact, close_bytes, 0};

const struct kernel sweep_kernels[] = {
    {"bytes", &plain_bytes, ping_pong, 2, 0, NULL},
    {"bytes-unaligned", &plain_bytes, ping_pong, 2, 0, NULL},
    {"anysource", &plain_bytes, ping_pong, 2, 0, NULL},
    {"anysource-unaligned", &plain_bytes, ping_pong, 2, 0, NULL},
    {"duplicate", &plain_bytes, ping_pong, 2, 0, NULL},
    {"duplicate-unaligned", &plain_bytes, ping_pong, 2, 0, NULL},
    {0},
};
