#pragma once

#include "../../limits/programs/limits.h"
#include "../../network/programs/network.h"
#include "../../standard/window.h"

/* One element of a window of longs, as an operation's target. */
#define LONG_AT(w, target, index) (target), at(w, target, (index) * sizeof(long)), 1, MPI_LONG

static inline long fetch_and_op(struct window *w, int target, int index, MPI_Op op, long operand) {
    long old;
    MPI_Fetch_and_op(&operand, &old, MPI_LONG, target, at(w, target, index * sizeof(long)), op, w->win);
    MPI_Win_flush(target, w->win);
    return old;
}

/* Names a flag that no earlier call on this rank has named. */
static inline void name_flag(char name[32]) {
    static int flags;
    snprintf(name, 32, "flag%d", flags++);
}
