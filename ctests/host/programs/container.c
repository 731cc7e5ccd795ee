/* Proves that it is in a hostile container, and then works there. */
#define _GNU_SOURCE
#include "host.h"

#include <errno.h>
#include <netdb.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

static void check_tiny_shm(void) {
    struct statvfs shm;
    CHECK_EQ(statvfs("/dev/shm", &shm), 0);
    CHECK_EQ(shm.f_blocks * shm.f_frsize, 4096);
}

/* Only a filter refuses a process its own memory. */
static void check_process_vm_denied(void) {
    char from = 1, to = 0;
    struct iovec local = {&to, 1}, remote = {&from, 1};
    CHECK(process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == -1 && errno == EPERM);
    CHECK(process_vm_writev(getpid(), &local, 1, &remote, 1, 0) == -1 && errno == EPERM);
}

static void check_own_pid_namespace(void) {
    struct stat own;
    ino_t neighbour;
    CHECK_EQ(getpid(), 1);
    CHECK_EQ(stat("/proc/self/ns/pid", &own), 0);
    MPI_Sendrecv(&own.st_ino, sizeof neighbour, MPI_BYTE, right, 0, &neighbour, sizeof neighbour, MPI_BYTE,
                 left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(neighbour != own.st_ino);
}

static void check_name_does_not_resolve(const char *expected) {
    char name[MPI_MAX_PROCESSOR_NAME];
    int length;
    struct addrinfo *addresses;
    MPI_Get_processor_name(name, &length);
    CHECK_EQ(strcmp(name, expected), 0);
    CHECK(getaddrinfo(name, NULL, NULL, &addresses) != 0);
}

static void broadcast_megabytes(void) {
    enum { COUNT = 4 << 20 };
    int *data = allocate(COUNT * sizeof *data);
    for (int i = 0; rank == 0 && i < COUNT; i++)
        data[i] = i;
    MPI_Bcast(data, COUNT, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQ(data[i], i);
    free(data);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    check_tiny_shm();
    check_process_vm_denied();
    check_own_pid_namespace();
    check_name_does_not_resolve(argv[1]);
    work_the_core(2);
    broadcast_megabytes();
    return finish_test();
}
