/* After main calls pthread_exit, the process lasts exactly as long as the program's other threads. */
#include "host.h"

#include <pthread.h>
#include <unistd.h>

static void *finish(void *main_thread) {
    CHECK_EQ(pthread_join(*(pthread_t *)main_thread, NULL), 0);
    usleep(200000);
    work_the_core(1);
    CHECK_EQ(finish_test(), 0);
    return NULL;
}

int main(int argc, char **argv) {
    static pthread_t main_thread, thread;
    start_test(&argc, &argv);
    main_thread = pthread_self();
    CHECK_EQ(pthread_create(&thread, NULL, finish, &main_thread), 0);
    pthread_exit(NULL);
}
