/* Makes the mistake that its argument names, with which other MPIs give right results, and checks them. */
#include "../../standard/check.h"

#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { MOST = 300000, MOST_RANKS = 32, UNTOUCHED = -1 };

static int in[MOST], out[MOST], zeros[MOST_RANKS], counts[MOST_RANKS], places[MOST_RANKS];
static const char *name;

static int is(const char *wanted) { return strcmp(name, wanted) == 0; }

/* Each kind of call, with values that are new each time, and often enough for kept schedules to run. */
static void check_later_calls(MPI_Comm comm) {
    static int serial;
    for (int round = 0; round < 3; round++) {
        int mine = ++serial + rank, got = mine;
        MPI_Request request;
        MPI_Bcast(&got, 1, MPI_INT, 0, comm);
        CHECK_EQ(got, serial);
        MPI_Allreduce(&mine, &got, 1, MPI_INT, MPI_MAX, comm);
        CHECK_EQ(got, serial + size - 1);
        MPI_Gather(&mine, 1, MPI_INT, in, 1, MPI_INT, 0, comm);
        CHECK(rank > 0 || in[size - 1] == serial + size - 1);
        MPI_Comm_dup(comm, &(MPI_Comm){0});
        MPI_Iallreduce(&mine, &got, 1, MPI_INT, MPI_MIN, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(got, serial);
    }
}

static void empty_call(int which) {
    switch (which) {
    case 0:
        MPI_Bcast(in, 0, MPI_INT, 0, WORLD);
        break;
    case 1:
        MPI_Reduce(out, in, 0, MPI_INT, MPI_SUM, 0, WORLD);
        break;
    case 2:
        MPI_Allreduce(out, in, 0, MPI_INT, MPI_SUM, WORLD);
        break;
    case 3:
        MPI_Gather(out, 0, MPI_INT, in, 0, MPI_INT, 0, WORLD);
        MPI_Scatter(out, 0, MPI_INT, in, 0, MPI_INT, 0, WORLD);
        break;
    case 4:
        MPI_Allgather(out, 0, MPI_INT, in, 0, MPI_INT, WORLD);
        MPI_Allgatherv(out, 0, MPI_INT, in, zeros, zeros, MPI_INT, WORLD);
        MPI_Alltoall(out, 0, MPI_INT, in, 0, MPI_INT, WORLD);
        break;
    default:
        MPI_Scan(out, in, 0, MPI_INT, MPI_SUM, WORLD);
        MPI_Exscan(out, in, 0, MPI_INT, MPI_SUM, WORLD);
        MPI_Reduce_scatter(out, in, zeros, MPI_INT, MPI_SUM, WORLD);
        MPI_Reduce_scatter_block(out, in, 0, MPI_INT, MPI_SUM, WORLD);
    }
}

/* Each round has one rank without a share, which leaves the calls out. */
static void uneven_calls(void) {
    for (int round = 0; round < 300; round++) {
        int idle = 1 + round % (size - 1), mine = round + rank;
        for (int i = 0; i < size; i++)
            counts[i] = i != idle, places[i] = i, in[i] = UNTOUCHED;
        if (rank == idle)
            continue;
        MPI_Gatherv(&mine, 1, MPI_INT, in, counts, places, MPI_INT, 0, WORLD);
        for (int i = 0; rank == 0 && i < size; i++)
            CHECK_EQ(in[i]++, i == idle ? UNTOUCHED : round + i);
        MPI_Scatterv(in, counts, places, MPI_INT, &mine, 1, MPI_INT, 0, WORLD);
        CHECK_EQ(mine, round + rank + 1);
    }
}

/* The root's group has other ranks, which leave the call out in place of passing MPI_PROC_NULL. */
static void idle_in_intercommunicator(void) {
    MPI_Comm half, inter;
    int last = rank == size - 1, value = rank == 0 ? 7 : 0;
    MPI_Comm_split(WORLD, last, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, last ? 0 : size - 1, 0, &inter);
    if (rank == 0 || last)
        MPI_Bcast(&value, 1, MPI_INT, last ? 0 : MPI_ROOT, inter);
    MPI_Allreduce(&value, in, 1, MPI_INT, MPI_SUM, inter);
    CHECK_EQ(in[0], 7);
}

/* The sizes are on either side of those at which the algorithm changes. */
static void larger_counts(void) {
    const int sizes[] = {3, 100, 1000, 20000, 40000, MOST};
    for (int sent = 0; sent < LENGTH(sizes); sent++)
        for (int room = sent; room < LENGTH(sizes); room++) {
            int root = (sent + room) % size, count = rank == root || rank == 2 ? sizes[sent] : sizes[room];
            describe("%d into %d", sizes[sent], sizes[room]);
            for (int i = 0; i < sizes[room]; i++)
                in[i] = rank == root ? i + room : UNTOUCHED;
            MPI_Bcast(in, count, MPI_INT, root, WORLD);
            for (int i = 0; rank != root && i < sizes[room]; i++)
                CHECK_EQ(in[i], i < sizes[sent] ? i + room : UNTOUCHED);
        }
}

/* Rank 3 expects its piece of a long message from the root, and gets a short one by way of rank 2. That is
 * late, so the root's next broadcast comes first. */
static void overtaken(void) {
    in[0] = rank == 0 ? 7 : UNTOUCHED;
    if (rank == 2)
        usleep(100000);
    MPI_Bcast(in, rank == 3 ? MOST : 1000, MPI_INT, 0, WORLD);
    CHECK_EQ(in[0], 7);
    in[0] = rank;
    MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
    CHECK_EQ(in[0], 0);
}

/* Other MPIs count the nonblocking calls apart from the blocking ones. */
static void crossed_forms(void) {
    MPI_Request request;
    if (rank > 0)
        MPI_Barrier(WORLD);
    MPI_Iallreduce(&rank, in, 1, MPI_INT, MPI_MAX, WORLD, &request);
    if (rank == 0)
        MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(in[0], size - 1);
}

static void operations(void) {
    unsigned char bytes[200], result[200];
    memset(bytes, rank == 0 ? 200 : 1, sizeof bytes);
    for (int i = 0; is("byte-arithmetic") && i < 2; i++) {
        MPI_Allreduce(bytes, result, sizeof bytes, MPI_BYTE, i ? MPI_SUM : MPI_MAX, WORLD);
        CHECK(result[0] == 200 + i * (size - 1) && result[199] == result[0]);
    }
#ifdef OPEN_MPI
    if (is("logical-arithmetic")) {
        MPI_Allreduce(&(char){rank == 1}, result, 1, MPI_LOGICAL1, MPI_MAX, WORLD);
        CHECK_EQ(result[0], 1);
        MPI_Allreduce(bytes, result, 1, MPI_CHARACTER, MPI_MAX, WORLD);
        CHECK_EQ(result[0], 200);
    }
#endif
}

static void last_calls(void) {
    MPI_Comm comm = WORLD;
    MPI_Request request;
    if (is("last-on-other") || is("last-on-freed"))
        MPI_Comm_dup(WORLD, &comm);
    for (int i = 0; is("last-broadcast") && i < 200; i++) /* a run of calls that share the broadcast's tag */
        MPI_Gatherv(out, 0, MPI_INT, in, zeros, zeros, MPI_INT, 0, WORLD);
    if ((is("last-broadcast") || comm != WORLD) && rank == 0)
        MPI_Bcast(in, 5, MPI_INT, 0, comm);
    if (is("last-on-freed"))
        MPI_Comm_free(&comm);
    if (is("last-for-some") && rank != size - 1)
        MPI_Bcast(in, 5, MPI_INT, 0, WORLD);
    if (is("last-reduce") && rank == size - 1)
        MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 0, WORLD);
    if (is("last-barrier") && rank == 0)
        MPI_Ibarrier(WORLD, &request);
}

/* These cannot be told from harmful ones, and so need DUNLIN_TOLERATE. */
static void doubtful_calls(void) {
    out[0] = 1, in[0] = rank == 0 ? 7 : 0;
    for (int turn = 0; is("swapped") && turn < 2; turn++) {
        if (turn == (rank == 0)) {
            MPI_Reduce(out, in + 1, 1, MPI_INT, MPI_SUM, 0, WORLD);
            CHECK(rank > 0 || in[1] == size);
        } else {
            MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
            CHECK_EQ(in[0], 7);
        }
    }
    if (is("extra-broadcast") && rank == 1)
        MPI_Bcast(in, 1, MPI_INT, 1, WORLD);
    if (is("smaller-count")) {
        MPI_Bcast(in, rank == 0 ? 5 : 3, MPI_INT, 0, WORLD);
        CHECK_EQ(in[0], 7);
    }
    if (is("other-op")) {
        MPI_Reduce(out, in, 1, MPI_INT, rank == 0 ? MPI_SUM : MPI_MAX, 0, WORLD);
        CHECK(rank > 0 || in[0] == size);
    }
    if (is("short-unpack")) {
        int position = 0;
        MPI_Unpack(out, sizeof(int), &position, in, 2, MPI_INT, WORLD);
        CHECK(position == sizeof(int) && in[0] == 1);
    }
}

int main(int argc, char **argv) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    start_test(&argc, &argv);
    name = argv[1];
    check_later_calls(WORLD);
    for (int which = 0; which < 6; which++)
        if (is("empty-on-others") || (is("empty-on-root") && which == 0)) {
            if ((rank == 0) == is("empty-on-root"))
                empty_call(which);
            check_later_calls(WORLD);
        }
    if (is("crossed-forms"))
        crossed_forms();
    if (is("empty-immediate") && rank == 0) {
        MPI_Request request;
        MPI_Ibcast(in, 0, MPI_INT, 0, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (is("idle-ranks"))
        uneven_calls();
    if (is("idle-in-intercommunicator"))
        idle_in_intercommunicator();
    if (is("larger-count")) {
        in[2] = rank, in[3] = UNTOUCHED;
        MPI_Bcast(in, rank == 0 ? 3 : 5, MPI_INT, 0, WORLD);
        CHECK_EQ(in[2], 0);
    }
    if (is("larger-counts"))
        larger_counts();
    if (is("overtaken"))
        overtaken();
    if (is("no-buffer")) {
        MPI_Bsend(&rank, 1, MPI_INT, right, 0, WORLD);
        MPI_Recv(in, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(in[0], left);
    }
    for (int round = 0; is("aliased") && round < 3; round++) {
        in[rank] = rank + round;
        MPI_Allgather(&in[rank], 1, MPI_INT, in, 1, MPI_INT, WORLD);
        CHECK_EQ(in[left], left + round);
    }
    if (is("empty-unpack"))
        MPI_Unpack(out, 0, &(int){0}, in, 1, MPI_INT, WORLD);
    operations();
    doubtful_calls();
    check_later_calls(WORLD);
    last_calls();
    if (is("empty-at-the-end") && rank == 0)
        empty_call(0);
    MPI_Get_library_version(version, in);
    MPI_Finalize();
    if (rank == 0)
        printf("passed on %d ranks of %.*s\n", size, (int)strcspn(version, "\n"), version);
    return 0;
}
