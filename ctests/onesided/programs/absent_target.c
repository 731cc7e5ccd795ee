/* Rank 2 runs epochs on each flavor of window of rank 0, which does what the argument says until
 * they are over: it sleeps, computes, makes local calls, or exchanges small messages with rank 1. */
#include "onesided.h"

enum { TARGET, BYSTANDER, ORIGIN };
enum { DONE, COUNTER, NOTE, BULK }; /* the window's longs */
enum { BULK_BYTES = 1 << 20 };

static int epoch_count(const struct window *w) { return w->flavor == OWN_MEMORY ? 1000 : 100; }

static void run_epochs(struct window *w) {
    const long one = 1;
    for (long epoch = 0, got; epoch < epoch_count(w); epoch++) {
        int step = epoch % 4;
        if (step == 3)
            MPI_Win_lock_all(0, w->win);
        else
            MPI_Win_lock(step == 0 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, TARGET, 0, w->win);
        if (step == 0)
            MPI_Put(&epoch, 1, MPI_LONG, LONG_AT(w, TARGET, NOTE), w->win);
        else if (step == 1)
            MPI_Get(&got, 1, MPI_LONG, LONG_AT(w, TARGET, NOTE), w->win);
        else if (step == 2)
            MPI_Accumulate(&one, 1, MPI_LONG, LONG_AT(w, TARGET, COUNTER), MPI_SUM, w->win);
        else
            CHECK_EQ(fetch_and_op(w, TARGET, COUNTER, MPI_SUM, 1), epoch / 2);
        step == 3 ? MPI_Win_unlock_all(w->win) : MPI_Win_unlock(TARGET, w->win);
        CHECK(step != 1 || got == epoch - 1);
    }
}

static void move_bulk(struct window *w) {
    unsigned char *out = new_payload(BULK_BYTES, 1), *in = new_inbox(BULK_BYTES);
    MPI_Aint bulk = at(w, TARGET, BULK * sizeof(long));
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
    MPI_Put(out, BULK_BYTES, MPI_BYTE, TARGET, bulk, BULK_BYTES, MPI_BYTE, w->win);
    MPI_Win_flush(TARGET, w->win);
    MPI_Get(in, BULK_BYTES, MPI_BYTE, TARGET, bulk, BULK_BYTES, MPI_BYTE, w->win);
    MPI_Win_unlock(TARGET, w->win);
    CHECK_PAYLOAD(in, BULK_BYTES, 1);
    free(out), free(in);
}

static void chat(const volatile long *mine) {
    for (int done = 0; !done;) {
        if (rank == TARGET) {
            done = mine[DONE];
            MPI_Send(&done, 1, MPI_INT, BYSTANDER, 0, MPI_COMM_WORLD);
        }
        MPI_Recv(&done, 1, MPI_INT, TARGET + BYSTANDER - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == BYSTANDER)
            MPI_Send(&done, 1, MPI_INT, TARGET, 0, MPI_COMM_WORLD);
    }
}

static void test(struct window *w, const char *activity) {
    const volatile long *mine = w->base;
    char away[32], over[32];
    name_flag(away), name_flag(over);
    if (rank == ORIGIN) {
        await_flag(away);
        run_epochs(w);
        move_bulk(w);
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        fetch_and_op(w, TARGET, DONE, MPI_REPLACE, 1);
        MPI_Win_unlock(TARGET, w->win);
        raise_flag(over);
        return;
    }
    if (rank == TARGET)
        raise_flag(away);
    if (strcmp(activity, "chats") == 0)
        chat(mine);
    while (strcmp(activity, "computes") == 0 && rank == TARGET && !mine[DONE])
        continue;
    static double addends[2][1 << 12];
    while (strcmp(activity, "reduces") == 0 && rank == TARGET && !mine[DONE])
        MPI_Reduce_local(addends[0], addends[1], LENGTH(addends[0]), MPI_DOUBLE, MPI_SUM);
    await_flag(over);
    if (rank == TARGET)
        CHECK_ARRAY(mine, 1, epoch_count(w) / 2, epoch_count(w) - 4);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        describe("%s window", flavor_name(flavor));
        struct window w = open_window_on(MPI_COMM_WORLD, flavor, BULK * sizeof(long) + BULK_BYTES);
        int fewest = w.ranks;
        MPI_Allreduce(MPI_IN_PLACE, &fewest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (fewest == size) /* a shared window does not span hosts */
            test(&w, argv[1]);
        close_window(&w);
    }
    return finish_test();
}
