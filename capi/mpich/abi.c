/* The symbols that are particular to MPICH's ABI. */
#include "abi.h"
#include "entry.h"

DEFINE_COMMON(mpipriv1_);
DEFINE_COMMON(mpipriv2_);
DEFINE_COMMON(mpifcmb5_);
DEFINE_COMMON(mpifcmb9_);
DEFINE_COMMON(mpifcmba_);
DEFINE_COMMON(mpiprivc_);

static int unweighted, weights_empty;
int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;

int MPIR_Dup_fn(MPI_Comm object, int keyval, void *extra_state, void *value, void *copy, int *flag) {
    (void)object, (void)keyval, (void)extra_state;
    *(void **)copy = value;
    *flag = 1;
    return MPI_SUCCESS;
}
