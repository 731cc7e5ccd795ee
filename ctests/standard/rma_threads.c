/* MPI_THREAD_MULTIPLE: threads share one epoch, hold locks on different targets, and make windows at once. */
#include "window.h"
#include <pthread.h>

enum { THREADS = 3, ROUNDS = 20, BLOCK = 3000, BULK = 300000 };

struct task {
    struct window *window;
    MPI_Comm comm;
    int id;
};

static void in_parallel(void *(*work)(void *), struct window *w) {
    pthread_t threads[THREADS];
    struct task tasks[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tasks[i] = (struct task){.window = w, .id = i};
        MPI_Comm_dup(MPI_COMM_WORLD, &tasks[i].comm);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, work, &tasks[i]), 0);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&tasks[i].comm);
}

/* A flush completes this thread's operations, whatever the others are issuing. */
static void *count_and_copy(void *argument) {
    struct task *task = argument;
    struct window *w = task->window;
    MPI_Aint block = at(w, w->next, (1 + task->id * BLOCK) * sizeof(long));
    long one = 1, last = -1, ticket, out[BLOCK], in[BLOCK];
    for (int round = 0; round < ROUNDS; round++) {
        int count = round % 2 ? BLOCK : 1;
        MPI_Request request;
        for (int i = 0; i < count; i++)
            out[i] = (i * ROUNDS + round) * THREADS + task->id;
        MPI_Put(out, count, MPI_LONG, w->next, block, count, MPI_LONG, w->win);
        MPI_Fetch_and_op(&one, &ticket, MPI_LONG, 0, at(w, 0, 0), MPI_SUM, w->win);
        MPI_Win_flush(w->next, w->win);
        task->id % 2 ? MPI_Win_flush_all(w->win) : MPI_Win_flush_local(0, w->win);
        CHECK(ticket > last);
        last = ticket;
        MPI_Rget(in, count, MPI_LONG, w->next, block, count, MPI_LONG, w->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(memcmp(in, out, count * sizeof(long)) == 0);
    }
    return NULL;
}

static void one_epoch(struct window *w) {
    begin_epoch(w, LOCK_ALL);
    in_parallel(count_and_copy, w);
    end_epoch(w, LOCK_ALL);
    CHECK_EQ(*(long *)w->base, w->me == 0 ? w->ranks * THREADS * ROUNDS : 0);
}

/* Each thread's accumulates are large, and go to the same elements as the others'. */
static void *add_in_bulk(void *argument) {
    struct task *task = argument;
    struct window *w = task->window;
    long *out = allocate(BULK * sizeof(long));
    for (int i = 0; i < BULK; i++)
        out[i] = i * (task->id + 1L);
    for (int round = 0; round < 2; round++)
        MPI_Accumulate(out, BULK, MPI_LONG, w->next, at(w, w->next, 0), BULK, MPI_LONG, MPI_SUM, w->win);
    MPI_Win_flush_local(w->next, w->win);
    free(out);
    return NULL;
}

static void large_accumulates(struct window *w) {
    begin_epoch(w, LOCK_ALL);
    in_parallel(add_in_bulk, w);
    end_epoch(w, LOCK_ALL);
    for (int i = 0; i < BULK; i++)
        CHECK_EQ(((long *)w->base)[i], i * THREADS * (THREADS + 1));
}

static void increment(struct window *w, int target) {
    long value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    MPI_Get(&value, 1, MPI_LONG, target, at(w, target, 0), 1, MPI_LONG, w->win);
    MPI_Win_flush(target, w->win);
    value++;
    MPI_Put(&value, 1, MPI_LONG, target, at(w, target, 0), 1, MPI_LONG, w->win);
    MPI_Win_unlock(target, w->win);
}

static void *lock_own_targets(void *argument) {
    struct task *task = argument;
    for (int round = 0; round < ROUNDS / 4; round++)
        for (int target = task->id; target < task->window->ranks; target += THREADS)
            increment(task->window, target);
    return NULL;
}

static void separate_locks(struct window *w) {
    in_parallel(lock_own_targets, w);
    MPI_Barrier(w->comm);
    meet(w);
    CHECK_EQ(*(long *)w->base, w->ranks * (ROUNDS / 4));
}

static void *use_own_windows(void *argument) {
    struct task *task = argument;
    for (int turn = task->id; turn < task->id + FLAVORS; turn++) {
        struct window w = open_window_on(task->comm, turn % FLAVORS, sizeof(long));
        long out = turn;
        begin_epoch(&w, (turn + task->id) % EPOCHS);
        MPI_Put(&out, 1, MPI_LONG, w.next, at(&w, w.next, 0), 1, MPI_LONG, w.win);
        end_epoch(&w, (turn + task->id) % EPOCHS);
        CHECK_EQ(*(long *)w.base, turn);
        close_window(&w);
    }
    return NULL;
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    ON_EVERY_FLAVOR(one_epoch, (1 + THREADS * BLOCK) * sizeof(long));
    describe("large accumulates");
    struct window w = open_window(OWN_MEMORY, BULK * sizeof(long));
    large_accumulates(&w);
    close_window(&w);
    ON_EVERY_FLAVOR(separate_locks, sizeof(long));
    describe("a window for each thread");
    in_parallel(use_own_windows, NULL);
    return finish_test();
}
