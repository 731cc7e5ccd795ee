/* Open MPI 4's mpi.h brings the removed C++ classes into every C++ program, and their inline code imports
 * these, whether or not the program uses them. */
#include "abi.h"
#include "extension.h"

/* Each class is a table of virtual functions and a handle. */
struct wrapper {
    void *methods, *handle;
};

void construct_comm(struct wrapper *comm) __asm__("_ZN3MPI4CommC2Ev");
void construct_comm(struct wrapper *comm) { comm->handle = MPI_COMM_NULL; }

void free_datatype(struct wrapper *type) __asm__("_ZN3MPI8Datatype4FreeEv");
void free_datatype(struct wrapper *type) { MPI_Type_free((MPI_Datatype *)&type->handle); }

static void refuse_classes(void) {
    die("the program uses the MPI:: classes of C++, which MPI 3.0 removed and Dunlin does not have");
}

NAMED_ALIAS(free_window, "_ZN3MPI3Win4FreeEv", refuse_classes);
WEAK_ALIAS(ompi_mpi_cxx_op_intercept, refuse_classes);
WEAK_ALIAS(ompi_op_set_cxx_callback, refuse_classes);
