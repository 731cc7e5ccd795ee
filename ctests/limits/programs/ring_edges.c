/* Short messages round and round a ring, and fairness to wildcards. */
#include "../../standard/payload.h"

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
    test_laps();
    test_wildcard_starves_nobody();
    return finish_test();
}
