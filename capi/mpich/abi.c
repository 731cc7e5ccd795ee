/* The symbols that are particular to MPICH's ABI. */
#include "abi.h"
#include "entry.h"

#include <string.h>

struct mpipriv1 mpipriv1_;
struct mpipriv2 mpipriv2_;
MPI_Fint mpifcmb5_, mpifcmb9_, mpifcmba_;

MPI_Fint *MPI_F_STATUS_IGNORE = mpipriv1_.status_ignore;
MPI_Fint *MPI_F_STATUSES_IGNORE = mpipriv2_.statuses_ignore;

static int unweighted, weights_empty;
int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;

int MPIR_Dup_fn(MPI_Comm object, int keyval, void *extra_state, void *value, void *copy, int *flag) {
    (void)object, (void)keyval, (void)extra_state;
    *(void **)copy = value;
    *flag = 1;
    return MPI_SUCCESS;
}

static int copy_status(void *to, const void *from) {
    if (c_status(to) == NULL || c_status(from) == NULL || fortran_status(to) == NULL ||
        fortran_status((void *)from) == NULL)
        return MPI_ERR_ARG;
    memmove(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

int PMPI_Status_c2f(const MPI_Status *from, MPI_Fint *to) { return copy_status(to, from); }
C_NAMES(Status_c2f);

int PMPI_Status_f2c(const MPI_Fint *from, MPI_Status *to) { return copy_status(to, from); }
C_NAMES(Status_f2c);

/* mpi.h has these as macros, as MPICH's does. Other languages need the symbols. */
#define HANDLE_CONVERSIONS(kind)                                                                             \
    int(PMPI_##kind##_c2f)(int handle) { return handle; }                                                    \
    int(PMPI_##kind##_f2c)(int handle) { return handle; }                                                    \
    C_NAMES(kind##_c2f);                                                                                     \
    C_NAMES(kind##_f2c)

HANDLE_CONVERSIONS(Comm);
HANDLE_CONVERSIONS(Type);
HANDLE_CONVERSIONS(Errhandler);
HANDLE_CONVERSIONS(Group);
HANDLE_CONVERSIONS(Info);
HANDLE_CONVERSIONS(Message);
HANDLE_CONVERSIONS(Op);
HANDLE_CONVERSIONS(Request);
