/* Sums numbers whose rounding shows any change of order. Every rank and every form of the call must
 * get the same bits. Rank 0 prints each rank's host, and a digest for comparing runs. */
#include "../../standard/check.h"

#include <math.h>
#include <stdint.h>
#include <unistd.h>

enum { MOST_RANKS = 16 };

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    return x ^ x >> 29;
}

static double operand(int world_rank, int i) {
    uint64_t bits = mix(mix((uint64_t)i + 1) + (uint64_t)world_rank);
    return (double)(int64_t)bits / (double)(1ull << (33 + bits % 31));
}

static uint64_t digest_of(const double *values, int count) {
    uint64_t digest = 0, bits;
    for (int i = 0; i < count; i++) {
        memcpy(&bits, &values[i], sizeof bits);
        digest = mix(digest + bits);
    }
    return digest;
}

/* Makes the ranks arrive in another order in every run. */
static void dawdle(void) { usleep((unsigned)rand() % 2000); }

static uint64_t sum_every_way(MPI_Comm comm, int count) {
    int ranks = size_of(comm), members[MOST_RANKS];
    MPI_Allgather(&rank, 1, MPI_INT, members, 1, MPI_INT, comm);
    size_t bytes = (size_t)count * sizeof(double);
    double *own = allocate(bytes), *sum = allocate(bytes), *again = allocate(bytes);
    for (int i = 0; i < count; i++)
        own[i] = operand(rank, i);

    dawdle();
    MPI_Allreduce(own, sum, count, MPI_DOUBLE, MPI_SUM, comm);
    for (int i = 0; i < count; i++) {
        double exact = 0, scale = 0;
        for (int member = 0; member < ranks; member++) {
            exact += operand(members[member], i);
            scale += fabs(operand(members[member], i));
        }
        CHECK(fabs(sum[i] - exact) <= 1e-14 * scale);
    }
    uint64_t digest = digest_of(sum, count), digests[MOST_RANKS];
    MPI_Allgather(&digest, 1, MPI_UINT64_T, digests, 1, MPI_UINT64_T, comm);
    for (int member = 0; member < ranks; member++)
        CHECK_EQ(digests[member], digest);

    MPI_Request request;
    dawdle();
    memcpy(again, own, bytes);
    MPI_Iallreduce(MPI_IN_PLACE, again, count, MPI_DOUBLE, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(digest_of(again, count), digest);
    MPI_Allreduce_init(own, again, count, MPI_DOUBLE, MPI_SUM, comm, MPI_INFO_NULL, &request);
    for (int run = 0; run < 2; run++) {
        memset(again, 0, bytes);
        dawdle();
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(digest_of(again, count), digest);
    }
    MPI_Request_free(&request);

    /* These may group the operands otherwise, but must do so in every run. */
    dawdle();
    MPI_Reduce(own, again, count, MPI_DOUBLE, MPI_SUM, ranks - 1, comm);
    digest = mix(digest + digest_of(again, count));
    dawdle();
    MPI_Reduce_scatter_block(own, again, count / ranks, MPI_DOUBLE, MPI_SUM, comm);
    digest = mix(digest + digest_of(again, count / ranks));
    free(own);
    free(sum);
    free(again);
    return digest;
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    CHECK(size <= MOST_RANKS);
    srand((unsigned)getpid());
    MPI_Comm comms[3] = {MPI_COMM_WORLD};
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank * 5 % 7, &comms[1]);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comms[2]);
    const int counts[] = {1, 60, 3000, 40000};
    uint64_t digest = 0, all;
    for (int c = 0; c < LENGTH(comms); c++)
        for (int n = 0; n < LENGTH(counts); n++) {
            describe("communicator %d, %d items", c, counts[n]);
            digest = mix(digest + sum_every_way(comms[c], counts[n]));
        }
    MPI_Reduce(&digest, &all, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);

    static char hosts[MOST_RANKS + 1][MPI_MAX_PROCESSOR_NAME];
    int length, neighbours = 0;
    MPI_Get_processor_name(hosts[size], &length);
    MPI_Allgather(hosts[size], sizeof hosts[0], MPI_CHAR, hosts, sizeof hosts[0], MPI_CHAR, MPI_COMM_WORLD);
    for (int other = 0; other < size; other++) {
        neighbours += strcmp(hosts[other], hosts[size]) == 0;
        if (rank == 0)
            printf("%s ", hosts[other]);
    }
    CHECK_EQ(size_of(comms[2]), neighbours);
    if (rank == 0)
        printf("\n%016llx\n", (unsigned long long)all);
    return finish_test();
}
