/* Values that are no addresses sit in the core's frames while its stack grows and is scanned: Go
 * aborts if it finds one in a pointer. Each level of callback here nests one more MPI call. */
#include "host.h"

enum { DEPTH = 1000 };

static MPI_Op descend_op;
static int depth, keyval;

static void use_sentinels(void) {
    void *value;
    int flag, number = 0;
    MPI_Request request;
    MPI_Comm_get_attr(MPI_COMM_SELF, keyval, &value, &flag);
    CHECK(flag && value == (void *)1);
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
    MPI_Irecv((void *)1, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(MPI_BOTTOM, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
}

static void descend(void *in, void *inout, int *length, MPI_Datatype *type) {
    if (++depth % 200 == 0)
        make_garbage();
    use_sentinels();
    if (depth < DEPTH)
        MPI_Reduce_local(in, inout, *length, *type, descend_op);
    ++*(int *)((char *)inout + (MPI_Aint)&depth - 8);
}

static int on_delete(MPI_Comm comm, int key, void *value, void *extra_state) {
    (void)comm, (void)key;
    CHECK(value == (void *)1 && extra_state == (void *)3);
    /* The buffers are at address 8, and the datatype reaches from there to the data. */
    MPI_Datatype far;
    MPI_Type_create_hindexed_block(1, 1, &(MPI_Aint){(MPI_Aint)&depth - 8}, MPI_INT, &far);
    MPI_Type_commit(&far);
    MPI_Reduce_local(MPI_BOTTOM, (void *)8, 1, far, descend_op);
    return MPI_Type_free(&far);
}

int main(int argc, char **argv) {
    int trigger;
    start_test(&argc, &argv);
    MPI_Op_create(descend, 1, &descend_op);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, (void *)2);
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, (void *)1);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &trigger, (void *)3);
    MPI_Comm_set_attr(MPI_COMM_WORLD, trigger, (void *)1);
    MPI_Comm_delete_attr(MPI_COMM_WORLD, trigger);
    CHECK_EQ(depth, 2 * DEPTH);
    return finish_test();
}
