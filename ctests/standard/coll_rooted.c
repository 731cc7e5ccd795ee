/* Broadcast, gather and scatter. Arguments that matter only at the root are null elsewhere. */
#include "scenario.h"

#define AT_ROOT(s, value, otherwise) ((s)->is_root ? (value) : (otherwise))

static void bcast(struct scenario *s) {
    /* The root's type differs from the others', with the same signature. */
    struct buffer *mine = s->is_root ? &s->send : &s->receive;
    if (s->is_root)
        put_block(s, mine, 0, s->count, rank, 0);
    else if (s->talks_to_root)
        put_block(s, &s->want, 0, s->count, s->root_id, 0);
    COLLECTIVE(s, MPI_Bcast, MPI_Ibcast, mine->data, s->count, mine->type, s->root);
}

static void lay_out(struct scenario *s, struct blocks *blocks, int uneven) {
    for (int i = 0; i < s->peers; i++)
        set_block(blocks, i, uneven ? uneven_count(s, s->ids[i], 0) : s->count,
                  uneven ? uneven_start(s, i) : i * s->count);
}

/* Returns the send buffer argument. */
static const void *prepare_gather(struct scenario *s, int uneven, int my_count) {
    struct blocks *blocks = &s->receive.blocks;
    lay_out(s, blocks, uneven);
    put_block(s, &s->send, 0, my_count, rank, s->root_id);
    if (!s->is_root)
        return s->send.data;
    for (int i = 0; i < s->peers; i++)
        put_block(s, &s->want, blocks->displacements[i], blocks->counts[i], s->ids[i], rank);
    if (s->in_place)
        put_block(s, &s->receive, blocks->displacements[s->me], my_count, rank, rank);
    return send_or_in_place(s);
}

static void gather(struct scenario *s) {
    const void *out = prepare_gather(s, 0, s->count);
    COLLECTIVE(s, MPI_Gather, MPI_Igather, out, s->count, s->send.type, AT_ROOT(s, s->receive.data, NULL),
               AT_ROOT(s, s->count, 0), AT_ROOT(s, s->receive.type, MPI_DATATYPE_NULL), s->root);
}

static void gatherv(struct scenario *s) {
    int count = uneven_count(s, rank, 0);
    const void *out = prepare_gather(s, 1, count);
    COLLECTIVE(s, MPI_Gatherv, MPI_Igatherv, out, count, s->send.type, AT_ROOT(s, s->receive.data, NULL),
               AT_ROOT(s, COUNTS(s, receive), NULL), AT_ROOT(s, DISPLACEMENTS(s, receive), NULL),
               AT_ROOT(s, s->receive.type, MPI_DATATYPE_NULL), s->root);
}

/* Returns the receive buffer argument. */
static void *prepare_scatter(struct scenario *s, int uneven, int my_count) {
    struct blocks *blocks = &s->send.blocks;
    lay_out(s, blocks, uneven);
    for (int i = 0; s->is_root && i < s->peers; i++)
        put_block(s, &s->send, blocks->displacements[i], blocks->counts[i], rank, s->ids[i]);
    if (s->is_root && s->in_place)
        return MPI_IN_PLACE;
    if (s->talks_to_root)
        put_block(s, &s->want, 0, my_count, s->root_id, rank);
    return s->receive.data;
}

static void scatter(struct scenario *s) {
    void *in = prepare_scatter(s, 0, s->count);
    COLLECTIVE(s, MPI_Scatter, MPI_Iscatter, AT_ROOT(s, s->send.data, NULL), AT_ROOT(s, s->count, 0),
               AT_ROOT(s, s->send.type, MPI_DATATYPE_NULL), in, s->count, s->receive.type, s->root);
}

static void scatterv(struct scenario *s) {
    int count = uneven_count(s, rank, 0);
    void *in = prepare_scatter(s, 1, count);
    COLLECTIVE(s, MPI_Scatterv, MPI_Iscatterv, AT_ROOT(s, s->send.data, NULL),
               AT_ROOT(s, COUNTS(s, send), NULL), AT_ROOT(s, DISPLACEMENTS(s, send), NULL),
               AT_ROOT(s, s->send.type, MPI_DATATYPE_NULL), in, count, s->receive.type, s->root);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    run_scenarios("bcast", bcast, INTRA_AND_INTER);
    run_scenarios("gather", gather, INTRA_AND_INTER);
    run_scenarios("gatherv", gatherv, INTRA_AND_INTER);
    run_scenarios("scatter", scatter, INTRA_AND_INTER);
    run_scenarios("scatterv", scatterv, INTRA_AND_INTER);
    return finish_test();
}
