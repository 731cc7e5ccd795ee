/* Each rank in turn sleeps while operations are pending that end in a call to the program's own functions.
 * Those run on the program's thread all the same. */
#include "onesided.h"
#include <pthread.h>

enum { INTS = 100000 };

static pthread_t program_thread;
static int reductions, copies, deletions;

static int count(int *calls) {
    CHECK(pthread_equal(pthread_self(), program_thread));
    ++*calls;
    return MPI_SUCCESS;
}

static void add(void *in, void *inout, int *length, MPI_Datatype *type) {
    (void)type;
    count(&reductions);
    for (int i = 0; i < *length; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static int copy_on_comm(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep) {
    (void)comm, (void)key, (void)state;
    *(void **)out = in, *keep = 1;
    return count(&copies);
}

static int delete_on_comm(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return count(&deletions);
}

static int delete_on_type(MPI_Datatype type, int key, void *value, void *state) {
    (void)type, (void)key, (void)value, (void)state;
    return count(&deletions);
}

static void nap_with_work_pending(int sleeper, MPI_Op op, int comm_key, int type_key) {
    static int out[INTS], sums[INTS], in[INTS];
    MPI_Comm doomed, copy;
    MPI_Datatype type;
    MPI_Request requests[5];
    for (int i = 0; i < INTS; i++)
        out[i] = i;
    MPI_Comm_dup(MPI_COMM_WORLD, &doomed);
    MPI_Comm_set_attr(doomed, comm_key, NULL);
    MPI_Type_contiguous(INTS, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Type_set_attr(type, type_key, NULL);

    int one = 1, ranks;
    MPI_Iallreduce(out, sums, INTS, MPI_INT, op, MPI_COMM_WORLD, &requests[0]);
    MPI_Iallreduce(&one, &ranks, 1, MPI_INT, op, MPI_COMM_WORLD, &requests[1]);
    MPI_Comm_idup(doomed, &copy, &requests[2]);
    MPI_Irecv(in, 1, type, left, 0, doomed, &requests[3]);
    MPI_Isend(out, 1, type, right, 0, doomed, &requests[4]);
    MPI_Type_free(&type);
    MPI_Comm_free(&doomed);
    if (rank == sleeper)
        usleep(100000);
    MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&copy);
    CHECK(ranks == size && sums[INTS - 1] == size * (INTS - 1) && in[INTS - 1] == INTS - 1);
}

int main(int argc, char **argv) {
    MPI_Op op;
    int comm_key, type_key;
    program_thread = pthread_self();
    start_test(&argc, &argv);
    MPI_Op_create(add, 1, &op);
    MPI_Comm_create_keyval(copy_on_comm, delete_on_comm, &comm_key, NULL);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_on_type, &type_key, NULL);
    struct window w = open_window(OWN_MEMORY, 8); /* which keeps the progress thread polling */
    for (int sleeper = 0; sleeper < size; sleeper++)
        nap_with_work_pending(sleeper, op, comm_key, type_key);
    close_window(&w);
    MPI_Allreduce(MPI_IN_PLACE, &reductions, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(reductions > 0 && copies == size && deletions == 3 * size);
    return finish_test();
}
