/* 100,000 receives, matched and completed in awkward orders. It checks results, and only prints times. */
#include "limits.h"

enum { MANY = 100000 };

static MPI_Request requests[MANY];
static int values[MANY], indices[MANY];
static double started;

static int shuffled(int i) { return (int)(i * 7919LL % MANY); }

static void begin(const char *name) {
    describe("%s", name);
    memset(values, -1, sizeof values);
    MPI_Barrier(MPI_COMM_WORLD);
    started = MPI_Wtime();
}

static void end(void) {
    if (rank == 0)
        printf("%s: %.0f ms\n", current_case, (MPI_Wtime() - started) * 1e3);
}

static void send_all(void) {
    for (int i = 0; rank == 1 && i < MANY; i++)
        MPI_Send(&(int){shuffled(i)}, 1, MPI_INT, 0, shuffled(i), MPI_COMM_WORLD);
}

static int source_for(int tag) { return tag % 2 ? MPI_ANY_SOURCE : 1; }

static int wait_all(void) { return MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE), MANY; }

static int wait_some(void) {
    int count;
    MPI_Waitsome(MANY, requests, &count, indices, MPI_STATUSES_IGNORE);
    return count;
}

static int wait_any(void) {
    int index;
    MPI_Status status;
    MPI_Waitany(MANY, requests, &index, &status);
    CHECK_EQ(status.MPI_TAG, index);
    CHECK(requests[index] == MPI_REQUEST_NULL);
    return 1;
}

static void test_posted(const char *name, int (*complete)(void)) {
    begin(name);
    for (int tag = 0; rank == 0 && tag < MANY; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, source_for(tag), tag, MPI_COMM_WORLD, &requests[tag]);
    MPI_Barrier(MPI_COMM_WORLD);
    send_all();
    for (int done = 0; rank == 0 && done < MANY;)
        done += complete();
    for (int tag = 0; rank == 0 && tag < MANY; tag++)
        CHECK(values[tag] == tag && requests[tag] == MPI_REQUEST_NULL);
    end();
}

static void test_unexpected(void) {
    begin("unexpected, by Mprobe");
    for (int i = 0; rank == 1 && i < MANY; i++) {
        values[i] = shuffled(i);
        MPI_Isend(&values[i], 1, MPI_INT, 0, values[i], MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int tag = 0; rank == 0 && tag < MANY; tag++) {
        MPI_Message message;
        MPI_Mprobe(source_for(tag), tag, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&values[tag], 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        CHECK_EQ(values[tag], tag);
    }
    if (rank == 1)
        wait_all();
    end();
}

/* Rank 0 cancels receives, and rank 1 sends that have all arrived. */
static void test_cancelled(void) {
    begin("cancelled");
    for (int i = 0; i < MANY; i++)
        if (rank == 0)
            MPI_Irecv(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Issend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < MANY; i++)
        MPI_Cancel(&requests[shuffled(i)]);
    for (int i = 0, cancelled; i < MANY; i++) {
        MPI_Status status;
        MPI_Wait(&requests[i], &status);
        MPI_Test_cancelled(&status, &cancelled);
        CHECK(cancelled);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    end();
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    test_posted("posted, by Waitall", wait_all);
    test_posted("posted, by Waitsome", wait_some);
    test_posted("posted, by Waitany", wait_any);
    test_unexpected();
    test_cancelled();
    return finish_test();
}
