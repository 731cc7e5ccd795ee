/* The lane's barrier and allreduce: every rank sends to every other, and combines in rank order.
 * That is also what Go does at these sizes (core/coll), so it can finish what is begun here. */
#pragma once

#include "lane.h"

#include <math.h>
#include <xmmintrin.h>

LANE_FUNCTION struct lane_team *find_team(int64_t comm) {
    struct lane_team *team = &lane->teams[lane_hash(comm) % LANE_TEAMS];
    return team->comm == (uint64_t)comm && team->comm_id != 0 ? team : (struct lane_team *)miss();
}

#define EACH_OTHER(team, other, peer)                                                                        \
    for (int other = 0; other < (team)->size; other++)                                                       \
        for (struct lane_peer *peer = (struct lane_peer *)(team)->peers[other]; peer != NULL; peer = NULL)

/* The start of a collective's frame. The stamp takes no credit. */
struct stamped {
    struct lane_envelope envelope;
    struct lane_stamp stamp;
};

/* Sends data to all the others, or to none, and then finds theirs, still in the rings. A stamp that
 * differs is for Go to judge. */
static inline bool share(struct lane_team *team, struct lane_stamp stamp, const char *data,
                         const char **operands) {
    int64_t size = stamp.bytes_low, with_stamp = size + (int64_t)sizeof stamp;
    stamp.root = LANE_NO_ROOT, stamp.site = LANE_OWN_SITE;
    EACH_OTHER(team, other, peer) {
        if (peer->held != 0 || room_for(peer, with_stamp) == NULL)
            return false;
    }
    EACH_OTHER(team, other, peer) {
        struct stamped *room = (struct stamped *)room_for(peer, with_stamp);
        peer->credit -= size + LANE_MESSAGE_COST;
        peer->sent++;
        TALLY(peer, size);
        copy_data((char *)(room + 1), data, (size_t)size);
        *room = (struct stamped){{LANE_STAMPED, team->remote_contexts[other], team->rank, team->tag}, stamp};
        ring_commit((struct ring_end *)peer->out, sizeof *room + (size_t)size);
    }
    team->sent = 1;
    operands[team->rank] = data;
    EACH_OTHER(team, other, peer) {
        int64_t theirs;
        const struct stamped *frame = (const void *)await_frame(peer, LANE_STAMPED, team->context, &theirs);
        if (frame == NULL || frame->envelope.tag != team->tag || theirs != with_stamp ||
            memcmp(&frame->stamp, &stamp, offsetof(struct lane_stamp, site)) != 0)
            return false;
        operands[other] = (const char *)(frame + 1);
    }
    return true;
}

static inline bool finish(struct lane_team *team, int64_t size) {
    EACH_OTHER(team, other, peer) {
        peer->slack -= size + LANE_MESSAGE_COST;
        peer->handled++;
        ring_consume((struct ring_end *)peer->in, sizeof(struct stamped) + (size_t)size);
    }
    team->sent = 0;
    team->tag = (int32_t)(((uint32_t)team->tag + 1) & INT32_MAX);
    return true;
}

LANE_FUNCTION bool lane_barrier(const struct frame_call *call) {
    const char *operands[LANE_TEAM_RANKS];
    struct lane_team *team = find_team(call->args[0]);
    return team != NULL && share(team, (struct lane_stamp){.call = LANE_BARRIER}, "", operands) &&
           finish(team, 0);
}

/* Defines a function that combines operands from the last to the first, and gives the same bits as Go.
 * It leaves ties between zeros and all NaNs to Go, by returning false. */
#define COMBINER(name, type, sum_type, is_odd)                                                               \
    static inline bool name(char *result, const char **operands, int ranks, int64_t count, uint32_t op) {    \
        for (size_t at = 0; at < (size_t)count * sizeof(type); at += sizeof(type)) {                         \
            type a, b;                                                                                       \
            memcpy(&b, operands[ranks - 1] + at, sizeof b);                                                  \
            for (int rank = ranks - 2; rank >= 0; rank--) {                                                  \
                memcpy(&a, operands[rank] + at, sizeof a);                                                   \
                if (is_odd)                                                                                  \
                    return false;                                                                            \
                b = op == CORE_SUM                ? (type)((sum_type)a + (sum_type)b)                        \
                    : (a < b) == (op == CORE_MIN) ? a                                                        \
                                                  : b;                                                       \
            }                                                                                                \
            memcpy(result + at, &b, sizeof b);                                                               \
        }                                                                                                    \
        return true;                                                                                         \
    }

#define ODD_FLOATS (isunordered(a, b) || (a == b && !signbit(a) != !signbit(b)))

COMBINER(combine_int32, int32_t, uint32_t, false)
COMBINER(combine_int64, int64_t, uint64_t, false)
COMBINER(combine_float32, float, float, ODD_FLOATS)
COMBINER(combine_float64, double, double, ODD_FLOATS)

LANE_FUNCTION const struct lane_reduction *find_reduction(int64_t op, int64_t datatype) {
    const struct lane_reduction *how =
        &lane->reductions[(lane_hash(op) + lane_hash(datatype)) % LANE_REDUCTIONS];
    if (how->op != (uint64_t)op || how->datatype != (uint64_t)datatype || how->element == 0)
        return miss();
    /* Go computes in the default floating-point mode. */
    return how->element < LANE_FLOAT32 || (_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK ? how : NULL;
}

LANE_FUNCTION bool combine(const struct lane_reduction *how, char *result, const char **operands, int ranks,
                           int64_t count) {
    static bool (*const combiners[])(char *, const char **, int, int64_t,
                                     uint32_t) = {[LANE_INT32] = combine_int32,
                                                  [LANE_INT64] = combine_int64,
                                                  [LANE_FLOAT32] = combine_float32,
                                                  [LANE_FLOAT64] = combine_float64};
    return combiners[how->element](result, operands, ranks, count, how->op_id);
}

LANE_FUNCTION bool lane_allreduce(const struct frame_call *call) {
    enum { SEND, RECEIVE, ELEMENTS, ELEMENT, OP, TEAM };
    const int64_t *args = call->args;
    struct lane_team *team = find_team(args[TEAM]);
    const struct lane_reduction *how = find_reduction(args[OP], args[ELEMENT]);
    int64_t send = args[SEND] == (intptr_t)MPI_IN_PLACE ? args[RECEIVE] : args[SEND], count = args[ELEMENTS];
    if (team == NULL || how == NULL || count <= 0 || count > LANE_TEAM_BYTES ||
        count * how->size > LANE_TEAM_BYTES || send < FIRST_ADDRESS || args[RECEIVE] < FIRST_ADDRESS ||
        args[SEND] == args[RECEIVE])
        return false;

    const char *operands[LANE_TEAM_RANKS];
    char result[LANE_TEAM_BYTES];
    int64_t size = count * how->size;
    struct lane_stamp stamp = {.bytes_low = (uint32_t)size,
                               .type = (uint16_t)how->type_id,
                               .call = LANE_ALLREDUCE,
                               .op = (uint8_t)how->op_id};
    if (!share(team, stamp, (const char *)send, operands) ||
        !combine(how, result, operands, team->size, count))
        return false;
    copy_data((char *)args[RECEIVE], result, (size_t)size);
    return finish(team, size);
}
