/* Thousands of threads with small stacks use MPI and end, and leave nothing behind. The thread that
 * loaded the core is the first to go. */
#include "host.h"

#include <pthread.h>
#include <unistd.h>

static void *load_core(void *unused) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_free(&info);
    return unused;
}

static void *visit(void *comm) {
    int value = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &value, 1, MPI_INT, MPI_ANY_SOURCE, 0, *(MPI_Comm *)comm,
                 MPI_STATUS_IGNORE);
    CHECK_EQ(value, rank);
    return NULL;
}

static void run_waves(int waves, void *(*body)(void *)) {
    pthread_t threads[8];
    pthread_attr_t small;
    MPI_Comm comm = MPI_COMM_SELF;
    pthread_attr_init(&small);
    CHECK_EQ(pthread_attr_setstacksize(&small, 64 * 1024), 0);
    while (waves-- > 0) {
        for (int i = 0; i < LENGTH(threads); i++)
            CHECK_EQ(pthread_create(&threads[i], &small, body, &comm), 0);
        for (int i = 0; i < LENGTH(threads); i++)
            pthread_join(threads[i], NULL);
    }
}

static pthread_barrier_t all_there;

/* Threads that allocate at once make the runtime pass processors around, on threads of its own. */
static void *allocate_in_crowd(void *unused) {
    MPI_Info info;
    char value[MPI_MAX_INFO_VAL - 1] = {0};
    memset(value, 'x', sizeof value - 1);
    MPI_Info_create(&info);
    pthread_barrier_wait(&all_there);
    for (int i = 0; i < 200; i++) {
        value[0] = (char)('a' + i % 26);
        MPI_Info_set(info, "key", value);
    }
    MPI_Info_free(&info);
    return unused;
}

static void run_crowd(void) {
    pthread_t threads[300];
    pthread_barrier_init(&all_there, NULL, LENGTH(threads));
    for (int i = 0; i < LENGTH(threads); i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, allocate_in_crowd, NULL), 0);
    for (int i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    int provided;
    run_waves(1, load_core);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    run_waves(20, visit);
    long resident = own_status("VmRSS:");
    run_waves(500, visit);
    CHECK(own_status("VmRSS:") < resident + 10 * 1024);
    run_crowd();
    enum { FEW = 12 };
    for (int tries = 0; own_status("Threads:") > FEW && tries < 1000; tries++)
        usleep(10000); /* they end in the background */
    CHECK(own_status("Threads:") <= FEW);
    work_the_core(1);
    return finish_test();
}
