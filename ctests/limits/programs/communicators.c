/* 100,000 communicators are alive at once, and each keeps its messages apart. */
#include "limits.h"

enum { COUNT = 100000 };

static MPI_Comm comms[COUNT];
static MPI_Request sends[COUNT];
static int numbers[COUNT];

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (int i = 0; i < COUNT; i++)
        if (i % 10 == 0)
            MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comms[i]);
        else
            MPI_Comm_dup(comms[i - 1], &comms[i]);

    /* Only the communicator tells these apart, and they are received in the opposite order. */
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, right, 0, comms[i], &sends[i]);
    }
    for (int i = COUNT - 1, value; i >= 0; i--) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQ(value, i);
    }
    MPI_Waitall(COUNT, sends, MPI_STATUSES_IGNORE);
    report("MB", peak_megabytes());

    for (int i = 0, sum; i < COUNT; i++) {
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comms[i]);
        CHECK_EQ(sum, i * size);
        MPI_Comm_free(&comms[i]);
    }
    return finish_test();
}
