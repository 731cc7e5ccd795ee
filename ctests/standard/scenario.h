/* Runs a test of one collective in every scenario: each kind of communicator, form
 * of the call, count, layout and use of MPI_IN_PLACE.
 *
 * A test fills `send`, writes what `receive` should become into `want`, and makes
 * its call through COLLECTIVE. It runs twice with different data, and a persistent
 * request is restarted for the second round. Whole buffers are compared, gaps too. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include "check.h"

enum { MAX_RANKS = 64, ROUNDS = 2, GAP = -1 };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

/* Counts and displacements at both widths; COUNTS and DISPLACEMENTS pick one. */
struct blocks {
    int counts[MAX_RANKS], displacements[MAX_RANKS];
    MPI_Count wide_counts[MAX_RANKS];
    MPI_Aint wide_displacements[MAX_RANKS];
    MPI_Datatype types[MAX_RANKS];
};

/* An array of ints, `stride` apart. */
struct buffer {
    int *data, stride;
    MPI_Datatype type;
    struct blocks blocks;
};

struct scenario {
    MPI_Comm comm;
    int inter, me, members;     /* this rank's place in its own group */
    int peers, ids[MAX_RANKS];  /* the ranks that it exchanges with, and their world ranks */
    int root, root_id;          /* the root argument, and the root's world rank */
    int is_root, talks_to_root; /* on an intercommunicator a rank may be neither */
    enum form form;
    int wide, in_place, count, round;
    struct buffer send, receive, want;
    MPI_Request request;
};

#if MPI_VERSION >= 4
#define BY_WIDTH(s, narrow_form, wide_form) ((s)->wide ? (wide_form) : (narrow_form))
#else /* Open MPI 5.0 has no large-count calls */
#define BY_WIDTH(s, narrow_form, wide_form) (narrow_form)
#endif

#define COUNTS(s, side) BY_WIDTH(s, (void *)(s)->side.blocks.counts, (void *)(s)->side.blocks.wide_counts)
#define DISPLACEMENTS(s, side)                                                                               \
    BY_WIDTH(s, (void *)(s)->side.blocks.displacements, (void *)(s)->side.blocks.wide_displacements)
#define AT_WIDTH(s, function, ...) BY_WIDTH(s, function(__VA_ARGS__), function##_c(__VA_ARGS__))

#define COLLECTIVE(s, blocking, nonblocking, ...)                                                            \
    do {                                                                                                     \
        if ((s)->form == BLOCKING)                                                                           \
            AT_WIDTH(s, blocking, __VA_ARGS__, (s)->comm);                                                   \
        else if ((s)->form == NONBLOCKING)                                                                   \
            AT_WIDTH(s, nonblocking, __VA_ARGS__, (s)->comm, &(s)->request);                                 \
        else if ((s)->round == 0)                                                                            \
            AT_WIDTH(s, blocking##_init, __VA_ARGS__, (s)->comm, MPI_INFO_NULL, &(s)->request);              \
        if ((s)->form == PERSISTENT)                                                                         \
            MPI_Start(&(s)->request);                                                                        \
        MPI_Wait(&(s)->request, MPI_STATUS_IGNORE);                                                          \
    } while (0)

/* Element `index` of the block that world rank `from` addresses to `to`. */
static inline int datum(const struct scenario *s, int from, int to, int index) {
    return ((index * ROUNDS + s->round) % 100003 * MAX_RANKS + from) * MAX_RANKS + to;
}

static inline void put_block(const struct scenario *s, struct buffer *b, int start, int n, int from, int to) {
    for (int i = 0; i < n; i++)
        b->data[(start + i) * b->stride] = datum(s, from, to, i);
}

static inline void set_block(struct blocks *b, int peer, int count, int displacement) {
    b->wide_counts[peer] = b->counts[peer] = count;
    b->wide_displacements[peer] = b->displacements[peer] = displacement;
}

/* For the v forms: a count that varies with the pair of ranks, and is sometimes zero. */
static inline int uneven_count(const struct scenario *s, int a, int b) {
    return (a + b) % 4 == 2 ? 0 : s->count - (s->count > 1 && (a + b) % 2);
}

/* For the v forms: blocks lie in reverse order, with gaps between. */
static inline int uneven_start(const struct scenario *s, int peer) {
    return (s->peers - 1 - peer) * (s->count + 1);
}

/* For the w forms. Either type can name a single element, so types vary with the peer. */
static inline void use_bytes_and_types(struct buffer *b, int peers) {
    for (int i = 0; i < peers; i++) {
        int count = b->blocks.counts[i];
        set_block(&b->blocks, i, count, b->blocks.displacements[i] * b->stride * (int)sizeof(int));
        b->blocks.types[i] = count <= 1 && i % 2 ? MPI_INT : b->type;
    }
}

static inline const void *send_or_in_place(const struct scenario *s) {
    return s->in_place ? MPI_IN_PLACE : s->send.data;
}

static inline void join_scenario(struct scenario *s, MPI_Comm comm) {
    MPI_Group peers, world;
    s->comm = comm, s->me = rank_in(comm), s->members = size_of(comm);
    MPI_Comm_test_inter(comm, &s->inter);
    (s->inter ? MPI_Comm_remote_group : MPI_Comm_group)(comm, &peers);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_size(peers, &s->peers);
    for (int i = 0; i < s->peers; i++)
        MPI_Group_translate_ranks(peers, 1, &i, world, &s->ids[i]);
    MPI_Group_free(&peers);
    MPI_Group_free(&world);
}

/* Roots take turns; on an intercommunicator, across both groups. */
static inline void choose_root(struct scenario *s, int turn) {
    s->root_id = s->inter ? turn % size : s->ids[turn % s->peers];
    s->is_root = s->root_id == rank;
    s->root = s->is_root ? MPI_ROOT : MPI_PROC_NULL;
    s->talks_to_root = 0;
    for (int i = 0; i < s->peers; i++)
        if (s->ids[i] == s->root_id)
            s->root = i, s->talks_to_root = 1;
}

static inline void open_buffer(struct buffer *b, size_t cells, int stride) {
    b->data = allocate(cells * sizeof(int));
    b->stride = stride;
    b->type = MPI_INT;
    if (stride == 1)
        return;
    MPI_Type_create_resized(MPI_INT, 0, stride * sizeof(int), &b->type);
    MPI_Type_commit(&b->type);
}

static inline void close_buffer(struct buffer *b) {
    if (b->type != MPI_INT)
        MPI_Type_free(&b->type);
    free(b->data);
}

typedef void scenario_test(struct scenario *);

static inline void run_scenario(struct scenario *s, scenario_test *test, int send_stride,
                                int receive_stride) {
    int elements = (s->count + 1) * s->peers * (s->inter ? s->members : 1) + 1;
    /* Reductions lay out all three buffers with the receive stride. */
    size_t cells = (size_t)elements * (send_stride > receive_stride ? send_stride : receive_stride);
    struct buffer *buffers[] = {&s->send, &s->receive, &s->want};
    for (int i = 0; i < LENGTH(buffers); i++)
        open_buffer(buffers[i], cells, i == 0 ? send_stride : receive_stride);
    s->request = MPI_REQUEST_NULL;
    for (s->round = 0; s->round < ROUNDS; s->round++) {
        for (int i = 0; i < LENGTH(buffers); i++)
            memset(buffers[i]->data, GAP, cells * sizeof(int));
        test(s);
        if (memcmp(s->receive.data, s->want.data, cells * sizeof(int)) != 0)
            for (size_t i = 0; i < cells; i++)
                CHECK_EQ(s->receive.data[i], s->want.data[i]);
    }
    if (s->form == PERSISTENT)
        MPI_Request_free(&s->request);
    for (int i = 0; i < LENGTH(buffers); i++)
        close_buffer(buffers[i]);
}

/* Small counts meet every combination; the large ones are thinned to bound the time. */
static inline void run_on_comm(const char *name, scenario_test *test, MPI_Comm comm, const char *comm_name) {
    static const char *form_names[] = {"blocking", "nonblocking", "persistent"};
    static const struct {
        int count, send_stride, receive_stride, wide;
    } shapes[] = {
        {0, 1, 1, 0},   {0, 2, 3, 1},     {1, 1, 1, 0},     {1, 1, 1, 1},      {1, 2, 3, 0},
        {7, 1, 1, 0},   {7, 2, 1, 1},     {7, 1, 3, 0},     {64, 1, 1, 0},     {700, 1, 1, 1},
        {700, 2, 3, 0}, {20011, 1, 1, 0}, {20011, 3, 2, 1}, {270001, 1, 1, 0},
    };
    struct scenario s;
    join_scenario(&s, comm);
    for (int i = 0, turn = 0; i < LENGTH(shapes) - (comm != MPI_COMM_WORLD); i++, turn++)
        for (s.form = 0; s.form < FORMS; s.form++)
            for (s.in_place = 0; s.in_place <= !s.inter; s.in_place++) {
                s.count = shapes[i].count, s.wide = shapes[i].wide;
                choose_root(&s, turn++);
                describe("%s %s%s%s on %s: count %d, strides %d and %d, root %d", form_names[s.form], name,
                         s.wide ? "_c" : "", s.in_place ? " in place" : "", comm_name, s.count,
                         shapes[i].send_stride, shapes[i].receive_stride, s.root_id);
                run_scenario(&s, test, shapes[i].send_stride, shapes[i].receive_stride);
            }
}

enum { INTRA_ONLY, INTRA_AND_INTER };

static inline void run_scenarios(const char *name, scenario_test *test, int kinds) {
    CHECK(size <= MAX_RANKS);
    run_on_comm(name, test, MPI_COMM_WORLD, "the world");
    if (size == 1)
        return;
    /* Two groups, of unequal size where possible, each in reverse order. */
    MPI_Comm part, inter;
    int in_small_part = rank % 3 == 1;
    MPI_Comm_split(MPI_COMM_WORLD, in_small_part, -rank, &part);
    run_on_comm(name, test, part, "a part");
    if (kinds == INTRA_AND_INTER) {
        /* The leaders are world ranks 0 and 1, last in their groups. */
        MPI_Intercomm_create(part, size_of(part) - 1, MPI_COMM_WORLD, !in_small_part, 0, &inter);
        run_on_comm(name, test, inter, "an intercommunicator");
        MPI_Comm_free(&inter);
    }
    MPI_Comm_free(&part);
}

#endif
