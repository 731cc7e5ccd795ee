/* Ways of holding several locks that are correct, and that a lazy or a strictly fair lock would deadlock. */
#include "onesided.h"

enum { ROUNDS = 100 };

/* A transfer between two accounts, which may be in different windows. */
static void lock_in_order(struct window *first, struct window *second, long opening) {
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, first->win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, size - 1, 0, second->win);
        long credit = fetch_and_op(second, size - 1, 0, MPI_SUM, 1);
        CHECK_EQ(fetch_and_op(first, 0, 0, MPI_SUM, -1), opening - credit);
        MPI_Win_unlock(size - 1, second->win);
        MPI_Win_unlock(0, first->win);
    }
}

/* Readers hold every rank at once, and writers one each. */
static void read_all_while_others_write(struct window *w) {
    for (int round = 0; round < ROUNDS; round++) {
        if (rank < 2) {
            MPI_Win_lock_all(0, w->win);
            for (int i = 1; i <= size; i++)
                CHECK_EQ(fetch_and_op(w, (rank + i) % size, 1, MPI_NO_OP, 0) % 2, 0);
            MPI_Win_unlock_all(w->win);
        } else {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank % 2, 0, w->win);
            fetch_and_op(w, rank % 2, 1, MPI_SUM, 1);
            fetch_and_op(w, rank % 2, 1, MPI_SUM, 1);
            MPI_Win_unlock(rank % 2, w->win);
        }
    }
}

/* Rank 0 keeps a shared lock until rank 1 has had one too, though rank 2 has asked for it exclusively. */
static void read_past_a_writer(struct window *w) {
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Win_unlock(0, w->win);
        return;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        usleep(50000);
    if (rank <= 2) {
        MPI_Win_lock(rank == 1 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        CHECK_EQ(fetch_and_op(w, 0, 2, MPI_SUM, 1), rank - 1);
        MPI_Win_unlock(0, w->win);
    }
    if (rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

/* Put, and wait for the effect, with only a local flush. */
static void signal_without_a_flush(struct window *w) {
    const volatile long *mine = w->base;
    const long one = 1;
    MPI_Request request;
    MPI_Win_lock_all(0, w->win);
    MPI_Accumulate(&one, 1, MPI_LONG, LONG_AT(w, right, 3), MPI_SUM, w->win);
    MPI_Win_flush_local(right, w->win);
    while (mine[3] == 0)
        MPI_Win_sync(w->win);
    MPI_Raccumulate(&one, 1, MPI_LONG, LONG_AT(w, right, 3), MPI_SUM, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    while (mine[3] == 1)
        MPI_Win_sync(w->win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_unlock_all(w->win);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        describe("%s window", flavor_name(flavor));
        struct window w = open_window_on(MPI_COMM_WORLD, flavor, 4 * sizeof(long));
        struct window other = open_window_on(MPI_COMM_WORLD, flavor, sizeof(long));
        int fewest = w.ranks;
        MPI_Allreduce(MPI_IN_PLACE, &fewest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (fewest == size) { /* a shared window does not span hosts */
            lock_in_order(&other, &other, 0);
            lock_in_order(&w, &other, ROUNDS * size);
            read_all_while_others_write(&w);
            MPI_Barrier(MPI_COMM_WORLD);
            read_past_a_writer(&w);
            MPI_Barrier(MPI_COMM_WORLD);
            signal_without_a_flush(&w);
        }
        close_window(&other);
        close_window(&w);
    }
    return finish_test();
}
