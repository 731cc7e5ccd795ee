/* Ranks signal each other, and the test's script, through files in the working directory, which
 * involves no MPI. */
#pragma once

#include "../../standard/payload.h"

#include <fcntl.h>
#include <unistd.h>

static inline void raise_flag(const char *name) {
    int file = creat(name, 0600);
    CHECK(file >= 0);
    close(file);
}

static inline int flag_is_up(const char *name) { return access(name, F_OK) == 0; }

static inline void await_flag(const char *name) {
    while (!flag_is_up(name))
        usleep(2000);
}

static inline void send_payload(int bytes, int to, int tag) {
    unsigned char *out = new_payload(bytes, tag);
    MPI_Send(out, bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD);
    free(out);
}

static inline void receive_payload(int bytes, int from, int tag) {
    unsigned char *in = new_inbox(bytes);
    MPI_Recv(in, bytes, MPI_BYTE, from, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_PAYLOAD(in, bytes, tag);
    free(in);
}
