/* Making windows, and what they carry: attributes, names, hints, groups and error handlers. */
#include "window.h"

enum { BYTES = 48 };

static void *attribute(MPI_Win win, int key) {
    void *value;
    int found;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static void predefined_attributes(struct window *w) {
    const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE,
                           MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_SHARED};
    CHECK(attribute(w->win, MPI_WIN_BASE) == (w->flavor == DYNAMIC ? MPI_BOTTOM : w->base));
    CHECK_EQ(*(MPI_Aint *)attribute(w->win, MPI_WIN_SIZE), w->flavor == DYNAMIC ? 0 : BYTES);
    CHECK_EQ(*(int *)attribute(w->win, MPI_WIN_DISP_UNIT), w->of[w->me].unit);
    CHECK_EQ(*(int *)attribute(w->win, MPI_WIN_CREATE_FLAVOR), flavors[w->flavor]);
    CHECK_EQ(*(int *)attribute(w->win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
}

static void identity(struct window *w) {
    char name[MPI_MAX_OBJECT_NAME];
    int length, comparison;
    MPI_Win_set_name(w->win, "the halo");
    MPI_Win_get_name(w->win, name, &length);
    CHECK(strcmp(name, "the halo") == 0 && length == 8);

    MPI_Group of_window, of_comm;
    MPI_Win_get_group(w->win, &of_window);
    MPI_Comm_group(w->comm, &of_comm);
    MPI_Group_compare(of_window, of_comm, &comparison);
    CHECK_EQ(comparison, MPI_IDENT);
    MPI_Group_free(&of_window);
    MPI_Group_free(&of_comm);

    CHECK(MPI_Win_f2c(MPI_Win_c2f(w->win)) == w->win);
    CHECK(MPI_Win_f2c(MPI_Win_c2f(MPI_WIN_NULL)) == MPI_WIN_NULL);
}

static void names_of_null_handles(void) {
    char names[3][MPI_MAX_OBJECT_NAME];
    int lengths[3];
    describe("names of null handles");
    MPI_Win_get_name(MPI_WIN_NULL, names[0], &lengths[0]);
    MPI_Comm_get_name(MPI_COMM_NULL, names[1], &lengths[1]);
    MPI_Type_get_name(MPI_DATATYPE_NULL, names[2], &lengths[2]);
    CHECK(strcmp(names[0], "MPI_WIN_NULL") == 0 && strcmp(names[1], "MPI_COMM_NULL") == 0);
    CHECK(strcmp(names[2], "MPI_DATATYPE_NULL") == 0);
    CHECK_ARRAY(lengths, 12, 13, 17);
}

static struct {
    MPI_Win win;
    int key, calls;
    void *value;
} seen;

static int record_deletion(MPI_Win win, int key, void *value, void *state) {
    CHECK(state == &seen);
    seen.win = win, seen.key = key, seen.value = value, seen.calls++;
    return MPI_SUCCESS;
}

static void keyvals(void) {
    int key, quiet, found, values[3];
    void *value;
    describe("keyvals");
    struct window w = open_window(ALLOCATED, BYTES);
    MPI_Win win = w.win;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, record_deletion, &key, &seen);
    MPI_Win_create_keyval(MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN, &quiet, NULL);
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(!found);
    MPI_Win_set_attr(win, key, &values[0]);
    MPI_Win_set_attr(win, quiet, &quiet);
    MPI_Win_set_attr(win, key, &values[1]);
    CHECK(seen.calls == 1 && seen.win == win && seen.key == key && seen.value == &values[0]);
    CHECK(attribute(win, key) == &values[1] && attribute(win, quiet) == &quiet);
    MPI_Win_delete_attr(win, key);
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(!found && seen.calls == 2 && seen.value == &values[1]);

    MPI_Win_set_attr(win, key, &values[2]);
    MPI_Win_free_keyval(&key);
    MPI_Win_free_keyval(&quiet);
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
    close_window(&w);
    CHECK(seen.calls == 3 && seen.win == win && seen.value == &values[2]);
}

static void record_error(MPI_Win *win, int *code, ...) { seen.win = *win, seen.key = *code, seen.calls++; }

static void error_handlers(struct window *w) {
    MPI_Errhandler handler, current;
    MPI_Win_get_errhandler(w->win, &current);
    CHECK(current == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&current);

    MPI_Win_create_errhandler(record_error, &handler);
    MPI_Win_set_errhandler(w->win, handler);
    MPI_Win_get_errhandler(w->win, &current);
    CHECK(current == handler);
    MPI_Errhandler_free(&current);
    MPI_Errhandler_free(&handler);
    seen.calls = 0;
    CHECK_EQ(MPI_Win_call_errhandler(w->win, MPI_ERR_OTHER), MPI_SUCCESS);
    CHECK(seen.calls == 1 && seen.win == w->win && seen.key == MPI_ERR_OTHER);

    begin_epoch(w, FENCE);
    int code = MPI_Put(w->base, 1, MPI_INT, w->ranks, 0, 1, MPI_INT, w->win);
    CHECK(code == seen.key || running_on_mpich()); /* which returns success after a user's handler */
    CHECK(seen.calls == 2 && seen.win == w->win && class_of(seen.key) == MPI_ERR_RANK);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Get(w->base, -1, MPI_INT, 0, 0, -1, MPI_INT, w->win), MPI_ERR_COUNT);
    CHECK_EQ(seen.calls, 2);
    end_epoch(w, FENCE);
}

static MPI_Info info_with(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Info_set(info, "no_such_hint", "true");
    return info;
}

static void check_hint(MPI_Win win, const char *key, const char *want) {
    char value[64];
    int found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, key, sizeof value - 1, value, &found);
    describe("hint %s is %s", key, found ? value : "absent");
    CHECK(want ? found && strcmp(value, want) == 0 : !found);
    MPI_Info_free(&info);
}

/* A window reports the standard's hints, with their defaults, and no hint that it does not know. */
static void hints(void) {
    MPI_Win win;
    void *base;
    MPI_Info info = info_with("accumulate_ordering", "none");
    MPI_Win_allocate(BYTES, 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    check_hint(win, "accumulate_ordering", "none");
    check_hint(win, "no_locks", "false");
    check_hint(win, "accumulate_ops", "same_op_no_op");
    check_hint(win, "no_such_hint", NULL);
    info = info_with("accumulate_ops", "same_op");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    check_hint(win, "accumulate_ops", "same_op");
    check_hint(win, "accumulate_ordering", "none");
    MPI_Win_free(&win);
}

/* Some ranks expose nothing, and the others differ. */
static MPI_Aint uneven_bytes(int owner) { return owner % 3 == 1 ? 0 : 8 * (owner * 700 + 1); }

static void uneven_sizes(enum flavor flavor) {
    describe("uneven sizes, %s window", flavor_name(flavor));
    struct window w = open_window_on(MPI_COMM_WORLD, flavor, uneven_bytes(rank));
    int ranks[MOST_RANKS];
    long one = 1;
    MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, w.comm);
    begin_epoch(&w, LOCK_ALL);
    for (int target = 0; target < w.ranks; target++) {
        MPI_Aint bytes = uneven_bytes(ranks[target]);
        MPI_Accumulate(&one, bytes > 0, MPI_LONG, target, at(&w, target, bytes > 0 ? bytes - 8 : 0),
                       bytes > 0, MPI_LONG, MPI_SUM, w.win);
    }
    end_epoch(&w, LOCK_ALL);
    if (uneven_bytes(rank) > 0)
        CHECK_EQ(((long *)w.base)[uneven_bytes(rank) / 8 - 1], w.ranks);
    close_window(&w);
}

/* The window outlives its communicator, and its base has no alignment. */
static void odd_base_and_unit(void) {
    char memory[32] = {0};
    MPI_Comm comm;
    MPI_Win win;
    describe("odd base and unit");
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Win_create(memory + 1, 30, 3, MPI_INFO_NULL, comm, &win);
    MPI_Comm_free(&comm);
    MPI_Win_fence(0, win);
    MPI_Put("abc", 3, MPI_CHAR, right, 9, 3, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    CHECK_ARRAY(memory + 27, 0, 'a', 'b', 'c', 0);

    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_free(&win);
}

/* Ranks reach each other's parts with loads and stores. The parts adjoin, unless a hint lets them not. */
static void shared_memory(const char *may_have_gaps) {
    MPI_Comm host;
    MPI_Win win;
    char *mine, *part, *end = NULL;
    MPI_Aint bytes;
    int unit;
    describe("shared memory, alloc_shared_noncontig=%s", may_have_gaps);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    int me = rank_in(host), ranks = size_of(host);
    MPI_Info info = info_with("alloc_shared_noncontig", may_have_gaps);
#define PART_BYTES(owner) ((owner) % 3 == 0 && ranks > 1 ? 0 : MOST_RANKS + (owner))
    MPI_Win_allocate_shared(PART_BYTES(me), me + 1, info, host, &mine, &win);
    MPI_Info_free(&info);

    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (int owner = 0; owner < ranks; owner++) {
        MPI_Win_shared_query(win, owner, &bytes, &unit, &part);
        CHECK_EQ(bytes, PART_BYTES(owner));
        if (bytes == 0) {
            CHECK(part == NULL || strcmp(may_have_gaps, "false") == 0);
            continue;
        }
        CHECK_EQ(unit, owner + 1);
        CHECK(owner != me || part == mine);
        CHECK(end == NULL || part == end || strcmp(may_have_gaps, "true") == 0);
        end = part + bytes;
        part[me] = me + owner;
    }
    MPI_Win_sync(win);
    MPI_Barrier(host);
    MPI_Win_sync(win);
    for (int writer = 0; writer < ranks && PART_BYTES(me) > 0; writer++)
        CHECK_EQ(mine[writer], writer + me);

    /* MPI_PROC_NULL names the first part that is not empty. */
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &part);
    CHECK(bytes == PART_BYTES(ranks > 1) && part[0] == (ranks > 1));
#if MPI_VERSION >= 4
    MPI_Aint wide_unit;
    MPI_Win_shared_query_c(win, ranks > 1, &bytes, &wide_unit, &end);
    CHECK(end == part && wide_unit == 1 + (ranks > 1));
#endif
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Comm_free(&host);
}

/* Regions come and go inside an epoch, with no other rank taking part. */
static void attaching(void) {
    enum { REGIONS = 12 };
    MPI_Win win;
    long *regions[REGIONS];
    MPI_Aint mine[REGIONS], theirs[REGIONS];
    describe("attaching");
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(0, win);
    for (long round = 0; round < 3; round++) {
        for (int i = 0; i < REGIONS; i++) {
            regions[i] = allocate((i * round * 300 + 2) * sizeof(long));
            MPI_Win_attach(win, regions[i], (i * round * 300 + 2) * sizeof(long));
            MPI_Get_address(regions[i], &mine[i]);
        }
        MPI_Win_sync(win);
        MPI_Sendrecv(mine, REGIONS, MPI_AINT, left, 0, theirs, REGIONS, MPI_AINT, right, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        for (long i = 0; i < REGIONS; i++) {
            MPI_Put(&i, 1, MPI_LONG, right, MPI_Aint_add(theirs[i], (i * round * 300 + 1) * sizeof(long)), 1,
                    MPI_LONG, win);
            MPI_Win_flush(right, win);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_sync(win);
        for (int turn = 0; turn < REGIONS; turn++) {
            int i = turn * 5 % REGIONS;
            CHECK_ARRAY(regions[i] + i * round * 300, 0, i);
            MPI_Win_detach(win, regions[i]);
            free(regions[i]);
        }
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    ON_EVERY_FLAVOR(predefined_attributes, BYTES);
    ON_EVERY_FLAVOR(identity, BYTES);
    names_of_null_handles();
    keyvals();
    /* A window does not inherit its communicator's handler. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    ON_EVERY_FLAVOR(error_handlers, BYTES);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    hints();
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
        uneven_sizes(flavor);
    odd_base_and_unit();
    shared_memory("false");
    shared_memory("true");
    attaching();
    return finish_test();
}
