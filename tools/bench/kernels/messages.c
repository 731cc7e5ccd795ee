/* Messages and collectives. */
#include "kernel.h"

enum { WINDOW = 64 };

static MPI_Datatype every_other;

static void open_strided(const struct kernel *k) {
    open_doubles(k);
    MPI_Type_vector(count, 1, 2, MPI_DOUBLE, &every_other);
    MPI_Type_commit(&every_other);
}

static void close_strided(void) {
    MPI_Type_free(&every_other);
    close_doubles();
}

static const struct fixture strided = {open_strided, refresh_doubles, doubles_intact, close_strided, 0};

static void bounce(int elements, MPI_Datatype type) {
    if (rank == 0)
        MPI_Send(out, elements, type, partner, 0, WORLD);
    MPI_Recv(in, elements, type, partner, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(out, elements, type, partner, 0, WORLD);
}

static void ping_pong(void) { bounce(count, MPI_DOUBLE); }
static void strided_ping_pong(void) { bounce(1, every_other); }

static void stream(void) {
    MPI_Request requests[WINDOW];
    if (rank == 0) {
        for (int i = 0; i < WINDOW; i++)
            MPI_Isend(out + i * count, count, MPI_DOUBLE, partner, 0, WORLD, &requests[i]);
        MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
        MPI_Recv(NULL, 0, MPI_BYTE, partner, 1, WORLD, MPI_STATUS_IGNORE);
    } else {
        for (int i = 0; i < WINDOW; i++)
            MPI_Irecv(in + i * count, count, MPI_DOUBLE, partner, 0, WORLD, &requests[i]);
        MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, partner, 1, WORLD);
    }
}

static void exchange(void) {
    MPI_Request requests[2];
    MPI_Irecv(in, count, MPI_DOUBLE, partner, 0, WORLD, &requests[0]);
    MPI_Isend(out, count, MPI_DOUBLE, partner, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void barrier(void) { MPI_Barrier(WORLD); }
static void allreduce(void) { MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, WORLD); }
static void bcast(void) { MPI_Bcast(rank == 0 ? out : in, count, MPI_DOUBLE, 0, WORLD); }
static void alltoall(void) { MPI_Alltoall(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, WORLD); }

static double from_partner(int i) { return datum(partner, i); }
static double strided_from_partner(int i) { return i % 2 ? UNTOUCHED : datum(partner, i); }
static double from_rank_0(int i) { return rank == 0 ? UNTOUCHED : datum(0, i); }
static double transposed(int i) { return datum(i / count, rank * count + i % count); }

const struct kernel message_kernels[] = {
    {"pingpong", &doubles, ping_pong, 2, 1, from_partner},
    {"strided", &strided, strided_ping_pong, 2, 2, strided_from_partner},
    {"stream", &doubles, stream, WINDOW, WINDOW, from_rank_0},
    {"exchange", &doubles, exchange, 1, 1, from_partner},
    {"barrier", &doubles, barrier, 1, 1, NULL},
    {"allreduce", &doubles, allreduce, 1, 1, sum_of_all},
    {"bcast", &doubles, bcast, 1, 1, from_rank_0},
    {"alltoall", &doubles, alltoall, 1, BLOCK_PER_RANK, transposed},
    {0},
};
