/* Data goes round a ring from window to window, one step between each two fences. So what a rank accesses is
 * what its target has itself just been getting, or is where that has just been putting from. */
#include "onesided.h"

enum { MOST_LONGS = 1 << 15, STEPS = 10 };

static void hand_on(struct window *w, int count, int get) {
    long *halves[2] = {w->base, (long *)w->base + MOST_LONGS};
    for (int i = 0; i < count; i++)
        halves[0][i] = w->me;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    for (int step = 0; step < STEPS; step++) {
        int from = step % 2, to = 1 - from;
        if (get)
            MPI_Get(halves[to], count, MPI_LONG, w->previous,
                    at(w, w->previous, from * MOST_LONGS * sizeof(long)), count, MPI_LONG, w->win);
        else
            MPI_Put(halves[from], count, MPI_LONG, w->next, at(w, w->next, to * MOST_LONGS * sizeof(long)),
                    count, MPI_LONG, w->win);
        MPI_Win_fence(0, w->win);
        for (int i = 0; i < count; i++)
            CHECK_EQ(halves[to][i], (w->me + (w->ranks - 1) * (step + 1)) % w->ranks);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
}

static void every_size(struct window *w) {
    for (int count = 1; count <= MOST_LONGS; count *= 32) {
        hand_on(w, count, 1);
        hand_on(w, count, 0);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    ON_EVERY_FLAVOR(every_size, 2 * MOST_LONGS * sizeof(long));
    return finish_test();
}
