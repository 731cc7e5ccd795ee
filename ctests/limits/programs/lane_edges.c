/* The lane's copies, at the sizes and distances where they change, and its fairness to wildcards. */
#include "../../../capi/front/ring.h"
#include "../../standard/payload.h"

/* Which way a real ring takes depends on the machine. */
static void test_copies(uint64_t distance, bool vectors) {
    enum { MOST = 2 * 4096 + 2 * RING_LINE, START = RING_HEADER + sizeof(struct lane_envelope) };
    static _Alignas(RING_LINE) unsigned char frame[START + MOST + 2 * RING_LINE];
    const struct ring_end end = {.distance = distance, .vectors = vectors};
    for (int bytes = RING_STREAM_FROM; bytes <= MOST; bytes += bytes % 4096 < 4096 - RING_LINE ? 61 : 1) {
        describe("%d bytes at distance %d", bytes, (int)distance);
        unsigned char *out = new_payload(bytes, bytes), *in = new_inbox(bytes);
        memset(frame, GUARD, sizeof frame);
        ring_fill(&end, (char *)frame + START, (char *)out, bytes);
        ring_drain(&end, (char *)in, (char *)frame + START, bytes);
        CHECK_PAYLOAD(in, bytes, bytes);
        CHECK_EQ(frame[START - 1], GUARD);
        CHECK_EQ(frame[ring_space(START - RING_HEADER + bytes)], GUARD);
        free(out), free(in);
    }
}

/* Enough to go round a ring several times, so that old data lies where each header is to come. */
static void test_laps(void) {
    uint64_t state = 1;
    for (int i = 0; i < 3000; i++) {
        int bytes = next_random(&state) % (i % 2 ? 17000 : 1000);
        describe("message %d of %d bytes", i, bytes);
        unsigned char *out = new_payload(bytes, i), *in = new_inbox(bytes);
        MPI_Sendrecv(out, bytes, MPI_BYTE, right, 0, in, bytes, MPI_BYTE, i % 3 ? left : MPI_ANY_SOURCE, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_PAYLOAD(in, bytes, i);
        free(out), free(in);
    }
}

/* Rank 0's own messages are always there, and must not keep the others' waiting. */
static void test_wildcard_starves_nobody(void) {
    describe("a wildcard under a flood");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    for (int heard = 1; rank == 0;) {
        MPI_Status status;
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &status);
        if (status.MPI_SOURCE != 0)
            heard++;
        else if (heard < size)
            MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
        else
            break;
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_copies(0, false);
    test_copies(0, __builtin_cpu_supports("avx2"));
    test_copies(RING_FAR_FROM, false);
    test_copies(RING_FAR_FROM, __builtin_cpu_supports("avx2"));
    test_laps();
    test_wildcard_starves_nobody();
    return finish_test();
}
