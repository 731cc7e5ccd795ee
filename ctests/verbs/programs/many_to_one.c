/* Every rank starts many large sends to rank 0 at once, which on Intel MPI has brought a job to a crawl.
 * Rank 0 posts half of the receives first, and the others once their messages are waiting. */
#include "../../standard/payload.h"
#include "pinned.h"

enum { EACH = 12, BYTES = 160 << 10 };

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int count = rank == 0 ? EACH * (size - 1) : EACH;
    unsigned char *buffers[count];
    MPI_Request requests[count];
    for (int i = 0; i < count; i++) {
        buffers[i] = rank == 0 ? new_inbox(BYTES) : new_payload(BYTES, i * (size - 1) + rank - 1);
        if (rank > 0)
            MPI_Isend(buffers[i], BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    }
    long before = pinned_kib();
    for (int i = 0; i < count; i++) {
        if (i == count / 2)
            MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0)
            MPI_Irecv(buffers[i], BYTES, MPI_BYTE, 1 + i % (size - 1), 0, MPI_COMM_WORLD, &requests[i]);
    }
    for (int i = 0; i < count; i++) {
        if (rank == 0) /* a few messages of each sender's, however many are posted */
            CHECK(pinned_kib() - before <= (size - 1) * 5 * (BYTES >> 10));
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < count && rank == 0; i++)
        CHECK_PAYLOAD(buffers[i], BYTES, i);
    return finish_test();
}
