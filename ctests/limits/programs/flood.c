/* Rank 0 is sent 2 GB in small blocking sends while it waits, inside MPI, for the last rank. */
#include "limits.h"

#include <unistd.h>

enum { MESSAGES = 2 << 20, WORDS = 256, FLOOD = 0, OTHER_BUSINESS = 1 };

static void receive_in_order(int senders) {
    int message[WORDS], *next = allocate((size_t)size * sizeof *next);
    MPI_Status status;
    for (int i = 0; i < MESSAGES / senders * senders; i++) {
        MPI_Recv(message, WORDS, MPI_INT, senders == 1 ? 1 : MPI_ANY_SOURCE, FLOOD, MPI_COMM_WORLD, &status);
        CHECK_EQ(message[0], next[status.MPI_SOURCE]++);
        CHECK_EQ(message[WORDS - 1], ~message[0]);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int senders = size - 2, message[WORDS] = {0};
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, size - 1, OTHER_BUSINESS, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        receive_in_order(senders);
        report("MB", peak_megabytes());
    } else if (rank <= senders) {
        for (int i = 0; i < MESSAGES / senders; i++) {
            message[0] = i;
            message[WORDS - 1] = ~i;
            MPI_Send(message, WORDS, MPI_INT, 0, FLOOD, MPI_COMM_WORLD);
        }
    } else {
        sleep(2);
        MPI_Send(NULL, 0, MPI_INT, 0, OTHER_BUSINESS, MPI_COMM_WORLD);
    }
    return finish_test();
}
