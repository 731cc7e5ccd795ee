/* Ranks that have never talked do what the argument says. */
#include "network.h"

static void abort_while_others_wait(void) {
    char flag[32];
    printf("[%d]", rank);
    for (int other = 1; other < size; other++) {
        snprintf(flag, sizeof flag, "printed %d", other);
        if (rank == other)
            raise_flag(flag);
        else if (rank == 0)
            await_flag(flag);
    }
    if (rank == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    receive_payload(SMALL, 0, 0);
}

static void send_when_told(void) {
    if (rank == 0) {
        raise_flag("ready");
        await_flag("go");
        send_payload(SMALL, size - 1, 0);
        raise_flag("sent");
    } else if (rank == size - 1) {
        receive_payload(SMALL, 0, 0);
    }
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    if (strcmp(argv[1], "abort") == 0)
        abort_while_others_wait();
    else if (strcmp(argv[1], "late") == 0)
        send_when_told();
    else if (strcmp(argv[1], "unreceived") == 0)
        for (int step = 1; step < size; step++)
            send_payload(SMALL, (rank + step) % size, 99);
    return finish_test();
}
