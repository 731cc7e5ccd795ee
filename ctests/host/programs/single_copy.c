/* Large messages between ranks 0 and 1, in the scenario that the argument names. */
#define _GNU_SOURCE
#include "host.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LARGEST = 4 << 20, PAGE = 4096, BLANK = 0xff };

static unsigned char *buffer;

static unsigned char datum(int at, int round) { return (unsigned char)((at + at / 997 + round) % 251); }

static void fill(int bytes, int round) {
    for (int at = 0; at < bytes; at++)
        buffer[at] = datum(at, round);
}

static void check_arrived(int bytes, int round) {
    for (int at = 0; at < bytes; at++)
        CHECK_EQ(buffer[at], datum(at, round));
    CHECK_EQ(buffer[bytes], BLANK);
}

static void every_size(void) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int bytes = 65535, round = 0; bytes < LARGEST; bytes += bytes / 3, round++, buffer++) {
        int room = round % 3 == 2 ? bytes - bytes / 5 : bytes;
        describe("%d bytes into %d", bytes, room);
        if (rank == round % 2) {
            fill(bytes, round);
            CHECK_CLASS(MPI_Send(buffer, bytes, MPI_BYTE, right, 0, MPI_COMM_WORLD), MPI_SUCCESS);
            memset(buffer, 0, (size_t)bytes);
        } else {
            memset(buffer, BLANK, (size_t)bytes + 1);
            CHECK_CLASS(MPI_Recv(buffer, room, MPI_BYTE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
                        room < bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
            check_arrived(room, round);
        }
    }
}

/* Messages that are too large for one frame, but small enough to be eager. Each rank is late in turn, and
 * moves traffic meanwhile, so that they are also met before their receives. */
static void medium_sizes(void) {
    enum { FLOOD = 60 };
    MPI_Request requests[FLOOD];
    unsigned char *sent = malloc(LARGEST);
    for (int bytes = 16385, round = 0; bytes <= 65536; bytes += bytes / 3, round++) {
        describe("%d bytes", bytes);
        fill(bytes, round + rank);
        for (int i = 0; i < FLOOD; i++)
            memcpy(sent + i * bytes, buffer, (size_t)bytes);
        for (int polls = 0, found; rank == round % 2 && polls < 20; polls++, usleep(1000))
            MPI_Iprobe(left, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Alltoall(sent, bytes, MPI_BYTE, buffer, bytes, MPI_BYTE, MPI_COMM_WORLD);
        for (int at = 0; at < 2 * bytes; at++)
            CHECK_EQ(buffer[at], datum(at % bytes, round + at / bytes));
        for (int i = 0; i < FLOOD; i++)
            MPI_Isend(sent + i * bytes, bytes, MPI_BYTE, right, 0, MPI_COMM_WORLD, &requests[i]);
        for (int i = 0; i < FLOOD; i++) {
            memset(buffer, BLANK, (size_t)bytes + 1);
            MPI_Recv(buffer, bytes, MPI_BYTE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            check_arrived(bytes, round + left);
        }
        MPI_Waitall(FLOOD, requests, MPI_STATUSES_IGNORE);
    }
    free(sent);
}

static char state_of(int pid) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    CHECK(file != NULL && fscanf(file, "%*d %*s %c", &state) == 1);
    fclose(file);
    return state;
}

/* Only a receiver that copies by itself can finish this. */
static void stopped_sender(void) {
    int pid = getpid();
    MPI_Request request;
    MPI_Bcast(&pid, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        fill(LARGEST, 0);
        MPI_Isend(buffer, LARGEST, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
        raise(SIGSTOP);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    while (state_of(pid) != 'T')
        usleep(1000);
    buffer[LARGEST] = BLANK;
    MPI_Recv(buffer, LARGEST, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check_arrived(LARGEST, 0);
    kill(pid, SIGCONT);
}

static void bad_page(int culprit, int offset) {
    if (rank == culprit)
        CHECK(mprotect(buffer + offset, PAGE, PROT_NONE) == 0);
    if (rank == 0)
        MPI_Send(buffer, LARGEST, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(buffer, LARGEST, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0); /* for a system with Yama */
    buffer = mmap(NULL, LARGEST + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    start_test(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "sizes") == 0)
        every_size();
    else if (strcmp(argv[1], "medium") == 0)
        medium_sizes();
    else if (strcmp(argv[1], "stopped") == 0)
        stopped_sender();
    else
        bad_page(atoi(argv[2]), atoi(argv[3]) * PAGE);
    return finish_test();
}
