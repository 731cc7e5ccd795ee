/* Every rank sends before it receives. The standard calls that unsafe, and real programs do it. */
#include "limits.h"

#include <unistd.h>

enum { WORDS = 64 * 1024 / sizeof(int), SENDS = 100, ROUNDS = 20 };

int main(int argc, char **argv) {
    static int message[WORDS];
    start_test(&argc, &argv);
    /* The rounds add up to more than a rank will hold, so the room must be given back, also to a
     * sender that has run ahead and is already waiting for it. */
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < SENDS; i++) {
            message[0] = message[WORDS - 1] = round + i;
            MPI_Send(message, WORDS, MPI_INT, right, i, MPI_COMM_WORLD);
        }
        if (round == 0 && rank == 0)
            usleep(200000);
        for (int i = SENDS - 1; i >= 0; i--) {
            MPI_Recv(message, WORDS, MPI_INT, left, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK(message[0] == round + i && message[WORDS - 1] == round + i);
        }
    }
    return finish_test();
}
