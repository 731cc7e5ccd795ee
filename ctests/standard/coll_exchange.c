/* Allgather and alltoall. With MPI_IN_PLACE the other send arguments are null. */
#include "scenario.h"

#define UNLESS_IN_PLACE(s, value, otherwise) ((s)->in_place ? (otherwise) : (value))
#define SEND_TYPE(s) UNLESS_IN_PLACE(s, (s)->send.type, MPI_DATATYPE_NULL)

/* Returns this rank's send count. */
static int prepare_allgather(struct scenario *s, int uneven) {
    struct blocks *blocks = &s->receive.blocks;
    for (int i = 0; i < s->peers; i++) {
        set_block(blocks, i, uneven ? uneven_count(s, s->ids[i], 0) : s->count,
                  uneven ? uneven_start(s, i) : i * s->count);
        put_block(s, &s->want, blocks->displacements[i], blocks->counts[i], s->ids[i], 0);
    }
    int count = uneven ? uneven_count(s, rank, 0) : s->count;
    if (s->in_place)
        put_block(s, &s->receive, blocks->displacements[s->me], count, rank, 0);
    else
        put_block(s, &s->send, 0, count, rank, 0);
    return UNLESS_IN_PLACE(s, count, 0);
}

static void allgather(struct scenario *s) {
    int count = prepare_allgather(s, 0);
    COLLECTIVE(s, MPI_Allgather, MPI_Iallgather, send_or_in_place(s), count, SEND_TYPE(s), s->receive.data,
               s->count, s->receive.type);
}

static void allgatherv(struct scenario *s) {
    int count = prepare_allgather(s, 1);
    COLLECTIVE(s, MPI_Allgatherv, MPI_Iallgatherv, send_or_in_place(s), count, SEND_TYPE(s), s->receive.data,
               COUNTS(s, receive), DISPLACEMENTS(s, receive), s->receive.type);
}

static void prepare_alltoall(struct scenario *s, int uneven) {
    for (int i = 0; i < s->peers; i++) {
        int count = uneven ? uneven_count(s, rank, s->ids[i]) : s->count;
        int out_start = i * s->count, in_start = uneven ? uneven_start(s, i) : out_start;
        set_block(&s->send.blocks, i, count, out_start);
        set_block(&s->receive.blocks, i, count, in_start);
        put_block(s, &s->want, in_start, count, s->ids[i], rank);
        if (s->in_place)
            put_block(s, &s->receive, in_start, count, rank, s->ids[i]);
        else
            put_block(s, &s->send, out_start, count, rank, s->ids[i]);
    }
}

static void alltoall(struct scenario *s) {
    prepare_alltoall(s, 0);
    COLLECTIVE(s, MPI_Alltoall, MPI_Ialltoall, send_or_in_place(s), UNLESS_IN_PLACE(s, s->count, 0),
               SEND_TYPE(s), s->receive.data, s->count, s->receive.type);
}

static void alltoallv(struct scenario *s) {
    prepare_alltoall(s, 1);
    COLLECTIVE(s, MPI_Alltoallv, MPI_Ialltoallv, send_or_in_place(s),
               UNLESS_IN_PLACE(s, COUNTS(s, send), NULL), UNLESS_IN_PLACE(s, DISPLACEMENTS(s, send), NULL),
               SEND_TYPE(s), s->receive.data, COUNTS(s, receive), DISPLACEMENTS(s, receive), s->receive.type);
}

static void alltoallw(struct scenario *s) {
    prepare_alltoall(s, 1);
    use_bytes_and_types(&s->send, s->peers);
    use_bytes_and_types(&s->receive, s->peers);
    COLLECTIVE(s, MPI_Alltoallw, MPI_Ialltoallw, send_or_in_place(s),
               UNLESS_IN_PLACE(s, COUNTS(s, send), NULL), UNLESS_IN_PLACE(s, DISPLACEMENTS(s, send), NULL),
               UNLESS_IN_PLACE(s, s->send.blocks.types, NULL), s->receive.data, COUNTS(s, receive),
               DISPLACEMENTS(s, receive), s->receive.blocks.types);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    run_scenarios("allgather", allgather, INTRA_AND_INTER);
    run_scenarios("allgatherv", allgatherv, INTRA_AND_INTER);
    run_scenarios("alltoall", alltoall, INTRA_AND_INTER);
    run_scenarios("alltoallv", alltoallv, INTRA_AND_INTER);
    run_scenarios("alltoallw", alltoallw, INTRA_AND_INTER);
    return finish_test();
}
