/* Readers pass a shared lock along like a baton: each keeps it until the next has it too, and gives up on
 * that only after a while. They stop when a writer has had the exclusive lock, which never happens if new
 * readers may overtake it. */
#include "onesided.h"

enum { TARGET, WARM_UP = 6 };
static const double LONGEST_WAIT = 0.02;

static void read_until_written(struct window *w, struct window *arrivals) {
    for (long written = 0, round = 0; !written; round++) {
        round % 2 ? MPI_Win_lock_all(0, w->win) : MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        MPI_Get(&written, 1, MPI_LONG, LONG_AT(w, TARGET, 0), w->win);
        MPI_Win_flush(TARGET, w->win);
        long ticket = fetch_and_op(arrivals, TARGET, 0, MPI_SUM, 1) + 1;
        double limit = MPI_Wtime() + LONGEST_WAIT;
        while (!written && fetch_and_op(arrivals, TARGET, 0, MPI_NO_OP, 0) == ticket && MPI_Wtime() < limit)
            usleep(100);
        round % 2 ? MPI_Win_unlock_all(w->win) : MPI_Win_unlock(TARGET, w->win);
    }
}

static void write_once(struct window *w, struct window *arrivals) {
    const long one = 1;
    while (fetch_and_op(arrivals, TARGET, 0, MPI_NO_OP, 0) < WARM_UP)
        usleep(100);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
    MPI_Put(&one, 1, MPI_LONG, LONG_AT(w, TARGET, 0), w->win);
    MPI_Win_unlock(TARGET, w->win);
}

/* The writer is the target, then its neighbour, then the rank that is farthest from it. */
static void writers_get_their_turn(struct window *w) {
    for (int turn = 0; turn < 3; turn++) {
        struct window arrivals = open_window_on(w->comm, ALLOCATED, sizeof(long));
        *(long *)w->base = 0;
        meet(w);
        begin_epoch(&arrivals, LOCK_ALL);
        if (w->ranks > 2)
            (w->me == (turn < 2 ? turn : w->ranks - 1) ? write_once : read_until_written)(w, &arrivals);
        end_epoch(&arrivals, LOCK_ALL);
        close_window(&arrivals);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    ON_EVERY_FLAVOR(writers_get_their_turn, sizeof(long));
    return finish_test();
}
