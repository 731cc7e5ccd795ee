/* Spawns 2 children. The arguments say what the parents and the children then do, a letter a step:
 *
 *     d  disconnect     p  print                 k  the last rank is killed
 *     a  abort with 7   r  wait for a message            w  wait for the file "go"    g  make it
 *     s  pause          f  free the communicator         n  spawn in turn             z  sleep for ever
 *     l  share a lock on the file "lock"
 *
 * G makes the file after MPI_Finalize, and E checks that it is there by then. A third argument is the
 * children's host. */
#include "dynamic.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    self = argv[0];
    MPI_Comm other = parent_of();
    const char *role = other == MPI_COMM_NULL ? "parent" : "child";
    if (other == MPI_COMM_NULL)
        other = spawn_with(argc > 3 ? hint("host", argv[3]) : MPI_INFO_NULL, argv[2], 2, MPI_COMM_WORLD);
    for (const char *step = argv[1]; *step; step++) {
        char host[MPI_MAX_PROCESSOR_NAME];
        int number;
        switch (*step) {
        case 'd':
            MPI_Comm_disconnect(&other);
            break;
        case 'f':
            MPI_Comm_free(&other);
            break;
        case 'p':
            MPI_Get_processor_name(host, &number);
            printf("%s %d on %s\n", role, rank, host), fflush(stdout);
            break;
        case 'k':
            if (rank == size - 1)
                raise(SIGKILL);
            break;
        case 'a':
            MPI_Abort(MPI_COMM_WORLD, 7);
            break;
        case 'r':
            MPI_Recv(&number, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
            break;
        case 'w':
            await_file("go");
            break;
        case 'g':
            make_file("go");
            break;
        case 's':
            usleep(1500000); /* longer than a connected job would last */
            break;
        case 'n':
            spawn("p", 1, MPI_COMM_WORLD);
            break;
        case 'l':
            CHECK_EQ(flock(open("lock", O_RDONLY | O_CREAT, 0600), LOCK_SH), 0);
            break;
        case 'z':
            for (;;)
                pause();
        }
    }
    MPI_Finalize();
    if (strchr(argv[1], 'G'))
        make_file("go");
    if (strchr(argv[1], 'E'))
        CHECK_EQ(access("go", F_OK), 0);
    return 0;
}
