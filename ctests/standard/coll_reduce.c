/* Reductions and scans, with MPI_SUM and with a user op that does not commute. */
#include "scenario.h"

static MPI_Op compose_op;

/* An int holds the map x -> a x + b, modulo 2^15. Composing maps is associative only. */
static int compose(int first, int second) {
    enum { BITS = 15, MASK = (1 << BITS) - 1 };
    int a = (first >> BITS) * (second >> BITS), b = (first & MASK) * (second >> BITS) + (second & MASK);
    return (a & MASK) << BITS | (b & MASK);
}

static void compose_arrays(void *in, void *inout, int *length, MPI_Datatype *type) {
    MPI_Aint lb, extent;
    MPI_Type_get_extent(*type, &lb, &extent);
    int stride = (int)(extent / sizeof(int)), *first = in, *second = inout;
    for (int i = 0; i < *length * stride; i += stride)
        second[i] = compose(first[i], second[i]);
}

/* Predefined ops don't apply to derived types; plain ints get each op in turn. */
static int composing(const struct scenario *s) { return s->receive.stride > 1 || s->wide; }
static MPI_Op op_of(const struct scenario *s) { return composing(s) ? compose_op : MPI_SUM; }

/* Small enough to sum; as a map its factor is odd, so that no operand is lost. */
static int operand(const struct scenario *s, int id, int index) {
    return (int)((unsigned)datum(s, id, 0, index) * 2654435761u >> 8) | 1 << 15;
}

/* Both buffers of a reduction have the receive type. Returns the send buffer argument. */
static const void *contribute(struct scenario *s, int count, int in_place) {
    struct buffer *b = in_place ? &s->receive : &s->send;
    for (int i = 0; i < count; i++)
        b->data[i * s->receive.stride] = operand(s, rank, i);
    return in_place ? MPI_IN_PLACE : b->data;
}

/* Elements from `start` on, reduced over the first `ranks` peers. */
static void expect(struct scenario *s, int ranks, int start, int count) {
    for (int i = 0; i < count; i++) {
        int result = operand(s, s->ids[0], start + i);
        for (int r = 1; r < ranks; r++) {
            int next = operand(s, s->ids[r], start + i);
            result = composing(s) ? compose(result, next) : result + next;
        }
        s->want.data[i * s->want.stride] = result;
    }
}

static void accept_anything(struct scenario *s, int from, int to) {
    for (int i = from * s->want.stride; i < to * s->want.stride; i += s->want.stride)
        s->want.data[i] = s->receive.data[i];
}

static void reduce(struct scenario *s) {
    const void *out = contribute(s, s->count, s->in_place && s->is_root);
    if (s->is_root)
        expect(s, s->peers, 0, s->count);
    COLLECTIVE(s, MPI_Reduce, MPI_Ireduce, out, s->is_root ? s->receive.data : NULL, s->count,
               s->receive.type, op_of(s), s->root);
}

static void allreduce(struct scenario *s) {
    const void *out = contribute(s, s->count, s->in_place);
    expect(s, s->peers, 0, s->count);
    COLLECTIVE(s, MPI_Allreduce, MPI_Iallreduce, out, s->receive.data, s->count, s->receive.type, op_of(s));
}

static void scan(struct scenario *s) {
    const void *out = contribute(s, s->count, s->in_place);
    expect(s, s->me + 1, 0, s->count);
    COLLECTIVE(s, MPI_Scan, MPI_Iscan, out, s->receive.data, s->count, s->receive.type, op_of(s));
}

static void exscan(struct scenario *s) {
    const void *out = contribute(s, s->count, s->in_place);
    expect(s, s->me, 0, s->count);
    COLLECTIVE(s, MPI_Exscan, MPI_Iexscan, out, s->receive.data, s->count, s->receive.type, op_of(s));
    if (s->me == 0)
        accept_anything(s, 0, s->count);
}

/* The two groups of an intercommunicator must have vectors of one length. */
static int block_length(const struct scenario *s) { return s->count * (s->inter ? s->peers : 1); }

static void reduce_scatter_block(struct scenario *s) {
    int block = block_length(s), total = block * s->members;
    const void *out = contribute(s, total, s->in_place);
    expect(s, s->peers, s->me * block, block);
    COLLECTIVE(s, MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, s->receive.data, block,
               s->receive.type, op_of(s));
    if (s->in_place)
        accept_anything(s, block, total);
}

static void reduce_scatter(struct scenario *s) {
    struct blocks *blocks = &s->receive.blocks;
    int block = block_length(s), total = 0;
    for (int i = 0; i < s->members; i++) {
        /* The first rank hands over half of its share to the last. */
        int count = block + (block + 1) / 2 * ((i == s->members - 1) - (i == 0));
        set_block(blocks, i, count, total);
        total += count;
    }
    const void *out = contribute(s, total, s->in_place);
    expect(s, s->peers, blocks->displacements[s->me], blocks->counts[s->me]);
    COLLECTIVE(s, MPI_Reduce_scatter, MPI_Ireduce_scatter, out, s->receive.data, COUNTS(s, receive),
               s->receive.type, op_of(s));
    if (s->in_place)
        accept_anything(s, blocks->counts[s->me], total);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Op_create(compose_arrays, 0, &compose_op);
    run_scenarios("reduce", reduce, INTRA_AND_INTER);
    run_scenarios("allreduce", allreduce, INTRA_AND_INTER);
    run_scenarios("scan", scan, INTRA_ONLY);
    run_scenarios("exscan", exscan, INTRA_ONLY);
    run_scenarios("reduce_scatter_block", reduce_scatter_block, INTRA_AND_INTER);
    run_scenarios("reduce_scatter", reduce_scatter, INTRA_AND_INTER);
    MPI_Op_free(&compose_op);
    return finish_test();
}
