/* MPI_THREAD_SERIALIZED: short-lived threads take turns, and hand requests on. */
#include "check.h"
#include <pthread.h>

static MPI_Request pending = MPI_REQUEST_NULL;
static int turn, received, level;

static void *take_turn(void *unused) {
    int is_main, queried;
    MPI_Is_thread_main(&is_main);
    MPI_Query_thread(&queried);
    CHECK(!is_main);
    CHECK_EQ(queried, level);
    if (turn % 2 == 0) {
        MPI_Irecv(&received, 1, MPI_INT, left, 0, MPI_COMM_WORLD, &pending);
    } else {
        MPI_Send(&turn, 1, MPI_INT, right, 0, MPI_COMM_WORLD);
        MPI_Wait(&pending, MPI_STATUS_IGNORE);
        CHECK_EQ(received, turn);
    }
    return unused;
}

int main(int argc, char **argv) {
    CHECK(MPI_THREAD_SINGLE < MPI_THREAD_FUNNELED && MPI_THREAD_FUNNELED < MPI_THREAD_SERIALIZED &&
          MPI_THREAD_SERIALIZED < MPI_THREAD_MULTIPLE);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    find_place();
    CHECK(level >= MPI_THREAD_SERIALIZED);

    for (turn = 0; turn < 60; turn++) {
        pthread_t thread;
        CHECK_EQ(pthread_create(&thread, NULL, take_turn, NULL), 0);
        CHECK_EQ(pthread_join(thread, NULL), 0);
    }
    int is_main;
    MPI_Is_thread_main(&is_main);
    CHECK(is_main);
    return finish_test();
}
