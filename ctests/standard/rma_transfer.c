/* Puts, gets and accumulates: each form of call, with each layout on each side, in each kind of epoch on
 * each flavor of window. Whole buffers are compared, gaps too. */
#include "window.h"
#include <stddef.h>

enum operation { PUT, GET, ADD, REPLACE, FETCH_ADD, FETCH_REPLACE, FETCH_ONLY, OPERATIONS };
enum shape { DENSE, SHIFTED, VECTOR, RESIZED, SHUFFLED, BACKWARD, SUBARRAY, STRUCTS, SHAPES };

/* An even number of ints, laid out in a slot of a buffer. */
struct side {
    MPI_Datatype type;
    int count, start; /* the slot's cell whose address goes into the call */
};

static int cells_for(int ints) { return 3 * ints + 8; }

static int cell_of(enum shape shape, int ints, int i) {
    switch (shape) {
    case DENSE:
        return i;
    case SHIFTED:
        return i + 3;
    case VECTOR:
        return i / 2 * 5 + i % 2;
    case RESIZED:
        return 3 * i;
    case SHUFFLED:
        return (ints / 2 - 1 - i / 2) * 3 + i % 2;
    case BACKWARD:
        return 2 * (ints - i);
    case SUBARRAY:
        return (i / 2 + 1) * 4 + 1 + i % 2;
    default:
        return 2 * i;
    }
}

static struct side new_side(enum shape shape, int ints) {
    struct side s = {MPI_INT, ints > 0, 0};
    int pairs = ints > 0 ? ints / 2 : 1;
    if (shape == DENSE) {
        s.count = ints;
        return s;
    } else if (shape == SHIFTED) {
        MPI_Type_create_hindexed(1, &ints, (MPI_Aint[]){3 * sizeof(int)}, MPI_INT, &s.type);
    } else if (shape == VECTOR) {
        s.count = 1; /* of an empty type, if there are no ints */
        MPI_Type_vector(ints / 2, 2, 5, MPI_INT, &s.type);
    } else if (shape == RESIZED) {
        s.count = ints;
        MPI_Type_create_resized(MPI_INT, 0, 3 * sizeof(int), &s.type);
    } else if (shape == SHUFFLED) {
        int *starts = allocate(pairs * sizeof(int));
        for (int i = 0; i < pairs; i++)
            starts[i] = cell_of(shape, 2 * pairs, 2 * i);
        MPI_Type_create_indexed_block(pairs, 2, starts, MPI_INT, &s.type);
        free(starts);
    } else if (shape == BACKWARD) {
        s.start = 2 * ints;
        MPI_Type_vector(ints, 1, -2, MPI_INT, &s.type);
    } else if (shape == SUBARRAY) {
        MPI_Type_create_subarray(2, (int[]){pairs + 1, 4}, (int[]){pairs, 2}, (int[]){1, 1}, MPI_ORDER_C,
                                 MPI_INT, &s.type);
    } else {
        MPI_Datatype members[2];
        MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &members[0]);
        members[1] = members[0];
        s.count = ints / 2;
        MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 2 * sizeof(int)}, members, &s.type);
        MPI_Type_free(&members[0]);
    }
    MPI_Type_commit(&s.type);
    return s;
}

struct batch {
    enum operation operation;
    enum epoch epoch;
    int ints, slots, turn;
};

/* SHAPES * SHAPES slots meet every pair of origin and target. */
static enum shape origin_shape(const struct batch *b, int slot) { return (slot + b->turn) % SHAPES; }
static enum shape target_shape(const struct batch *b, int slot) {
    return (slot + slot / SHAPES + b->turn / SHAPES + b->turn) % SHAPES;
}
static enum shape result_shape(const struct batch *b, int slot) { return (3 * slot + b->turn / 2) % SHAPES; }

enum buffer { ORIGIN = 1, TARGET, RESULT };

static int initial(enum buffer buffer, int owner, int cell) { return (cell * 4 + buffer) * 8 + owner % 8; }

static int *fill(int *cells, int count, enum buffer buffer, int owner) {
    for (int i = 0; i < count; i++)
        cells[i] = initial(buffer, owner, i);
    return cells;
}

static int *new_cells(int count, enum buffer buffer, int owner) {
    return fill(allocate(count * sizeof(int)), count, buffer, owner);
}

static void check_and_free(const int *got, int *want, int count) {
    if (memcmp(got, want, count * sizeof(int)) != 0)
        for (int i = 0; i < count; i++)
            CHECK_EQ(got[i], want[i]);
    free(want);
}

#define ISSUE(plain, with_request, ...)                                                                      \
    (request ? NARROW_OR_WIDE(wide, with_request, __VA_ARGS__, w->win, request)                              \
             : NARROW_OR_WIDE(wide, plain, __VA_ARGS__, w->win))

/* The datatypes are freed while the operation is pending. */
static void issue(struct window *w, const struct batch *b, int slot, int *origin, int *result,
                  MPI_Request *request, int wide) {
    struct side o = new_side(origin_shape(b, slot), b->ints), t = new_side(target_shape(b, slot), b->ints),
                r = new_side(result_shape(b, slot), b->ints);
    int first = slot * cells_for(b->ints);
    MPI_Aint where = at(w, w->next, (first + t.start) * sizeof(int));
    MPI_Op op = b->operation == ADD || b->operation == FETCH_ADD ? MPI_SUM
                : b->operation == FETCH_ONLY                     ? MPI_NO_OP
                                                                 : MPI_REPLACE;
    origin += first + o.start, result += first + r.start;
    if (b->operation == PUT)
        ISSUE(MPI_Put, MPI_Rput, origin, o.count, o.type, w->next, where, t.count, t.type);
    else if (b->operation == GET)
        ISSUE(MPI_Get, MPI_Rget, result, r.count, r.type, w->next, where, t.count, t.type);
    else if (b->operation < FETCH_ADD)
        ISSUE(MPI_Accumulate, MPI_Raccumulate, origin, o.count, o.type, w->next, where, t.count, t.type, op);
    else
        ISSUE(MPI_Get_accumulate, MPI_Rget_accumulate, origin, o.count, o.type, result, r.count, r.type,
              w->next, where, t.count, t.type, op);
    for (struct side **s = (struct side *[]){&o, &t, &r, NULL}; *s; s++)
        if ((*s)->type != MPI_INT)
            MPI_Type_free(&(*s)->type);
}

static int *expected_result(const struct window *w, const struct batch *b, int cells) {
    int *want = new_cells(cells, RESULT, w->me);
    for (int slot = 0; slot < b->slots && (b->operation == GET || b->operation >= FETCH_ADD); slot++)
        for (int i = 0, first = slot * cells_for(b->ints); i < b->ints; i++)
            want[first + cell_of(result_shape(b, slot), b->ints, i)] =
                initial(TARGET, w->next, first + cell_of(target_shape(b, slot), b->ints, i));
    return want;
}

static int *expected_target(const struct window *w, const struct batch *b, int cells) {
    int *want = new_cells(cells, TARGET, w->me), adds = b->operation == ADD || b->operation == FETCH_ADD;
    for (int slot = 0; slot < b->slots && b->operation != GET && b->operation != FETCH_ONLY; slot++)
        for (int i = 0, first = slot * cells_for(b->ints); i < b->ints; i++) {
            int *cell = &want[first + cell_of(target_shape(b, slot), b->ints, i)];
            *cell = adds * *cell +
                    initial(ORIGIN, w->previous, first + cell_of(origin_shape(b, slot), b->ints, i));
        }
    return want;
}

static void run_batch(struct window *w, const struct batch *b) {
    static const char *names[] = {"put", "get", "add", "replace", "fetch add", "fetch replace", "fetch only"};
    describe("%s of %d ints, %s, %s window, turn %d", names[b->operation], b->ints, epoch_name(b->epoch),
             flavor_name(w->flavor), b->turn);
    int cells = b->slots * cells_for(b->ints), with_requests = b->epoch >= LOCK_EXCLUSIVE && b->turn % 2;
    int *origin = new_cells(cells, ORIGIN, w->me), *result = new_cells(cells, RESULT, w->me);
    MPI_Request requests[SHAPES * SHAPES];
    fill(w->base, cells, TARGET, w->me);

    begin_epoch(w, b->epoch);
    for (int slot = 0; slot < b->slots; slot++)
        issue(w, b, slot, origin, result, with_requests ? &requests[slot] : NULL, (slot + b->turn) % 3 == 0);
    if (with_requests) {
        /* That gives the results, and lets the origin buffer change. */
        MPI_Waitall(b->slots, requests, MPI_STATUSES_IGNORE);
        check_and_free(result, expected_result(w, b, cells), cells);
        check_and_free(origin, new_cells(cells, ORIGIN, w->me), cells);
        memset(origin, -1, cells * sizeof(int));
    }
    end_epoch(w, b->epoch);

    check_and_free(result, expected_result(w, b, cells), cells);
    check_and_free(w->base, expected_target(w, b, cells), cells);
    free(origin), free(result);
}

enum { MEDIUM = 1500, LARGE = 17002, LARGE_SLOTS = 2, DENSE_INTS = 300000 };

static void every_combination(struct window *w) {
    static int turn;
    for (enum operation operation = 0; operation < OPERATIONS; operation++) {
        for (enum epoch epoch = 0; epoch < EPOCHS; epoch++)
            run_batch(w,
                      &(struct batch){operation, epoch, epoch == LOCK_ALL ? 2 : 6, SHAPES * SHAPES, turn++});
        run_batch(w, &(struct batch){operation, (operation + w->flavor) % EPOCHS, 0, SHAPES, turn++});
        run_batch(w,
                  &(struct batch){operation, (operation + w->flavor + 1) % EPOCHS, MEDIUM, SHAPES, turn++});
        if ((operation + w->flavor) % 2)
            run_batch(w, &(struct batch){operation, operation % EPOCHS, LARGE, LARGE_SLOTS, turn});
    }
}

/* Megabytes in one piece, ending at the window's last byte. */
static void large_and_dense(struct window *w) {
    const int ints = DENSE_INTS;
    int *out = new_cells(ints, ORIGIN, w->me), *in = new_cells(ints, RESULT, w->me);
    begin_epoch(w, LOCK_ALL);
    MPI_Put(out, ints, MPI_INT, w->next, at(w, w->next, 0), ints, MPI_INT, w->win);
    MPI_Win_flush(w->next, w->win);
    MPI_Get_accumulate(out, ints, MPI_INT, in, ints, MPI_INT, w->next, at(w, w->next, 0), ints, MPI_INT,
                       MPI_BXOR, w->win);
    MPI_Accumulate(out, ints, MPI_INT, w->next, at(w, w->next, 0), ints, MPI_INT, MPI_SUM, w->win);
    MPI_Win_flush(w->next, w->win);
    CHECK(memcmp(in, out, ints * sizeof(int)) == 0);
    memset(in, 0, ints * sizeof(int));
    MPI_Get(in, ints, MPI_INT, w->next, at(w, w->next, 0), ints, MPI_INT, w->win);
    end_epoch(w, LOCK_ALL);
    check_and_free(in, out, ints);
    check_and_free(w->base, new_cells(ints, ORIGIN, w->previous), ints);
    free(in);
}

static void null_target(struct window *w) {
    for (enum epoch epoch = 0; epoch < EPOCHS; epoch++) {
        int out = 1, in = 2;
        MPI_Request requests[4];
        begin_epoch(w, epoch);
        MPI_Put(&out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, w->win);
        MPI_Get(&in, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, w->win);
        MPI_Accumulate(&out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, MPI_SUM, w->win);
        MPI_Get_accumulate(&out, 1, MPI_INT, &in, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, MPI_SUM, w->win);
        MPI_Fetch_and_op(&out, &in, MPI_INT, MPI_PROC_NULL, 0, MPI_SUM, w->win);
        MPI_Compare_and_swap(&out, &out, &in, MPI_INT, MPI_PROC_NULL, 0, w->win);
        if (epoch >= LOCK_EXCLUSIVE) {
            MPI_Rput(&out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, w->win, &requests[0]);
            MPI_Rget(&in, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, w->win, &requests[1]);
            MPI_Raccumulate(&out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, MPI_SUM, w->win, &requests[2]);
            MPI_Rget_accumulate(&out, 1, MPI_INT, &in, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, MPI_SUM,
                                w->win, &requests[3]);
            MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        }
        end_epoch(w, epoch);
        CHECK_EQ(in, 2);
        CHECK_EQ(*(int *)w->base, 0);
    }
}

/* Mixed fields, from and to absolute addresses. */
static void records_at_bottom(struct window *w) {
    struct record {
        char letter;
        double weight;
        short code;
    } out = {'a' + w->me, w->me + 0.5, -w->me}, in = {0}, *mine = w->base;
    MPI_Datatype fields[] = {MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, types[3];
    for (int i = 0; i < 3; i++) {
        MPI_Aint start = 0;
        if (i < 2)
            MPI_Get_address(i == 0 ? &out : &in, &start);
        MPI_Aint places[] = {start, start + offsetof(struct record, weight),
                             start + offsetof(struct record, code)};
        MPI_Type_create_struct(3, (int[]){1, 1, 1}, places, fields, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    begin_epoch(w, FENCE);
    MPI_Put(MPI_BOTTOM, 1, types[0], w->next, at(w, w->next, 0), 1, types[2], w->win);
    MPI_Win_fence(0, w->win);
    MPI_Get(MPI_BOTTOM, 1, types[1], w->next, at(w, w->next, 0), 1, types[2], w->win);
    end_epoch(w, FENCE);
    CHECK(in.letter == out.letter && in.weight == out.weight && in.code == out.code);
    CHECK(mine->letter == 'a' + w->previous && mine->weight == w->previous + 0.5 &&
          mine->code == -w->previous);
    for (int i = 0; i < 3; i++)
        MPI_Type_free(&types[i]);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    ON_EVERY_FLAVOR(every_combination, LARGE_SLOTS * cells_for(LARGE) * sizeof(int));
    ON_EVERY_FLAVOR(large_and_dense, DENSE_INTS * sizeof(int));
    ON_EVERY_FLAVOR(null_target, 8);
    ON_EVERY_FLAVOR(records_at_bottom, 32);
    return finish_test();
}
