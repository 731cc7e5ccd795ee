/* The C half of mixed_language.f90, which checks what these return. */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* The value is also the tag. */
void c_send(MPI_Fint value, int destination, MPI_Fint comm) {
    MPI_Send(&value, 1, MPI_INTEGER, destination, value, MPI_Comm_f2c(comm));
}

void c_wait(MPI_Fint *request, MPI_Fint *status) {
    MPI_Request c_request = MPI_Request_f2c(*request);
    MPI_Status c_status;
    MPI_Wait(&c_request, &c_status);
    MPI_Status_c2f(&c_status, status);
    *request = MPI_Request_c2f(c_request);
}

int c_tag_of(const MPI_Fint *status) {
    MPI_Status c_status;
    MPI_Status_f2c(status, &c_status);
    return c_status.MPI_TAG;
}

bool c_is_status_ignore(const MPI_Fint *status) { return status == MPI_F_STATUS_IGNORE; }

intptr_t c_set_attribute(MPI_Fint comm, int key) {
    static int target;
    MPI_Comm_set_attr(MPI_Comm_f2c(comm), key, &target);
    return (intptr_t)&target;
}

static void *attribute(MPI_Fint comm, int key) {
    void *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(comm), key, &value, &found);
    return value;
}

intptr_t c_read_wide_attribute(MPI_Fint comm, int key) { return *(MPI_Aint *)attribute(comm, key); }

int c_read_int_attribute(MPI_Fint comm, int key) { return *(int *)attribute(comm, key); }

MPI_Fint c_dup(MPI_Fint comm) {
    MPI_Comm copy;
    MPI_Comm_dup(MPI_Comm_f2c(comm), &copy);
    return MPI_Comm_c2f(copy);
}

/* Called from Fortran, it still gets a C handle; a wrong one spoils the sum. */
static void add(void *in, void *inout, int *length, MPI_Datatype *type) {
    for (int i = 0; *type == MPI_INTEGER && i < *length; i++)
        ((MPI_Fint *)inout)[i] += ((MPI_Fint *)in)[i];
}

MPI_Fint c_create_adding_op(void) {
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    return MPI_Op_c2f(op);
}

void c_raise(MPI_Fint comm) { MPI_Comm_call_errhandler(MPI_Comm_f2c(comm), MPI_ERR_OTHER); }

static MPI_Fint blamed;

static void note_communicator(MPI_Comm *comm, int *code, ...) {
    (void)code;
    blamed = MPI_Comm_c2f(*comm);
}

MPI_Fint c_create_errhandler(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note_communicator, &handler);
    return MPI_Errhandler_c2f(handler);
}

MPI_Fint c_blamed(void) { return blamed; }

int c_sum(MPI_Fint value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD);
    return value;
}
