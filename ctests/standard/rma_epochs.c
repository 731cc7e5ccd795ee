/* What each synchronization call promises, with and without its assertions. */
#include "window.h"

enum { LONGS = MOST_RANKS, ROUNDS = 6 };

static void put(struct window *w, const long *value, int target, int index) {
    MPI_Put(value, 1, MPI_LONG, target, at(w, target, index * sizeof(long)), 1, MPI_LONG, w->win);
}

static void get(struct window *w, long *value, int target, int index) {
    MPI_Get(value, 1, MPI_LONG, target, at(w, target, index * sizeof(long)), 1, MPI_LONG, w->win);
}

static void put_to_all(struct window *w, const long *value) {
    for (int target = 0; target < w->ranks; target++)
        put(w, value, target, w->me);
}

static void check_from_all(struct window *w, long round) {
    for (int origin = 0; origin < w->ranks; origin++)
        CHECK_EQ(((long *)w->base)[origin], round * 100 + origin);
}

/* One fence ends an epoch and starts the next, in which a third rank reads what was put. */
static void chained_fences(struct window *w) {
    MPI_Win_fence(0, w->win);
    for (long round = 1; round <= ROUNDS; round++) {
        long out = round * 100 + w->me, in;
        put_to_all(w, &out);
        MPI_Win_fence(round % 2 ? MPI_MODE_NOSTORE | MPI_MODE_NOPUT : 0, w->win);
        get(w, &in, w->next, w->previous);
        check_from_all(w, round);
        MPI_Win_fence(0, w->win);
        CHECK_EQ(in, round * 100 + w->previous);
    }
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, w->win);
}

/* A fence that no operation follows starts no epoch, and a window may be freed after it. */
static void other_epochs_after_a_fence(struct window *w) {
    for (enum epoch epoch = PSCW; epoch < EPOCHS; epoch++) {
        long out = epoch;
        MPI_Win_fence(0, w->win);
        begin_epoch(w, epoch);
        put(w, &out, w->next, 0);
        end_epoch(w, epoch);
        CHECK_EQ(*(long *)w->base, epoch);
    }
    MPI_Win_fence(0, w->win);
}

static void pscw_among_all(struct window *w) {
    int all[MOST_RANKS];
    for (int i = 0; i < w->ranks; i++)
        all[i] = (w->me + i) % w->ranks;
    for (long round = 1; round <= ROUNDS; round++) {
        long out = round * 100 + w->me;
        int checked = round % 3 != 0;
        open_to(MPI_Win_post, w, w->ranks, all, checked ? 0 : MPI_MODE_NOCHECK | MPI_MODE_NOSTORE);
        if (!checked)
            MPI_Barrier(w->comm);
        open_to(MPI_Win_start, w, w->ranks, all, checked ? 0 : MPI_MODE_NOCHECK);
        put_to_all(w, &out);
        MPI_Win_complete(w->win);
        if (round % 2)
            MPI_Win_wait(w->win);
        for (int done = round % 2; !done;)
            MPI_Win_test(w->win, &done);
        check_from_all(w, round);
    }
}

/* An epoch with an empty group, and one in which the origin does nothing, still end. */
static void pscw_without_operations(struct window *w) {
    int done;
    MPI_Win_post(MPI_GROUP_EMPTY, 0, w->win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win);
    MPI_Win_complete(w->win);
    MPI_Win_test(w->win, &done);
    CHECK(done);
    if (running_on_mpich()) /* whose MPI_Win_start counts posts, and takes no note of who sent them */
        MPI_Barrier(w->comm);

    open_to(MPI_Win_post, w, 1, &w->previous, MPI_MODE_NOPUT);
    MPI_Win_test(w->win, &done);
    CHECK(!done);
    MPI_Barrier(w->comm);
    open_to(MPI_Win_start, w, 1, &w->next, 0);
    MPI_Win_complete(w->win);
    MPI_Win_wait(w->win);
}

/* Rank 0 serves one origin at a time. The others are early, and must wait for their own post. */
static void pscw_in_turn(struct window *w) {
    const int server = 0;
    long *mine = w->base;
    for (long round = 1; round <= ROUNDS && w->me != server; round++) {
        long in, out = round * 100 + w->me;
        open_to(MPI_Win_start, w, 1, &server, 0);
        get(w, &in, server, 0);
        put(w, &out, server, 1);
        MPI_Win_complete(w->win);
        CHECK_EQ(in, -out);
    }
    for (long round = 1; round <= ROUNDS && w->me == server; round++)
        for (int origin = w->ranks - 1; origin > server; origin--) {
            mine[0] = -(round * 100 + origin), mine[1] = 0;
            open_to(MPI_Win_post, w, 1, &origin, 0);
            MPI_Win_wait(w->win);
            CHECK_EQ(mine[1], -mine[0]);
        }
}

/* Writers raise two counters one after the other; the owner does it with stores. No reader sees them differ.
 */
static void locks_exclude(struct window *w) {
    long *mine = w->base, seen[2];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        for (int i = 0; i < 2; i++) {
            if (w->me == 0) {
                mine[i]++;
                continue;
            }
            get(w, &seen[i], 0, i);
            MPI_Win_flush(0, w->win);
            seen[i]++;
            put(w, &seen[i], 0, i);
        }
        MPI_Win_unlock(0, w->win);

        round % 2 ? MPI_Win_lock_all(0, w->win) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        get(w, &seen[0], 0, 0);
        MPI_Win_flush_local(0, w->win);
        get(w, &seen[1], 0, 1);
        round % 2 ? MPI_Win_unlock_all(w->win) : MPI_Win_unlock(0, w->win);
        CHECK_EQ(seen[0], seen[1]);
    }
    MPI_Barrier(w->comm);
    meet(w);
    if (w->me == 0)
        CHECK_ARRAY(mine, ROUNDS * w->ranks, ROUNDS * w->ranks);
}

/* Every rank holds a shared lock on every rank at the same time, and gives them up in another order. */
static void many_locks_at_once(struct window *w) {
    for (long round = 1; round <= 2; round++) {
        long out = round * 100 + w->me;
        for (int target = 0; target < w->ranks; target++)
            MPI_Win_lock(MPI_LOCK_SHARED, target, round == 2 ? MPI_MODE_NOCHECK : 0, w->win);
        put_to_all(w, &out);
        MPI_Win_flush_all(w->win);
        MPI_Barrier(w->comm);
        MPI_Win_sync(w->win);
        check_from_all(w, round);
        for (int i = 0; i < w->ranks; i++)
            MPI_Win_unlock((w->me + i) % w->ranks, w->win);
        MPI_Barrier(w->comm);
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    MPI_Win_unlock(w->next, w->win);
}

/* A local flush frees the buffer; a flush lets a message announce the data. */
static void flushes(struct window *w) {
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    for (long round = 1; round <= ROUNDS; round++) {
        long out = round;
        put(w, &out, w->next, round);
        round % 2 ? MPI_Win_flush_local(w->next, w->win) : MPI_Win_flush_local_all(w->win);
        out = -1;
        round % 3 ? MPI_Win_flush(w->next, w->win) : MPI_Win_flush_all(w->win);
        MPI_Sendrecv(NULL, 0, MPI_INT, w->next, 0, NULL, 0, MPI_INT, w->previous, 0, w->comm,
                     MPI_STATUS_IGNORE);
        MPI_Win_sync(w->win);
        CHECK_EQ(((long *)w->base)[round], round);
    }
    MPI_Win_unlock_all(w->win);
}

/* A request completes by testing, beside a message's, and may outlive its epoch. */
static void requests(struct window *w) {
    long in[3] = {0};
    MPI_Request pending[3];
    *(long *)w->base = w->me + 1;
    begin_epoch(w, LOCK_SHARED);
    MPI_Irecv(&in[0], 1, MPI_LONG, w->previous, 0, w->comm, &pending[0]);
    for (int i = 1; i < 3; i++)
        MPI_Rget(&in[i], 1, MPI_LONG, w->next, at(w, w->next, 0), 1, MPI_LONG, w->win, &pending[i]);
    MPI_Send(w->base, 1, MPI_LONG, w->next, 0, w->comm);
    for (int done = 0; !done;)
        MPI_Testall(2, pending, &done, MPI_STATUSES_IGNORE);
    CHECK_ARRAY(in, w->previous + 1, w->next + 1);
    CHECK(pending[1] == MPI_REQUEST_NULL);
    end_epoch(w, LOCK_SHARED);
    CHECK_EQ(in[2], w->next + 1);
    MPI_Wait(&pending[2], MPI_STATUS_IGNORE);
}

/* Two windows over the same memory have separate epochs. */
static void overlapping_windows(struct window *w) {
    long out[] = {1, 2};
    MPI_Win other;
    MPI_Win_create((long *)w->base + 1, sizeof(long), 1, MPI_INFO_NULL, w->comm, &other);
    begin_epoch(w, LOCK_EXCLUSIVE);
    MPI_Win_fence(0, other);
    put(w, &out[0], w->next, 0);
    MPI_Put(&out[1], 1, MPI_LONG, w->next, 0, 1, MPI_LONG, other);
    MPI_Win_fence(0, other);
    end_epoch(w, LOCK_EXCLUSIVE);
    MPI_Win_free(&other);
    CHECK_ARRAY((long *)w->base, 1, 2);
}

/* MPI_Win_free keeps a rank's memory there until every other rank has called it. */
static void free_waits_for_origins(void) {
    long mine = 0, one = 1;
    MPI_Win win;
    describe("free_waits_for_origins");
    MPI_Win_create(&mine, sizeof mine, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    for (int round = 0; round < 10 * rank; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Accumulate(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Win_unlock(0, win);
    }
    MPI_Win_free(&win);
    CHECK_EQ(mine, rank == 0 ? 5 * size * (size - 1) : 0);
}

int main(int argc, char **argv) {
    const MPI_Aint bytes = LONGS * sizeof(long);
    start_test(&argc, &argv);
    ON_EVERY_FLAVOR(chained_fences, bytes);
    ON_EVERY_FLAVOR(other_epochs_after_a_fence, bytes);
    ON_EVERY_FLAVOR(pscw_among_all, bytes);
    ON_EVERY_FLAVOR(pscw_without_operations, bytes);
    ON_EVERY_FLAVOR(pscw_in_turn, bytes);
    ON_EVERY_FLAVOR(locks_exclude, bytes);
    ON_EVERY_FLAVOR(many_locks_at_once, bytes);
    ON_EVERY_FLAVOR(flushes, bytes);
    ON_EVERY_FLAVOR(requests, bytes);
    ON_EVERY_FLAVOR(overlapping_windows, bytes);
    free_waits_for_origins();
    return finish_test();
}
