/* Every send mode, completion call and probe, and persistent and partitioned requests. */
#include "wide.h"
#define FAMILY "messages"

#define OUTGOING out, n, MPI_DOUBLE, partner, TAG, WORLD
#define INCOMING in, n, MPI_DOUBLE, partner, TAG, WORLD

static void attach(void) {
    static char space[1 << 20];
    MPI_Buffer_attach(space, sizeof space);
}

static void detach(void) {
    void *space;
    int size;
    MPI_Buffer_detach(&space, &size);
}

static const struct fixture buffered = {.open = attach, .close = detach};

/* A step is a round trip. */
#define PING_PONG(send, sizes, fixture)                                                                      \
    CASE("ping-pong by " #send, MOVES(sizes), partners_data, fixture) {                                      \
        if (rank == 0)                                                                                       \
            MPI_##send(OUTGOING);                                                                            \
        MPI_Recv(INCOMING, NO_STATUS);                                                                       \
        if (rank == 1)                                                                                       \
            MPI_##send(OUTGOING);                                                                            \
    }

PING_PONG(Send, "0," FOUR_SIZES, 0)
PING_PONG(Ssend, FOUR_SIZES, 0)
PING_PONG(Bsend, FOUR_SIZES, &buffered)

#define EXCHANGE(send, fixture)                                                                              \
    CASE("Irecv, " #send ", Waitall", MOVES(FOUR_SIZES), partners_data, fixture) {                           \
        MPI_Irecv(INCOMING, &requests[0]);                                                                   \
        MPI_##send(OUTGOING, &requests[1]);                                                                  \
        MPI_Waitall(2, requests, NO_STATUSES);                                                               \
    }

EXCHANGE(Isend, 0)
EXCHANGE(Issend, 0)
EXCHANGE(Ibsend, &buffered)

static void post_ahead(void) { MPI_Irecv(INCOMING, requests); }

static void cancel_first(void) {
    MPI_Cancel(requests);
    MPI_Wait(requests, NO_STATUS);
}

static const struct fixture one_posted = {.prepare = post_ahead, .finish = cancel_first};

/* Each message shows that its sender has posted the next receive. */
CASE("ping-pong by Rsend", MOVES(TWO_SIZES), partners_data, &one_posted) {
    if (rank == 0)
        MPI_Rsend(OUTGOING);
    MPI_Wait(requests, NO_STATUS);
    post_ahead();
    if (rank == 1)
        MPI_Rsend(OUTGOING);
}

CASE("Sendrecv", MOVES(FOUR_SIZES), partners_data) {
    MPI_Sendrecv(out, n, MPI_DOUBLE, partner, TAG, INCOMING, NO_STATUS);
}

CASE("Sendrecv with wildcards, on a duplicate", MOVES(TWO_SIZES), partners_data) {
    MPI_Status status;
    MPI_Sendrecv(out, n, MPI_DOUBLE, partner, TAG, in, LARGEST, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 duplicate, &status);
    expect(status.MPI_SOURCE == partner && status.MPI_TAG == TAG);
}

static double swapped(int i) { return steps % 2 ? partners_data(i) : own_data(i); }

CASE("Sendrecv to itself", MOVES(TWO_SIZES), own_data) {
    MPI_Sendrecv(out, n, MPI_DOUBLE, rank, TAG, in, n, MPI_DOUBLE, rank, TAG, WORLD, NO_STATUS);
}

CASE("Sendrecv_replace", MOVES(TWO_SIZES), swapped, &in_place) {
    MPI_Sendrecv_replace(in, n, MPI_DOUBLE, partner, TAG, partner, TAG, WORLD, NO_STATUS);
}

static double streamed(int i) { return i < STREAM * n ? datum(partner, i) : UNTOUCHED; }

static void stream(int reversed) {
    for (int i = 0; i < STREAM; i++) {
        int k = reversed ? STREAM - 1 - i : i;
        MPI_Irecv(in + k * n, n, MPI_DOUBLE, partner, k, WORLD, &requests[i]);
    }
    for (int i = 0; i < STREAM; i++)
        MPI_Isend(out + i * n, n, MPI_DOUBLE, partner, i, WORLD, &requests[STREAM + i]);
    MPI_Waitall(2 * STREAM, requests, NO_STATUSES);
}

CASE("16 each way", MOVES(FOUR_SIZES), streamed) { stream(0); }
CASE("16 each way, received in reverse", MOVES(TWO_SIZES), streamed) { stream(1); }

/* The call is repeated until `left` of the two requests is zero. */
#define COMPLETION(name, completed, ...)                                                                     \
    CASE("Irecv, Isend, " #name, MOVES(TWO_SIZES), partners_data) {                                          \
        MPI_Irecv(INCOMING, &requests[0]);                                                                   \
        MPI_Isend(OUTGOING, &requests[1]);                                                                   \
        for (int left = 2, x = 0; left > 0; left -= (completed))                                             \
            MPI_##name(__VA_ARGS__), (void)x;                                                                \
    }

static int which[2];
static MPI_Status statuses[2];

COMPLETION(Wait, 1, &requests[left - 1], statuses)
COMPLETION(Waitany, 1, 2, requests, &x, statuses)
COMPLETION(Waitsome, x, 2, requests, &x, which, statuses)
COMPLETION(Test, x, &requests[left - 1], &x, statuses)
COMPLETION(Testall, 2 * x, 2, requests, &x, statuses)
COMPLETION(Testany, x, 2, requests, which, &x, statuses)
COMPLETION(Testsome, x, 2, requests, &x, which, statuses)

CASE("Irecv, Isend, Request_get_status, Request_free", MOVES(TWO_SIZES), partners_data) {
    MPI_Irecv(INCOMING, &requests[0]);
    MPI_Isend(OUTGOING, &requests[1]);
    for (int i = 0; i < 2; i++) {
        for (int done = 0; !done;)
            MPI_Request_get_status(requests[i], &done, NO_STATUS);
        MPI_Request_free(&requests[i]);
    }
}

static MPI_Message message;

static int probed_count(void) {
    int count = 0;
    MPI_Get_count(statuses, MPI_DOUBLE, &count);
    return count;
}

static void receive(void) { MPI_Recv(in, probed_count(), MPI_DOUBLE, partner, TAG, WORLD, NO_STATUS); }
static void receive_matched(void) { MPI_Mrecv(in, probed_count(), MPI_DOUBLE, &message, NO_STATUS); }

static void begin_matched(void) {
    MPI_Imrecv(in, probed_count(), MPI_DOUBLE, &message, &requests[1]);
    MPI_Wait(&requests[1], NO_STATUS);
}

/* A probe that does not block overwrites `found`. */
#define PROBE(name, then, take, ...)                                                                         \
    CASE("Isend, " #name ", " then, MOVES(FOUR_SIZES), partners_data) {                                      \
        MPI_Isend(OUTGOING, requests);                                                                       \
        for (int found = 0; !found;)                                                                         \
            found = 1, MPI_##name(__VA_ARGS__);                                                              \
        take();                                                                                              \
        MPI_Wait(requests, NO_STATUS);                                                                       \
    }

PROBE(Probe, "Recv", receive, partner, TAG, WORLD, statuses)
PROBE(Iprobe, "Recv", receive, MPI_ANY_SOURCE, TAG, WORLD, &found, statuses)
PROBE(Mprobe, "Mrecv", receive_matched, partner, TAG, WORLD, &message, statuses)
PROBE(Improbe, "Imrecv", begin_matched, partner, MPI_ANY_TAG, WORLD, &found, &message, statuses)

#define IDLE(title, name, ...)                                                                               \
    CASE(title " with nothing there", LOCAL, .fixture = &one_posted) {                                       \
        int found = 1;                                                                                       \
        MPI_##name(__VA_ARGS__);                                                                             \
        expect(!found);                                                                                      \
    }

IDLE("Iprobe", Iprobe, partner, TAG, WORLD, &found, statuses)
IDLE("Iprobe of any source", Iprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, statuses)
IDLE("Improbe", Improbe, partner, TAG, WORLD, &found, &message, statuses)
IDLE("Test", Test, requests, &found, statuses)
IDLE("Testall", Testall, 2, requests, &found, statuses)
IDLE("Testany", Testany, 2, requests, which, &found, statuses)
IDLE("Testsome", Testsome, 2, requests, &found, which, statuses)
IDLE("Request_get_status", Request_get_status, requests[0], &found, statuses)

CASE("Wait for a null request", LOCAL) {
    MPI_Wait(requests, statuses);
    expect(statuses->MPI_TAG == MPI_ANY_TAG);
}

CASE("Send to MPI_PROC_NULL", LOCAL) { expect(!MPI_Send(out, 1, MPI_DOUBLE, MPI_PROC_NULL, TAG, WORLD)); }

CASE("Irecv from MPI_PROC_NULL, Wait", LOCAL, partners_data) {
    MPI_Irecv(in, 1, MPI_DOUBLE, MPI_PROC_NULL, TAG, WORLD, requests);
    MPI_Wait(requests, NO_STATUS);
}

CASE("Irecv, Cancel, Wait", LOCAL, partners_data) {
    post_ahead();
    cancel_first();
}

#define PERSISTENT(init, sizes, fixture)                                                                     \
    static void open_##init(void) {                                                                          \
        MPI_Recv_init(INCOMING, &requests[0]);                                                               \
        MPI_##init(OUTGOING, &requests[1]);                                                                  \
    }                                                                                                        \
    CASE("Startall, Waitall of " #init, MOVES(sizes), partners_data, fixture, open_##init) {                 \
        MPI_Startall(2, requests);                                                                           \
        MPI_Waitall(2, requests, NO_STATUSES);                                                               \
    }

PERSISTENT(Send_init, FOUR_SIZES, 0)
PERSISTENT(Ssend_init, TWO_SIZES, 0)
PERSISTENT(Bsend_init, TWO_SIZES, &buffered)

CASE("ping-pong by Start, Wait", MOVES(TWO_SIZES), partners_data, .open = open_Send_init) {
    for (int i = 0; i < 2; i++) {
        MPI_Start(&requests[i ^ partner]);
        MPI_Wait(&requests[i ^ partner], NO_STATUS);
    }
}

#ifdef HAVE_MPI_4
CASE("Isendrecv, Wait", MOVES(TWO_SIZES), partners_data) {
    MPI_Isendrecv(out, n, MPI_DOUBLE, partner, TAG, INCOMING, requests);
    MPI_Wait(requests, NO_STATUS);
}

enum { PARTS = 4 };

static void open_partitioned(void) {
    MPI_Precv_init(in, PARTS, n / PARTS, MPI_DOUBLE, partner, TAG, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(out, PARTS, n / PARTS, MPI_DOUBLE, partner, TAG, WORLD, MPI_INFO_NULL, &requests[1]);
}

CASE("4 partitions by Pready", MOVES("32,416,2048"), partners_data, .open = open_partitioned) {
    MPI_Startall(2, requests);
    for (int i = 0; i < PARTS; i++)
        MPI_Pready(i, requests[1]);
    MPI_Waitall(2, requests, NO_STATUSES);
}

CASE("4 partitions by Pready_range, Parrived", MOVES("32,992"), partners_data, .open = open_partitioned) {
    MPI_Startall(2, requests);
    MPI_Pready_range(0, PARTS - 1, requests[1]);
    for (int arrived = 0; !arrived;)
        MPI_Parrived(requests[0], PARTS - 1, &arrived);
    MPI_Waitall(2, requests, NO_STATUSES);
}
#endif
