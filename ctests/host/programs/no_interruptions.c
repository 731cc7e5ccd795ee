/* A thread that has used MPI sleeps undisturbed while another keeps the core and its collector busy. */
#include "host.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

static atomic_bool done;

static void *sleep_often(void *unused) {
    while (!done) {
        MPI_Info info;
        MPI_Info_create(&info);
        CHECK_EQ(poll(NULL, 0, 1), 0);
        MPI_Info_free(&info);
        CHECK_EQ(nanosleep(&(struct timespec){0, 100000}, NULL), 0);
    }
    return unused;
}

int main(int argc, char **argv) {
    pthread_t sleepers[4];
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    for (int i = 0; i < LENGTH(sleepers); i++)
        CHECK_EQ(pthread_create(&sleepers[i], NULL, sleep_often, NULL), 0);
    for (int round = 0; round < 30; round++) {
        work_the_core(1);
        CHECK_EQ(poll(NULL, 0, 2), 0);
    }
    done = 1;
    for (int i = 0; i < LENGTH(sleepers); i++)
        pthread_join(sleepers[i], NULL);
    return finish_test();
}
