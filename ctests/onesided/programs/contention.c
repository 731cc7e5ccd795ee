/* All ranks, the owner among them, work on the same elements of one window. The totals are exact. */
#include "onesided.h"
#include <complex.h>
#include <sched.h>

enum { OWNER, ROUNDS = 200, TURNS = 15, ROWS = 1500 };

/* Three calls that a library may carry out in three ways. */
static void counter(struct window *w) {
    const long one = 1;
    long last = -1, old;
    begin_epoch(w, LOCK_ALL);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Accumulate(&one, 1, MPI_LONG, LONG_AT(w, OWNER, 0), MPI_SUM, w->win);
        MPI_Get_accumulate(&one, 1, MPI_LONG, &old, 1, MPI_LONG, LONG_AT(w, OWNER, 0), MPI_SUM, w->win);
        long ticket = fetch_and_op(w, OWNER, 0, MPI_SUM, 1);
        CHECK(last + 1 < old && old < ticket);
        last = ticket;
    }
    end_epoch(w, LOCK_ALL);
    CHECK_EQ(*(long *)w->base, w->me == OWNER ? 3 * ROUNDS * w->ranks : 0);
}

/* The owner keeps adding for as long as any other rank does, so that they are sure to meet. */
static void counter_with_a_busy_owner(struct window *w) {
    enum { TOTAL, FINISHED };
    long added = 0;
    begin_epoch(w, LOCK_ALL);
    for (; w->me == OWNER ? fetch_and_op(w, OWNER, FINISHED, MPI_NO_OP, 0) < w->ranks - 1 : added < ROUNDS;
         added++)
        fetch_and_op(w, OWNER, TOTAL, MPI_SUM, 1);
    fetch_and_op(w, OWNER, FINISHED, MPI_SUM, 1);
    end_epoch(w, LOCK_ALL);
    MPI_Allreduce(MPI_IN_PLACE, &added, 1, MPI_LONG, MPI_SUM, w->comm);
    CHECK_EQ(*(long *)w->base, w->me == OWNER ? added : 0);
}

static void increment_unatomically(struct window *w) {
    long value;
    MPI_Get(&value, 1, MPI_LONG, LONG_AT(w, OWNER, 0), w->win);
    MPI_Win_flush(OWNER, w->win);
    sched_yield();
    value++;
    MPI_Put(&value, 1, MPI_LONG, LONG_AT(w, OWNER, 0), w->win);
    MPI_Win_flush(OWNER, w->win);
}

static long swap_mutex(struct window *w, long from, long to) {
    long old;
    MPI_Compare_and_swap(&to, &from, &old, MPI_LONG, OWNER, at(w, OWNER, sizeof(long)), w->win);
    MPI_Win_flush(OWNER, w->win);
    return old;
}

static void mutex_by_swapping(struct window *w) {
    begin_epoch(w, LOCK_ALL);
    for (int turn = 0; turn < TURNS; turn++) {
        while (swap_mutex(w, 0, w->me + 1) != 0)
            usleep(100);
        increment_unatomically(w);
        CHECK_EQ(swap_mutex(w, w->me + 1, 0), w->me + 1);
    }
    end_epoch(w, LOCK_ALL);
    CHECK_EQ(*(long *)w->base, w->me == OWNER ? TURNS * w->ranks : 0);
}

static void mutex_by_locking(struct window *w) {
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, OWNER, 0, w->win);
        increment_unatomically(w);
        MPI_Win_unlock(OWNER, w->win);
    }
    MPI_Barrier(w->comm);
    meet(w);
    CHECK_EQ(*(long *)w->base, w->me == OWNER ? TURNS * w->ranks : 0);
}

/* Adds to a column, to the whole matrix and to the last element, all of which overlap. */
static void add_to_matrix(struct window *w, MPI_Datatype type, int element_bytes, const void *ones) {
    MPI_Datatype column;
    _Alignas(16) char old[16];
    MPI_Type_vector(ROWS, 1, 2, type, &column);
    MPI_Type_commit(&column);
    begin_epoch(w, LOCK_ALL);
    for (int turn = 0; turn < TURNS; turn++) {
        MPI_Accumulate(ones, ROWS, type, OWNER, at(w, OWNER, element_bytes), 1, column, MPI_SUM, w->win);
        MPI_Accumulate(ones, 2 * ROWS, type, OWNER, at(w, OWNER, 0), 2 * ROWS, type, MPI_SUM, w->win);
        MPI_Fetch_and_op(ones, old, type, OWNER, at(w, OWNER, (2 * ROWS - 1) * element_bytes), MPI_SUM,
                         w->win);
        MPI_Win_flush(OWNER, w->win);
    }
    end_epoch(w, LOCK_ALL);
    MPI_Type_free(&column);
}

#define DEFINE_STRIDED(name, c_type, type, one)                                                              \
    static void name(struct window *w) {                                                                     \
        static c_type ones[2 * ROWS];                                                                        \
        for (int i = 0; i < 2 * ROWS; i++)                                                                   \
            ones[i] = one;                                                                                   \
        add_to_matrix(w, type, sizeof(c_type), ones);                                                        \
        for (int i = 0; i < 2 * ROWS && w->me == OWNER; i++)                                                 \
            CHECK(((c_type *)w->base)[i] == (one) * (1 + i % 2 + (i == 2 * ROWS - 1)) * TURNS * w->ranks);   \
    }
DEFINE_STRIDED(strided_longs, long, MPI_LONG, 1)
DEFINE_STRIDED(strided_doubles, double, MPI_DOUBLE, 1)
DEFINE_STRIDED(strided_complexes, double complex, MPI_C_DOUBLE_COMPLEX,
               1 + I) /* too wide for one instruction */

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    ON_EVERY_FLAVOR(counter, 8);
    ON_EVERY_FLAVOR(counter_with_a_busy_owner, 16);
    ON_EVERY_FLAVOR(mutex_by_swapping, 16);
    ON_EVERY_FLAVOR(mutex_by_locking, 8);
    ON_EVERY_FLAVOR(strided_longs, 2 * ROWS * 8);
    ON_EVERY_FLAVOR(strided_doubles, 2 * ROWS * 8);
    ON_EVERY_FLAVOR(strided_complexes, 2 * ROWS * 16);
    return finish_test();
}
