/* Rank 0 works on a counter in its partner's window, while the partner waits in a collective. */
#include "kernel.h"

static MPI_Win window;
static long *counter, next_count, wrong_counts;

static void open_window(const struct kernel *k) {
    (void)k;
    MPI_Win_allocate(sizeof *counter, sizeof *counter, MPI_INFO_NULL, WORLD, &counter, &window);
}

static void reset_counter(const struct kernel *k) {
    (void)k;
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
    *counter = next_count = 7L * batch;
    MPI_Win_unlock(rank, window);
    MPI_Barrier(WORLD);
}

static int counts_were_right(const struct kernel *k) {
    (void)k;
    return wrong_counts == 0;
}

static void close_window(void) { MPI_Win_free(&window); }

static void begin_epoch(const struct kernel *k) {
    reset_counter(k);
    MPI_Win_lock_all(0, window);
}

static int end_epoch(const struct kernel *k) {
    MPI_Win_unlock_all(window);
    return counts_were_right(k);
}

static void lock_get_unlock(void) {
    if (rank != 0)
        return;
    long got = UNTOUCHED;
    MPI_Win_lock(MPI_LOCK_SHARED, partner, 0, window);
    MPI_Get(&got, 1, MPI_LONG, partner, 0, 1, MPI_LONG, window);
    MPI_Win_unlock(partner, window);
    wrong_counts += got != next_count;
}

static void fetch_and_flush(void) {
    if (rank != 0)
        return;
    long one = 1, got = UNTOUCHED;
    MPI_Fetch_and_op(&one, &got, MPI_LONG, partner, 0, MPI_SUM, window);
    MPI_Win_flush(partner, window);
    wrong_counts += got != next_count++;
}

static const struct fixture own_epochs = {open_window, reset_counter, counts_were_right, close_window, 0};
static const struct fixture one_epoch = {open_window, begin_epoch, end_epoch, close_window, 0};

const struct kernel window_kernels[] = {
    {"lockget", &own_epochs, lock_get_unlock, 1, 0, NULL},
    {"fetchop", &one_epoch, fetch_and_flush, 1, 0, NULL},
    {0},
};
