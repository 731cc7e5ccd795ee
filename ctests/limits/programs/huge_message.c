/* Messages of more than 2 GiB pass between two ranks, each way that a program can describe one. */
#include "limits.h"

#include <limits.h>
#include <stdint.h>

enum { BLOCK_WORDS = 1 << 17, BLOCKS = 2049 };

static const MPI_Count WORDS = (MPI_Count)BLOCKS * BLOCK_WORDS, BYTES = WORDS * 8;

static uint64_t *data;

static void fill(uint64_t seed) {
    for (MPI_Count i = 0; i < WORDS; i++)
        data[i] = (uint64_t)i * seed;
}

static void verify(uint64_t seed) {
    MPI_Count intact = 0;
    while (intact < WORDS && data[intact] == (uint64_t)intact * seed)
        intact++;
    CHECK_EQ(intact, WORDS);
}

static void check_size(const MPI_Status *status, MPI_Datatype block) {
    MPI_Count bytes;
    MPI_Get_count_c(status, MPI_BYTE, &bytes);
    CHECK_EQ(bytes, BYTES);
    CHECK_EQ(count_of(status, MPI_BYTE), MPI_UNDEFINED);
    CHECK_EQ(count_of(status, block), BLOCKS);
}

int main(int argc, char **argv) {
    MPI_Datatype block;
    MPI_Status status;
    start_test(&argc, &argv);
    CHECK(size == 2 && BYTES > INT_MAX);
    data = allocate((size_t)BYTES);
    MPI_Type_contiguous(BLOCK_WORDS, MPI_UINT64_T, &block);
    MPI_Type_commit(&block);

    if (rank == 0) {
        fill(3);
        MPI_Send(data, BLOCKS, block, 1, 0, MPI_COMM_WORLD);
        MPI_Recv_c(data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &status);
        verify(5);
        fill(7);
    } else {
        MPI_Recv(data, BLOCKS, block, 0, 0, MPI_COMM_WORLD, &status);
        verify(3);
        fill(5);
        MPI_Send_c(data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    check_size(&status, block);
    MPI_Bcast(data, BLOCKS, block, 0, MPI_COMM_WORLD);
    verify(7);
    report("MB beyond the buffer", peak_megabytes() - (double)BYTES / 1e6);
    return finish_test();
}
