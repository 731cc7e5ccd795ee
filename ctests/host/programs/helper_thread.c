/* Under MPI_THREAD_FUNNELED, a helper thread frees datatypes and sets attributes while the main thread
 * communicates. That is erroneous, but finalizers in garbage-collected languages do it. */
#include "host.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { VISITS = 500, WINDOW = 8 };

static atomic_int visits;

static void *help(void *unused) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    for (; visits < VISITS; visits++) {
        MPI_Datatype type;
        MPI_Type_contiguous(3, MPI_INT, &type);
        MPI_Type_free(&type);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
        usleep(visits % 2 * 300); /* the main thread gets the lock's bias back in a pause */
    }
    return unused;
}

static void exchange(long first) {
    long in[WINDOW], out[WINDOW];
    MPI_Request requests[2 * WINDOW];
    for (int i = 0; i < WINDOW; i++) {
        in[i] = -1, out[i] = first + i;
        MPI_Irecv(&in[i], 1, MPI_LONG, left, 0, MPI_COMM_WORLD, &requests[i]);
        MPI_Isend(&out[i], 1, MPI_LONG, right, 0, MPI_COMM_WORLD, &requests[WINDOW + i]);
    }
    MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < WINDOW; i++)
        CHECK_EQ(in[i], first + i);
}

int main(int argc, char **argv) {
    int provided;
    pthread_t helper;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    find_place();
    CHECK_EQ(pthread_create(&helper, NULL, help, NULL), 0);
    for (int least = 0, round = 0; least < VISITS; round++) {
        exchange((long)round * WINDOW);
        least = visits;
        MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    }
    pthread_join(helper, NULL);
    return finish_test();
}
