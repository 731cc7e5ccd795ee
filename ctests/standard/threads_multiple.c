/* MPI_THREAD_MULTIPLE: more threads than cores are inside MPI at once. */
#include "payload.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 60, WINDOW = 16 };

static MPI_Comm private_comm[THREADS];

static void in_parallel(const char *name, void *(*work)(void *)) {
    pthread_t threads[THREADS];
    int ids[THREADS];
    describe("%s", name);
    for (int i = 0; i < THREADS; i++) {
        ids[i] = i;
        CHECK_EQ(pthread_create(&threads[i], NULL, work, &ids[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static int bytes_in_round(int round) {
    static const int sizes[] = {8, 0, 100, 8, 5000, 8, 150000};
    return sizes[round % LENGTH(sizes)];
}

/* Each blocked thread is released only by another, so none may hold the library. */
static void *send_or_receive(void *argument) {
    int id = *(int *)argument, tag = id / 2;
    for (int round = 0; round < ROUNDS; round++) {
        int bytes = bytes_in_round(round);
        unsigned char *buffer = id % 2 ? new_payload(bytes, round + tag) : new_inbox(bytes);
        if (id % 2 == 0)
            MPI_Recv(buffer, bytes, MPI_BYTE, left, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            (round % 2 ? MPI_Ssend : MPI_Send)(buffer, bytes, MPI_BYTE, right, tag, MPI_COMM_WORLD);
        CHECK_PAYLOAD(buffer, bytes, round + tag);
        free(buffer);
    }
    return NULL;
}

static void *stream_windows(void *argument) {
    int tag = *(int *)argument, out[WINDOW], in[WINDOW];
    MPI_Request requests[2 * WINDOW];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < WINDOW; i++) {
            out[i] = (round * WINDOW + i) * THREADS + tag;
            MPI_Irecv(&in[i], 1, MPI_INT, left, tag, MPI_COMM_WORLD, &requests[i]);
            MPI_Isend(&out[i], 1, MPI_INT, right, tag, MPI_COMM_WORLD, &requests[WINDOW + i]);
        }
        MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
        CHECK(memcmp(in, out, sizeof in) == 0);
    }
    return NULL;
}

static atomic_int deliveries[THREADS * ROUNDS];

/* Threads race for the same messages; each must go to exactly one. */
static void *compete_for_messages(void *argument) {
    for (int round = 0; round < ROUNDS; round++) {
        int tag = *(int *)argument * ROUNDS + round;
        unsigned char *out = new_payload(bytes_in_round(tag), tag);
        MPI_Request request;
        MPI_Message message;
        MPI_Status status;
        MPI_Isend(out, bytes_in_round(tag), MPI_BYTE, right, tag, MPI_COMM_WORLD, &request);
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
        int bytes = count_of(&status, MPI_BYTE);
        unsigned char *in = new_inbox(bytes);
        MPI_Mrecv(in, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        CHECK_PAYLOAD(in, bytes_in_round(status.MPI_TAG), status.MPI_TAG);
        deliveries[status.MPI_TAG]++;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        free(in);
        free(out);
    }
    return NULL;
}

static void *create_objects_and_reduce(void *argument) {
    int id = *(int *)argument;
    for (int round = 0; round < ROUNDS / 6; round++) {
        MPI_Comm comm;
        MPI_Datatype ends;
        if (round % 2)
            MPI_Comm_dup(private_comm[id], &comm);
        else
            MPI_Comm_split(private_comm[id], 0, rank, &comm);
        MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
        MPI_Type_commit(&ends);
        int values[] = {rank + id, rank, rank + round}, sum;
        MPI_Bcast(values, 1, ends, 0, comm);
        CHECK_ARRAY(values, id, rank, round);
        MPI_Allreduce(&id, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQ(sum, id * size);
        MPI_Barrier(comm);
        MPI_Type_free(&ends);
        MPI_Comm_free(&comm);
    }
    return NULL;
}

int main(int argc, char **argv) {
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    find_place();
    CHECK_EQ(level, MPI_THREAD_MULTIPLE);

    in_parallel("blocking calls", send_or_receive);
    in_parallel("windows of requests", stream_windows);
    in_parallel("matched probes", compete_for_messages);
    for (int i = 0; i < LENGTH(deliveries); i++)
        CHECK_EQ(deliveries[i], 1);

    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &private_comm[i]);
    in_parallel("constructors and collectives", create_objects_and_reduce);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&private_comm[i]);
    return finish_test();
}
