/* Two ranks send from and into memory that they then free, map anew or share with a forked child, and use
 * a window whose target is stopped. With the argument "copied", the window is not registered. */
#include "../../network/programs/network.h"
#include "pinned.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { BYTES = 200 << 10, MAPPED = BYTES + 4096 };

static unsigned char *map_at(void *address) {
    int fixed = address != NULL ? MAP_FIXED : 0;
    void *memory = mmap(address, MAPPED, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memset(memory, GUARD, MAPPED);
}

static void pass(unsigned char *buffer, int seed) {
    if (rank == seed % 2) {
        fill_payload(buffer, BYTES, seed);
        MPI_Send(buffer, BYTES, MPI_BYTE, right, seed, MPI_COMM_WORLD);
    } else {
        MPI_Recv(buffer, BYTES, MPI_BYTE, left, seed, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_PAYLOAD(buffer, BYTES, seed);
    }
}

/* The address stays, and the pages behind it change. */
static void change_pages(void) {
    unsigned char *buffer = map_at(NULL);
    pass(buffer, 0);
    pass(map_at(buffer), 2);
    CHECK_EQ(madvise(buffer, BYTES, MADV_DONTNEED), 0);
    pass(buffer, 3);
    if (rank == 1) {
        CHECK_EQ(mprotect(buffer, MAPPED, PROT_READ), 0);
        MPI_Send(buffer, BYTES, MPI_BYTE, 0, 3, MPI_COMM_WORLD);
    } else {
        receive_payload(BYTES, 1, 3);
    }
    munmap(buffer, MAPPED);
    for (int seed = 4; seed < 8; seed += 2) {
        pass(buffer = new_inbox(BYTES), seed);
        free(buffer);
    }
}

/* The child has the window's data. After a store, the parent's pages are still the device's. */
static void fork_while_exposed(unsigned char *base, MPI_Win win) {
    fill_payload(base, BYTES, 10);
    int hold[2], status;
    CHECK_EQ(pipe(hold), 0);
    pid_t child = fork();
    if (child == 0) {
        close(hold[1]);
        _exit(read(hold[0], &status, 1) != 0 || first_wrong_byte(base, BYTES, 10) != -1);
    }
    fill_payload(base, BYTES, 11 + rank);
    unsigned char *data = new_inbox(BYTES);
    MPI_Win_fence(0, win);
    MPI_Get(data, BYTES, MPI_BYTE, right, 0, BYTES, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    CHECK_PAYLOAD(data, BYTES, 11 + right);
    fill_payload(data, BYTES, 13);
    MPI_Put(data, BYTES, MPI_BYTE, right, 0, BYTES, MPI_BYTE, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_PAYLOAD(base, BYTES, 13);
    close(hold[1]);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    free(data);
}

/* Only RDMA can do this. */
static void access_stopped_target(unsigned char *base, MPI_Win win) {
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 1, MPI_COMM_WORLD);
    if (rank == 0) {
        unsigned char *out = new_payload(BYTES, 20), *in = new_inbox(BYTES);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Get(in, 1, MPI_BYTE, 1, 0, 1, MPI_BYTE, win);
        MPI_Win_flush(1, win);
        CHECK_EQ(kill(pid, SIGSTOP), 0);
        MPI_Put(out, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, win);
        MPI_Put(out + 8, BYTES - 8, MPI_BYTE, 1, 8, BYTES - 8, MPI_BYTE, win);
        MPI_Win_flush(1, win);
        MPI_Get(in, BYTES - 8, MPI_BYTE, 1, 0, BYTES - 8, MPI_BYTE, win);
        MPI_Get(in + BYTES - 8, 8, MPI_BYTE, 1, BYTES - 8, 8, MPI_BYTE, win);
        MPI_Win_flush(1, win);
        CHECK_PAYLOAD(in, BYTES, 20);
        CHECK_EQ(kill(pid, SIGCONT), 0);
        MPI_Win_unlock(1, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        CHECK_PAYLOAD(base, BYTES, 20);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    long before = pinned_kib();
    change_pages();
    CHECK_EQ(pinned_kib(), before);

    MPI_Win win;
    unsigned char *base = new_inbox(BYTES);
    MPI_Win_create(base, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_EQ(pinned_kib() > before, argc == 1);
    fork_while_exposed(base, win);
    if (argc == 1)
        access_stopped_target(base, win);
    MPI_Win_free(&win);
    CHECK_EQ(pinned_kib(), before);
    return finish_test();
}
