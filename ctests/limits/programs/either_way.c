/* Small collectives give the same bits in their blocking and nonblocking forms, whatever else is going on. */
#include "limits.h"

#include <math.h>
#include <stdint.h>
#include <unistd.h>

enum { ROUNDS = 3000, MOST = 140 };

static uint64_t state;

static uint64_t next(uint64_t *from) {
    *from = *from * 6364136223846793005u + 1442695040888963407u;
    return *from >> 24;
}

static double number(int awkward) {
    static const double specials[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, 1e-310};
    if (awkward && next(&state) % 2 == 0)
        return specials[next(&state) % 6];
    return ldexp((double)(next(&state) % 2000001) - 1000000, (int)(next(&state) % 40) - 20);
}

static void fill(void *data, MPI_Datatype type, int count, int awkward) {
    for (int i = 0; i < count; i++) {
        if (type == MPI_DOUBLE)
            ((double *)data)[i] = number(awkward);
        else if (type == MPI_FLOAT)
            ((float *)data)[i] = (float)number(awkward);
        else if (type == MPI_INT)
            ((uint32_t *)data)[i] = (uint32_t)next(&state);
        else
            ((uint64_t *)data)[i] = next(&state) << 24;
    }
}

static int datum(int round, int from, int to, int at) { return ((round * 9 + from) * 9 + to) * 5000 + at; }

/* Sizes are on both sides of each limit of the short algorithms. */
static void move_blocks(MPI_Comm comm, int round, uint64_t *common) {
    enum { LONGEST = 4200, RANKS = 9, BLANK = -1 };
    static int sent[RANKS * LONGEST], received[RANKS * LONGEST + 1];
    const int limits[] = {4, 4, 70, 600, LONGEST};
    int count = (int)(next(common) % limits[next(common) % 5]), root = (int)(next(common) % size);
    int in_place = next(common) % 3 == 0;
    for (int at = 0; at < size * count; at++)
        sent[at] = datum(round, rank, at / count, at % count), received[at] = BLANK;
    received[size * count] = BLANK;
    MPI_Bcast(rank == root ? sent : received, count, MPI_INT, root, comm);
    for (int at = 0; rank != root && at <= count; at++)
        CHECK_EQ(received[at], at < count ? datum(round, root, 0, at) : BLANK);

    memcpy(received + rank * count, sent, in_place * count * sizeof *sent);
    MPI_Allgather(in_place ? MPI_IN_PLACE : sent, count, in_place ? MPI_DATATYPE_NULL : MPI_INT, received,
                  count, MPI_INT, comm);
    for (int at = 0; at < size * count; at++)
        CHECK_EQ(received[at], datum(round, at / count, 0, at % count));

    memcpy(received, sent, in_place * size * count * sizeof *sent);
    MPI_Alltoall(in_place ? MPI_IN_PLACE : sent, count, MPI_INT, received, count, MPI_INT, comm);
    for (int at = 0; at < size * count; at++)
        CHECK_EQ(received[at], datum(round, at / count, rank, at % count));
    CHECK_EQ(received[size * count], BLANK);
}

int main(int argc, char **argv) {
    const MPI_Datatype types[] = {MPI_DOUBLE, MPI_FLOAT, MPI_INT, MPI_LONG};
    const MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX};
    uint64_t common = 1;
    MPI_Comm comm;
    start_test(&argc, &argv);
    state = (uint64_t)rank + 2;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int round = 0; round < ROUNDS; round++) {
        double mine[MOST] = {0}, blocking[MOST] = {0}, reference[MOST] = {0}, first[MOST];
        MPI_Datatype type = types[next(&common) % 4];
        MPI_Op op = ops[next(&common) % 3];
        int count = (int)(next(&common) % (next(&common) % 4 ? 4 : MOST)), token = round;
        int in_place = next(&common) % 2, chatter = next(&common) % 8 == 0;
        MPI_Request request;
        fill(mine, type, count, next(&common) % 4 == 0);
        if (next(&state) % 200 == 0)
            usleep(500); /* so that the others' brief waits run out */
        if (chatter)
            MPI_Send(&token, 1, MPI_INT, right, 0, comm);
        memcpy(blocking, mine, sizeof mine);
        MPI_Allreduce(in_place ? MPI_IN_PLACE : mine, blocking, count, type, op, comm);
        MPI_Barrier(comm);
        move_blocks(comm, round, &common);
        if (chatter)
            MPI_Recv(&token, 1, MPI_INT, left, 0, comm, MPI_STATUS_IGNORE);
        CHECK_EQ(token, round);

        MPI_Iallreduce(mine, reference, count, type, op, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(memcmp(blocking, reference, sizeof blocking) == 0);
        memcpy(first, blocking, sizeof first);
        MPI_Bcast(first, MOST, MPI_DOUBLE, 0, comm);
        CHECK(memcmp(first, blocking, sizeof first) == 0);
        if (round % 500 == 0) {
            MPI_Comm_free(&comm);
            MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
        }
    }
    return finish_test();
}
