/* Seeded random traffic between all ranks. Every rank derives the same plan, so a
 * receiver knows which message each of its receives must match. */
#include "payload.h"

enum { PHASES = 30, MESSAGES = 120, TAGS = 3, COMMS = 2 };

static struct message {
    int source, destination, tag, comm, bytes, seed;
    unsigned char *out, *in;
    int claimed; /* by one of the destination's receives */
} plan[MESSAGES];

static MPI_Comm comms[COMMS];

static void make_plan(uint64_t seed) {
    for (int i = 0; i < MESSAGES; i++) {
        struct message *m = memset(&plan[i], 0, sizeof *m);
        m->source = next_random(&seed) % size;
        m->destination = next_random(&seed) % size;
        m->tag = next_random(&seed) % TAGS;
        m->comm = next_random(&seed) % COMMS;
        uint32_t limit = 1u << next_random(&seed) % 19;
        m->bytes = next_random(&seed) % limit;
        m->seed = next_random(&seed) % 100000;
    }
}

/* The naive matcher: the earliest message that no earlier receive has taken. */
static struct message *claim(int source, int tag, int comm) {
    for (struct message *m = plan; m < plan + MESSAGES; m++)
        if (!m->claimed && m->destination == rank && m->source == source && m->comm == comm &&
            (tag == MPI_ANY_TAG || m->tag == tag)) {
            m->claimed = 1;
            m->in = new_inbox(m->bytes);
            return m;
        }
    return NULL;
}

/* Receives something that `like` resembles. Blocking is safe only once all sends are started. */
static void receive_like(const struct message *like, int may_block, uint64_t *random, MPI_Request *request) {
    int tag = next_random(random) % 3 ? like->tag : MPI_ANY_TAG;
    MPI_Comm comm = comms[like->comm];
    struct message *m = claim(like->source, tag, like->comm);
    MPI_Message handle;
    MPI_Status status;
    switch (may_block ? next_random(random) % 4 : 0) {
    case 0:
        MPI_Irecv(m->in, m->bytes, MPI_BYTE, m->source, tag, comm, request);
        return;
    case 1:
        MPI_Mprobe(m->source, tag, comm, &handle, &status);
        MPI_Imrecv(m->in, m->bytes, MPI_BYTE, &handle, request);
        break;
    default:
        MPI_Recv(m->in, m->bytes, MPI_BYTE, m->source, tag, comm, &status);
    }
    CHECK_STATUS(status, m->source, m->tag, MPI_BYTE, m->bytes);
}

static int awaited(const struct message *m) { return m->destination == rank && !m->claimed; }

static void run_phase(int phase) {
    describe("phase %d", phase);
    make_plan(phase);
    uint64_t random = (uint64_t)phase << 32 | rank;
    MPI_Request requests[2 * MESSAGES];
    for (int i = 0; i < LENGTH(requests); i++)
        requests[i] = MPI_REQUEST_NULL;
    MPI_Request *next = requests;

    for (struct message *m = plan; m < plan + MESSAGES; m++) {
        if (m->source == rank) {
            m->out = new_payload(m->bytes, m->seed);
            (next_random(&random) % 4 ? MPI_Isend : MPI_Issend)(m->out, m->bytes, MPI_BYTE, m->destination,
                                                                m->tag, comms[m->comm], next++);
        }
        struct message *early = &plan[next_random(&random) % MESSAGES];
        if (awaited(early))
            receive_like(early, 0, &random, next++);
        int index, flag;
        if (next_random(&random) % 16 == 0)
            MPI_Testany(LENGTH(requests), requests, &index, &flag, MPI_STATUS_IGNORE);
    }
    for (int i = MESSAGES - 1; i >= 0; i--)
        while (awaited(&plan[i]))
            receive_like(&plan[i], 1, &random, next++);
    MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);

    for (struct message *m = plan; m < plan + MESSAGES; m++) {
        if (m->destination == rank)
            CHECK_PAYLOAD(m->in, m->bytes, m->seed);
        free(m->in);
        free(m->out);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int phase = 0; phase < PHASES; phase++)
        run_phase(phase);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    return finish_test();
}
