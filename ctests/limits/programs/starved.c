/* starved RESOURCE UNUSED MOMENT: uses up all but UNUSED of a resource just before MOMENT, and carries on. */
#define _GNU_SOURCE
#include "limits.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static char **words;

static void limit_to(int resource, rlim_t value) {
    CHECK_EQ(setrlimit(resource, &(struct rlimit){value, value}), 0);
}

static void use_descriptors(int unused, rlim_t hard) {
    int last = 0;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, hard}), 0);
    for (int fd; (fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0;)
        last = fd;
    while (unused-- > 0)
        close(last--);
}

/* Neighbours that differ in their protection stay apart. */
static void use_mappings(int unused) {
    enum { PAGE = 4096, MOST = 1 << 22 };
    char *space = mmap(NULL, (size_t)MOST * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t used = 1;
    while (used < MOST && mprotect(space + used * PAGE, PAGE, PROT_READ) == 0)
        used += 2;
    munmap(space + (used - unused) * PAGE, (size_t)unused * PAGE);
}

static void reach(const char *moment) {
    if (strcmp(moment, words[3]) != 0)
        return;
    int unused = atoi(words[2]);
    if (strcmp(words[1], "descriptors") == 0)
        use_descriptors(unused, 256);
    if (strcmp(words[1], "soft") == 0)
        use_descriptors(unused, 512);
    if (strcmp(words[1], "mappings") == 0)
        use_mappings(unused);
    if (strcmp(words[1], "data") == 0)
        limit_to(RLIMIT_DATA, ((rlim_t)own_status("VmData:") << 10) + ((rlim_t)unused << 20));
    if (strcmp(words[1], "locked") == 0) {
        limit_to(RLIMIT_MEMLOCK, (rlim_t)unused << 20);
        CHECK_EQ(mlockall(MCL_FUTURE), 0);
    }
}

static void exchange(void) {
    int out[size], in[size];
    for (int i = 0; i < size; i++)
        out[i] = rank;
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
    CHECK_EQ(in[left], left);
}

static void use_window(void) {
    MPI_Win win;
    int *cell;
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, right, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(*cell, left);
    MPI_Win_free(&win);
}

static void meet_at_port(void) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm bridge;
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Send(port, sizeof port, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &bridge);
    } else if (rank == 1) {
        MPI_Recv(port, sizeof port, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &bridge);
    }
    if (rank < 2)
        MPI_Comm_disconnect(&bridge);
}

int main(int argc, char **argv) {
    MPI_Comm other;
    if (argc == 1) {
        MPI_Init(NULL, NULL);
        MPI_Comm_get_parent(&other);
        MPI_Comm_disconnect(&other);
        return MPI_Finalize();
    }
    words = argv;
    reach("init");
    start_test(&argc, &argv);
    reach("exchange");
    exchange();
    reach("window");
    use_window();
    reach("port");
    if (strcmp(words[3], "port") == 0)
        meet_at_port();
    reach("spawn");
    if (strcmp(words[3], "spawn") == 0) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
        MPI_Comm_disconnect(&other);
    }
    reach("objects");
    for (int i = 0; strcmp(words[3], "objects") == 0 && i < 500000; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &other);
    return finish_test();
}
