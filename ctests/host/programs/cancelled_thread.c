/* A thread is cancelled, and before it next reaches a cancellation point it makes the first call since more
 * code was loaded. The call must end, or every later collection would wait for it. */
#define _GNU_SOURCE
#include "host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

static bool returned;

/* On a page of its own, from which no call has come yet. */
static __attribute__((noinline, aligned(4096), section(".text.apart"))) void ask(void) {
    int own;
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    returned = own == rank;
    __asm__ volatile(".balign 4096");
}

static void *run(void *unused) {
    CHECK_EQ(rank_in(MPI_COMM_WORLD), rank);
    CHECK(dlopen("libresolv.so.2", RTLD_NOW) != NULL);
    pthread_cancel(pthread_self());
    ask();
    pthread_testcancel();
    return unused;
}

int main(int argc, char **argv) {
    int provided;
    pthread_t thread;
    void *result;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    CHECK_EQ(pthread_create(&thread, NULL, run, NULL), 0);
    pthread_join(thread, &result);
    CHECK(result == PTHREAD_CANCELED && returned);
    return finish_test();
}
