/* Ports and names. With no argument, the halves of one job connect, and mistakes are made.
 * "server" and "client" are separate jobs, and "leaver" publishes a name and is killed. */
#include "dynamic.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sys/socket.h>

static char port[MPI_MAX_PORT_NAME];

static void converse(MPI_Comm other) {
    talk(other);
    if (getenv("WAIT_FOR_EVER")) {
        make_file("go");
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&other);
}

static void serve(MPI_Comm comm, int clients) {
    if (rank_in(comm) == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("ocean/model", MPI_INFO_NULL, port);
    }
    while (clients-- > 0) {
        MPI_Comm client;
        MPI_Comm_accept(rank_in(comm) == 0 ? port : NULL, MPI_INFO_NULL, 0, comm, &client);
        converse(client);
    }
    if (rank_in(comm) == 0) {
        MPI_Unpublish_name("ocean/model", MPI_INFO_NULL, port);
        MPI_Close_port(port);
    }
}

static void visit(MPI_Comm comm) {
    MPI_Comm server;
    int root = size_of(comm) - 1;
    while (rank_in(comm) == root && MPI_Lookup_name("ocean/model", MPI_INFO_NULL, port) != MPI_SUCCESS)
        usleep(5000);
    MPI_Comm_connect(port, MPI_INFO_NULL, root, comm, &server);
    converse(server);
}

static void refuse(const char *name, MPI_Info info, const char *words) {
    MPI_Comm made;
    char text[MPI_MAX_ERROR_STRING];
    int length, code = MPI_Comm_connect(name, info, 0, MPI_COMM_WORLD, &made);
    MPI_Error_string(code, text, &length);
    describe("%.200s", text);
    CHECK_CLASS(code, MPI_ERR_PORT);
    CHECK(made == MPI_COMM_NULL && strstr(text, words) && !strstr(text, "dunlin:"));
}

static void mistakes(void) {
    char other[MPI_MAX_PORT_NAME], name[32];
    MPI_Comm made, world = MPI_COMM_WORLD;
    CHECK_CLASS(MPI_Close_port("nothing"), MPI_ERR_PORT);
    MPI_Open_port(MPI_INFO_NULL, port);
    refuse("nothing", MPI_INFO_NULL, "not a name that");
    refuse(port, hint("timeout", "0.05"), "has not accepted within 0.05 s");
    strcpy(other, port);
    other[10] ^= 1; /* in the secret */
    refuse(other, MPI_INFO_NULL, "is closed");

    sprintf(name, "service %d", rank);
    CHECK_CLASS(MPI_Lookup_name(name, MPI_INFO_NULL, other), MPI_ERR_NAME);
    CHECK_CLASS(MPI_Unpublish_name(name, MPI_INFO_NULL, port), MPI_ERR_SERVICE);
    CHECK_EQ(MPI_Publish_name(name, MPI_INFO_NULL, port), MPI_SUCCESS);
    CHECK_CLASS(MPI_Publish_name(name, MPI_INFO_NULL, port), MPI_ERR_SERVICE);
    CHECK_CLASS(MPI_Unpublish_name(name, MPI_INFO_NULL, "another"), MPI_ERR_SERVICE);
    CHECK_EQ(MPI_Unpublish_name(name, MPI_INFO_NULL, port), MPI_SUCCESS);
    CHECK_CLASS(MPI_Lookup_name(name, MPI_INFO_NULL, other), MPI_ERR_NAME);

    MPI_Close_port(port);
    refuse(port, MPI_INFO_NULL, "is closed");
    CHECK_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, world, &made), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, size, world, &made), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Comm_disconnect(&world), MPI_ERR_COMM);

    int ends[2];
    CHECK_CLASS(MPI_Comm_join(-1, &made), MPI_ERR_ARG);
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    CHECK_EQ(write(ends[1], "hello", 5), 5);
    CHECK_CLASS(MPI_Comm_join(ends[0], &made), MPI_ERR_ARG);
}

/* Ranks 0 and 1 join, and the socket is then theirs again. */
static void join(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (rank == 0) {
        CHECK(!bind(fd, (void *)&address, length) && !listen(fd, 1) &&
              !getsockname(fd, (void *)&address, &length));
        MPI_Send(&address, length, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        fd = accept(fd, NULL, NULL);
    } else {
        MPI_Recv(&address, length, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(connect(fd, (void *)&address, length), 0);
    }
    MPI_Comm other;
    char letter = 'a' + rank;
    CHECK_EQ(MPI_Comm_join(fd, &other), MPI_SUCCESS);
    CHECK(write(fd, &letter, 1) == 1 && read(fd, &letter, 1) == 1 && letter == 'b' - rank);
    converse(other);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (argc == 1) {
        MPI_Comm half;
        MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
        rank % 2 ? visit(half) : serve(half, 1);
        if (rank < 2)
            join();
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        mistakes();
    } else if (strcmp(argv[1], "server") == 0) {
        serve(MPI_COMM_WORLD, atoi(argv[2]));
    } else if (strcmp(argv[1], "client") == 0) {
        visit(MPI_COMM_WORLD);
    } else if (strcmp(argv[1], "leaver") == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name("ocean/model", MPI_INFO_NULL, port);
        fputs(port, stdout), fflush(stdout);
        raise(SIGKILL);
    } else { /* the leaver's port */
        CHECK_CLASS(MPI_Lookup_name("ocean/model", MPI_INFO_NULL, port), MPI_ERR_NAME);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        refuse(argv[1], MPI_INFO_NULL, "its process has ended");
    }
    return finish_test();
}
