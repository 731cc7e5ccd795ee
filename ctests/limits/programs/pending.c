/* What a program may do while operations are pending. */
#include "limits.h"

#include <pthread.h>
#include <unistd.h>

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count * bytes / (int)sizeof(int); i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void free_the_type_of_a_reduction(void) {
    int values[2] = {1, 2};
    MPI_Datatype pair;
    MPI_Request request;
    MPI_Op op;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce_init(MPI_IN_PLACE, values, 1, pair, op, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Type_free(&pair);
    MPI_Op_free(&op);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK(values[0] == size && values[1] == 2 * size);
}

static void *probe(void *comm) {
    int value;
    MPI_Message message;
    MPI_Mprobe(1, 0, *(MPI_Comm *)comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    CHECK_EQ(value, 1);
    return NULL;
}

static void free_the_communicator_of_a_probe(void) {
    MPI_Comm comm, copy;
    pthread_t thread;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    copy = comm;
    if (rank == 0) {
        pthread_create(&thread, NULL, probe, &copy);
        sleep(1); /* until it is inside the call */
        MPI_Comm_free(&comm);
        MPI_Barrier(MPI_COMM_WORLD);
        pthread_join(thread, NULL);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, comm);
    }
}

static void cancel_an_exchange(void) {
    int value, cancelled;
    MPI_Request request;
    MPI_Status status;
    MPI_Isendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, &value, 1, MPI_INT, left, 99, MPI_COMM_WORLD,
                  &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

/* The large message arrives before the last small one, though its sender never waits or tests. */
static void only_send_small_messages(void) {
    enum { SMALL = 1000 };
    static char large[100000];
    int arrived = 0;
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(large, sizeof large, MPI_CHAR, 1, 1, MPI_COMM_WORLD, &request);
        for (int i = 0; i < SMALL; i++, usleep(1000))
            MPI_Send(&i, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);
    } else {
        MPI_Irecv(large, sizeof large, MPI_CHAR, 0, 1, MPI_COMM_WORLD, &request);
        for (int i = 0, value; i < SMALL; i++) {
            if (i == SMALL - 1)
                CHECK(arrived);
            MPI_Recv(&value, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Request_get_status(request, &arrived, MPI_STATUS_IGNORE);
        }
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    free_the_type_of_a_reduction();
    free_the_communicator_of_a_probe();
    cancel_an_exchange();
    only_send_small_messages();
    return finish_test();
}
