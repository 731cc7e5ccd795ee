/* A mistaken call returns the right error class, touches no memory, and leaves the window usable. With a
 * flavor's name as its argument, rank 1 makes one fatal access past the end of rank 0's window. */
#include "onesided.h"
#include <limits.h>

enum { LONGS = 125, BYTES = LONGS * sizeof(long) };

static const long ones[4] = {1, 1, 1, 1};
static long in[4];

/* A call that starts an access outside a dynamic window may leave the error to the one that completes it. */
static int through_flush(struct window *w, int code) {
    int later = MPI_Win_flush(w->next, w->win);
    CHECK(later == MPI_SUCCESS || (code == MPI_SUCCESS && w->flavor == DYNAMIC));
    return code == MPI_SUCCESS ? later : code;
}

static int through_wait(struct window *w, int code, MPI_Request *request) {
    if (code == MPI_SUCCESS)
        code = MPI_Wait(request, MPI_STATUS_IGNORE);
    int later = MPI_Win_flush(w->next, w->win);
    return code == MPI_SUCCESS ? later : code;
}

/* Every call that takes a target datatype, on two longs. */
static void check_transfers(struct window *w, MPI_Aint where, int count, MPI_Datatype type, int want) {
    MPI_Request request;
#define TARGET w->next, where, count, type
    CHECK_CLASS(through_flush(w, MPI_Put(ones, 2, MPI_LONG, TARGET, w->win)), want);
    CHECK_CLASS(through_flush(w, MPI_Get(in, 2, MPI_LONG, TARGET, w->win)), want);
    CHECK_CLASS(through_flush(w, MPI_Accumulate(ones, 2, MPI_LONG, TARGET, MPI_SUM, w->win)), want);
    CHECK_CLASS(
        through_flush(w, MPI_Get_accumulate(ones, 2, MPI_LONG, in, 2, MPI_LONG, TARGET, MPI_SUM, w->win)),
        want);
    CHECK_CLASS(through_wait(w, MPI_Rput(ones, 2, MPI_LONG, TARGET, w->win, &request), &request), want);
    CHECK_CLASS(through_wait(w, MPI_Rget(in, 2, MPI_LONG, TARGET, w->win, &request), &request), want);
#undef TARGET
}

static void check_strided(struct window *w, MPI_Aint offset, MPI_Aint stride) {
    MPI_Datatype type;
    MPI_Type_create_hvector(2, 1, stride, MPI_LONG, &type);
    MPI_Type_commit(&type);
    check_transfers(w, at(w, w->next, offset), 1, type, MPI_ERR_RMA_RANGE);
    MPI_Type_free(&type);
}

/* Even the part that lies inside is left alone. */
static void outside_the_window(struct window *w) {
    MPI_Aint end = at(w, w->next, BYTES);
    begin_epoch(w, LOCK_ALL);
    CHECK_EQ(fetch_and_op(w, w->next, LONGS - 1, MPI_SUM, 0), 0);
    check_transfers(w, at(w, w->next, BYTES - 8), 2, MPI_LONG, MPI_ERR_RMA_RANGE);
    check_transfers(w, end, 2, MPI_LONG, MPI_ERR_RMA_RANGE);
    check_transfers(w, LONG_MAX, 2, MPI_LONG, MPI_ERR_RMA_RANGE);
    check_transfers(w, 1L << 61, 2, MPI_LONG, MPI_ERR_RMA_RANGE); /* times 8, that wraps to 0 */
    static long many[LARGE / sizeof(long)];
    many[0] = 1;
    int code = MPI_Accumulate(many, LENGTH(many), MPI_LONG, w->next, at(w, w->next, 0), LENGTH(many),
                              MPI_LONG, MPI_SUM, w->win);
    CHECK_CLASS(through_flush(w, code), MPI_ERR_RMA_RANGE);
    check_strided(w, 0, BYTES - 7);
    check_strided(w, 8, -16);
    check_strided(w, 8, 1L << 62);
    CHECK_CLASS(through_flush(w, MPI_Fetch_and_op(ones, in, MPI_LONG, w->next, end, MPI_SUM, w->win)),
                MPI_ERR_RMA_RANGE);
    CHECK_CLASS(through_flush(w, MPI_Compare_and_swap(ones, &in[1], in, MPI_LONG, w->next, end, w->win)),
                MPI_ERR_RMA_RANGE);
    end_epoch(w, LOCK_ALL);

    /* Each call that ends an epoch reports it too, and ends the epoch. */
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    code = MPI_Get(in, 1, MPI_LONG, LONG_AT(w, w->next, LONGS), w->win);
    CHECK_CLASS(code | MPI_Win_unlock(w->next, w->win), MPI_ERR_RMA_RANGE);
    MPI_Barrier(w->comm);
    begin_epoch(w, PSCW);
    code = MPI_Put(ones, 1, MPI_LONG, LONG_AT(w, w->next, LONGS), w->win);
    CHECK_CLASS(code | MPI_Win_complete(w->win), MPI_ERR_RMA_RANGE);
    CHECK_EQ(MPI_Win_wait(w->win), MPI_SUCCESS);
    begin_epoch(w, FENCE);
    code = MPI_Put(ones, 1, MPI_LONG, LONG_AT(w, w->next, LONGS), w->win);
    CHECK_CLASS(code | MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win), MPI_ERR_RMA_RANGE);
}

#define CHECK_SYNC(call) CHECK_CLASS(call, MPI_ERR_RMA_SYNC)

static void check_no_access(struct window *w, int target) {
    MPI_Request request;
    MPI_Aint start = at(w, target, 0);
    CHECK_SYNC(MPI_Put(ones, 1, MPI_LONG, LONG_AT(w, target, 0), w->win));
    CHECK_SYNC(MPI_Get(in, 1, MPI_LONG, LONG_AT(w, target, 0), w->win));
    CHECK_SYNC(MPI_Accumulate(ones, 1, MPI_LONG, LONG_AT(w, target, 0), MPI_SUM, w->win));
    CHECK_SYNC(MPI_Fetch_and_op(ones, in, MPI_LONG, target, start, MPI_SUM, w->win));
    CHECK_SYNC(MPI_Compare_and_swap(ones, &in[1], in, MPI_LONG, target, start, w->win));
    CHECK_SYNC(MPI_Rput(ones, 1, MPI_LONG, LONG_AT(w, target, 0), w->win, &request));
    CHECK_SYNC(MPI_Win_flush(target, w->win));
    CHECK_SYNC(MPI_Win_flush_local(target, w->win));
    CHECK_SYNC(MPI_Win_unlock(target, w->win));
    CHECK_SYNC(MPI_Win_unlock_all(w->win));
}

static void outside_an_epoch(struct window *w) {
    int done;
    check_no_access(w, w->next);
    for (enum epoch epoch = 0; epoch < EPOCHS; epoch++) {
        begin_epoch(w, epoch);
        CHECK_EQ(MPI_Get(&in[2], 1, MPI_LONG, LONG_AT(w, w->next, 0), w->win), MPI_SUCCESS);
        if (epoch != FENCE && epoch != LOCK_ALL && w->ranks > 1)
            check_no_access(w, w->me);
        if (epoch != FENCE) {
            CHECK_SYNC(MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win));
            CHECK_SYNC(MPI_Win_lock_all(0, w->win));
            CHECK_SYNC(MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win));
            CHECK_SYNC(MPI_Win_fence(0, w->win));
            CHECK_SYNC(MPI_Win_free(&w->win));
        }
        if (epoch == PSCW)
            CHECK_SYNC(MPI_Win_post(MPI_GROUP_EMPTY, 0, w->win));
        if (epoch == LOCK_ALL)
            CHECK_SYNC(MPI_Win_unlock(w->next, w->win));
        end_epoch(w, epoch);
        check_no_access(w, w->next);
    }
    CHECK_SYNC(MPI_Win_flush_all(w->win));
    CHECK_SYNC(MPI_Win_complete(w->win));
    CHECK_SYNC(MPI_Win_wait(w->win));
    CHECK_SYNC(MPI_Win_test(w->win, &done));
}

static void never_called(void *a, void *b, int *length, MPI_Datatype *type) {
    (void)a, (void)b, (void)length, (void)type;
    abort();
}

static void bad_arguments(struct window *w) {
    MPI_Aint start = at(w, w->next, 0);
    MPI_Datatype uncommitted, mixed;
    MPI_Op user_op;
    MPI_Type_contiguous(2, MPI_LONG, &uncommitted);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_LONG, MPI_DOUBLE},
                           &mixed);
    MPI_Type_commit(&mixed);
    MPI_Op_create(never_called, 1, &user_op);

    CHECK_CLASS(MPI_Win_lock(-5, w->next, 0, w->win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, w->ranks, 0, w->win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, w->next, MPI_MODE_NOPUT, w->win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_fence(-1, w->win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_post(MPI_GROUP_NULL, 0, w->win), MPI_ERR_GROUP);
    CHECK_CLASS(MPI_Win_set_attr(w->win, MPI_WIN_SIZE, NULL), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Win_attach(w->win, w->base, 8),
                w->flavor == DYNAMIC ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR);

    begin_epoch(w, LOCK_ALL);
    check_transfers(w, start, -1, MPI_LONG, MPI_ERR_COUNT);
    check_transfers(w, start, 2, MPI_DATATYPE_NULL, MPI_ERR_TYPE);
    check_transfers(w, start, 1, uncommitted, MPI_ERR_TYPE);
    if (w->flavor != DYNAMIC)
        check_transfers(w, -1, 2, MPI_LONG, MPI_ERR_DISP);
    CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, w->ranks, 0, 1, MPI_LONG, w->win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Put(ones, 1, MPI_LONG, MPI_ANY_SOURCE, 0, 1, MPI_LONG, w->win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Put(NULL, 1, MPI_LONG, LONG_AT(w, w->next, 0), w->win), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Fetch_and_op(ones, NULL, MPI_LONG, w->next, start, MPI_SUM, w->win), MPI_ERR_BUFFER);
    CHECK(MPI_Put(ones, 2, MPI_LONG, LONG_AT(w, w->next, 0), w->win) != MPI_SUCCESS);
    CHECK(MPI_Get(in, 1, MPI_LONG, w->next, start, 2, MPI_LONG, w->win) != MPI_SUCCESS);
    CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_LONG, LONG_AT(w, w->next, 0), user_op, w->win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_LONG, LONG_AT(w, w->next, 0), MPI_MAXLOC, w->win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_LONG, LONG_AT(w, w->next, 0), MPI_OP_NULL, w->win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_DOUBLE, LONG_AT(w, w->next, 0), MPI_SUM, w->win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(ones, 1, mixed, w->next, start, 1, mixed, MPI_SUM, w->win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Fetch_and_op(ones, in, mixed, w->next, start, MPI_REPLACE, w->win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Compare_and_swap(ones, &in[1], in, MPI_DOUBLE, w->next, start, w->win), MPI_ERR_TYPE);
    end_epoch(w, LOCK_ALL);
    MPI_Op_free(&user_op);
    MPI_Type_free(&mixed);
    MPI_Type_free(&uncommitted);
}

static void mistakes_leave_no_trace(struct window *w) {
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    outside_the_window(w);
    outside_an_epoch(w);
    bad_arguments(w);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_ARE_FATAL);
    CHECK_ARRAY(in, 0, 0, 0, 0);
    begin_epoch(w, LOCK_EXCLUSIVE);
    MPI_Put(ones, 1, MPI_LONG, LONG_AT(w, w->next, 3), w->win);
    end_epoch(w, LOCK_EXCLUSIVE);
    for (int i = 0; i < LONGS; i++)
        CHECK_EQ(((long *)w->base)[i], i == 3);
}

/* The memory is still the program's, and attached on either side, but not in the middle. */
static void detached_memory(void) {
    static long memory[3];
    MPI_Aint mine, theirs;
    MPI_Win win;
    describe("detached memory");
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < 3; i++)
        MPI_Win_attach(win, &memory[i], sizeof(long));
    MPI_Get_address(memory, &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, left, 0, &theirs, 1, MPI_AINT, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Win_lock_all(0, win);
    for (long value = 1; value <= 2; value++) {
        int code = MPI_Put(&value, 1, MPI_LONG, right, theirs + sizeof(long), 1, MPI_LONG, win);
        CHECK_CLASS(code | MPI_Win_flush_all(win), value == 1 ? MPI_SUCCESS : MPI_ERR_RMA_RANGE);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_EQ(MPI_Win_detach(win, &memory[1]) == MPI_SUCCESS, value == 1);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    int code = MPI_Put(ones, 3, MPI_LONG, right, theirs, 3, MPI_LONG, win);
    CHECK_CLASS(code | MPI_Win_unlock_all(win), MPI_ERR_RMA_RANGE);
    CHECK_EQ(MPI_Win_free(&win), MPI_SUCCESS);
    CHECK_ARRAY(memory, 0, 1, 0);
}

static void bad_windows(void) {
    MPI_Win win, stale;
    void *base;
    describe("bad windows");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_create(in, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_create(in, 8, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Win_create(in, 8, 1, MPI_INFO_NULL, MPI_COMM_NULL, &win), MPI_ERR_COMM);
    /* One rank's failure is every rank's, or the others would wait for it. */
    CHECK_CLASS(MPI_Win_allocate(rank == 0 ? 1L << 60 : 8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
                MPI_ERR_NO_MEM);
    CHECK_EQ(MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win), MPI_SUCCESS);
    stale = win;
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    MPI_Win_unlock(right, win);
    MPI_Win_free(&win);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, right, 0, stale), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_WIN);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_WIN);
}

static void fatal_access(enum flavor flavor) {
    struct window w = open_window_on(MPI_COMM_WORLD, flavor, BYTES);
    if (rank == 1) {
        MPI_Aint first = w.of[0].start + BYTES - 8;
        printf(flavor == DYNAMIC ? "%#lx\n" : "%ld\n", first);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w.win);
        MPI_Put(ones, 3, MPI_LONG, 0, at(&w, 0, BYTES - 8), 3, MPI_LONG, w.win);
        MPI_Win_unlock(0, w.win);
    }
    close_window(&w);
}

/* MPI_PROC_NULL stands for the first rank that has memory, whether or not loads reach it. */
static void query_of_created_window(void) {
    long cell, *base;
    MPI_Aint bytes;
    int unit;
    MPI_Win win;
    MPI_Win_create(&cell, sizeof cell, rank + 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &base);
    CHECK_EQ(unit, 1);
    CHECK_EQ(bytes, rank == 0 ? sizeof cell : 0);
    MPI_Win_free(&win);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (enum flavor flavor = 0; flavor < FLAVORS && argc > 1; flavor++)
        if (strcmp(argv[1], flavor_name(flavor)) == 0)
            fatal_access(flavor);
    ON_EVERY_FLAVOR(mistakes_leave_no_trace, BYTES);
    detached_memory();
    bad_windows();
    query_of_created_window();
    return finish_test();
}
