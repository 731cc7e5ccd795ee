/* Far more threads than cores are inside MPI at once. Each waits for a token that only the one before
 * it can pass on, so all must be able to run, while others spin inside MPI and outside. */
#include "host.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

enum { RELAYS = 48, LAPS = 3, NEVER_SENT = RELAYS + 1 };

static atomic_bool done;

static void *relay(void *place) {
    int tag = (int)(intptr_t)place, token;
    for (int lap = 0; lap < LAPS; lap++) {
        MPI_Recv(&token, 1, MPI_INT, left, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        token++;
        MPI_Ssend(&token, 1, MPI_INT, right, tag + 1, MPI_COMM_WORLD);
    }
    return NULL;
}

static void *spin(void *inside_mpi) {
    int flag = 0;
    do
        MPI_Iprobe(MPI_ANY_SOURCE, NEVER_SENT, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    while (inside_mpi && !done);
    while (!done)
        CHECK(!flag);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[RELAYS + 2];
    int provided, token = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    for (intptr_t i = 0; i < LENGTH(threads); i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, i < RELAYS ? relay : spin, (void *)(i % RELAYS)), 0);
    for (int lap = 0; lap < LAPS; lap++) {
        make_garbage(); /* the collector has to stop every one of them */
        MPI_Send(&token, 1, MPI_INT, right, 0, MPI_COMM_WORLD);
        MPI_Recv(&token, 1, MPI_INT, left, RELAYS, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    CHECK_EQ(token, LAPS * RELAYS);
    done = 1;
    for (int i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    return finish_test();
}
