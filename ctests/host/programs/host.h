/* What the programs here share: a look at their own process, and work that keeps the core busy. */
#pragma once

#include "../../standard/process.h"

#include <sys/wait.h>

static inline int is_mapped(const char *library) {
    char line[4096];
    int found = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    while (fgets(line, sizeof line, maps) != NULL)
        found |= strstr(line, library) != NULL;
    fclose(maps);
    return found;
}

/* Returns the child's wait status, which is 0 after success. */
static inline int await_child(pid_t child) {
    int status;
    CHECK(child > 0);
    CHECK_EQ(waitpid(child, &status, 0), child);
    return status;
}

/* Drops 8 MB of objects in the core, which is enough to start its collector. */
static inline void make_garbage(void) {
    char value[MPI_MAX_INFO_VAL - 1] = {0};
    memset(value, 'x', sizeof value - 1);
    for (int i = 0; i < 8000; i++) {
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "key", value);
        MPI_Info_free(&info);
    }
}

/* Passes checked messages around the ring, at sizes that take each protocol. */
static inline void exchange_messages(MPI_Comm comm) {
    enum { LARGEST = 1 << 17 };
    int *out = (int *)allocate(2 * LARGEST * sizeof *out), *in = out + LARGEST;
    for (int count = 2; count <= LARGEST; count *= 16) {
        for (int i = 0; i < count; i++)
            out[i] = rank + count + i;
        MPI_Sendrecv(out, count, MPI_INT, right, 0, in, count, MPI_INT, left, 0, comm, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            CHECK_EQ(in[i], left + count + i);
    }
    free(out);
    int sum = rank;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, size * (size - 1) / 2);
}

static inline void work_the_core(int rounds) {
    for (int round = 0; round < rounds; round++) {
        exchange_messages(MPI_COMM_WORLD);
        make_garbage();
    }
}
