/* Spawns again and again, from several threads at first, and prints what this process and its launcher hold.
 */
#include "dynamic.h"

#include <limits.h>
#include <pthread.h>

static void *cycle(void *comm) {
    MPI_Comm child = spawn("child", 1, *(MPI_Comm *)comm);
    talk(child);
    MPI_Comm_disconnect(&child);
    return NULL;
}

/* The last few children may not have ended yet, so it gives the launcher time to come down to a count. */
static int report(int rounds, int expected) {
    MPI_Comm alone = MPI_COMM_SELF;
    while (rounds-- > 0)
        cycle(&alone);
    for (int tenths = 0; tenths < 300 && descriptors_of(getppid()) > expected; tenths++)
        usleep(100000);
    int launchers = descriptors_of(getppid());
    printf("%d %d %ld\n", own_descriptors(), launchers, own_status("VmRSS:"));
    return launchers;
}

int main(int argc, char **argv) {
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    self = argv[0];
    MPI_Comm parent = parent_of(), comms[3];
    if (parent != MPI_COMM_NULL) {
        talk(parent);
        MPI_Comm_disconnect(&parent);
        return MPI_Finalize();
    }
    pthread_t threads[LENGTH(comms)];
    for (int i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
        pthread_create(&threads[i], NULL, cycle, &comms[i]);
    }
    for (int i = 0; i < LENGTH(comms); i++)
        pthread_join(threads[i], NULL);
    int at_first = report(3, INT_MAX);
    report(atoi(argv[1]), at_first + 5);
    return MPI_Finalize();
}
