/* two_jobs server|client SCENARIO: two jobs that meet at a port, whose name goes through a file. */
#define _GNU_SOURCE
#include "dynamic.h"

#include <signal.h>

static char port[MPI_MAX_PORT_NAME];
static int serving;

static void meet(void) {
    MPI_Comm bridge;
    (serving ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &bridge);
    talk(bridge);
    MPI_Comm_disconnect(&bridge);
}

/* Neither is in MPI while the connection closes, and each round after the first may find it closing. */
static void again(void) {
    int before = own_descriptors();
    for (int round = 0; round < 30; round++)
        meet();
    alarm(60);
    while (own_descriptors() > before)
        usleep(5000);
    (serving ? make_file : await_file)("counted"); /* a call at the port takes one too */
    meet();
}

/* The server is stopped for longer than a port may take to answer, and the client for longer than it waits.
 */
static void suspended(int server) {
    if (!serving) {
        int client = getpid();
        kill(server, SIGSTOP);
        if (fork() == 0) {
            sleep(11);
            kill(client, SIGSTOP);
            sleep(5);
            kill(client, SIGCONT);
            _exit(kill(server, SIGCONT));
        }
    }
    meet();
}

int main(int argc, char **argv) {
    int server = getpid();
    start_test(&argc, &argv);
    serving = strcmp(argv[1], "server") == 0;
    MPI_Open_port(MPI_INFO_NULL, port); /* the client's opens its listener before anything is counted */
    if (serving && rank == 0) {
        FILE *file = fopen("port", "w");
        fprintf(file, "%d %s\n", server, port);
        fclose(file);
        make_file("ready");
    } else if (rank == 0) {
        await_file("ready");
        FILE *file = fopen("port", "r");
        CHECK_EQ(fscanf(file, "%d %s", &server, port), 2);
        fclose(file);
    }
    if (strcmp(argv[2], "again") == 0)
        again();
    else
        suspended(server);
    return finish_test();
}
