/* Sends more in short messages than the 4 GiB after which a ring's 32-bit positions wrap. */
#include "limits.h"

enum { WORDS = 4000, MESSAGES = 290000 };

int main(int argc, char **argv) {
    static int message[WORDS];
    start_test(&argc, &argv);
    for (int i = 0; i < MESSAGES; i++) {
        int words = WORDS - i % 100;
        if (rank == 0) {
            message[0] = message[words - 1] = i;
            MPI_Send(message, words, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(message, words, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK(message[0] == i && message[words - 1] == i);
        }
    }
    return finish_test();
}
