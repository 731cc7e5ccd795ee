/* The internals that MPICH's and Intel MPI's Fortran and C++ libraries import from their C libraries. */
#include "abi.h"
#include "extension.h"

int MPIR_fortran_true = 1, MPIR_fortran_false, MPII_F_TRUE = 1, MPII_F_FALSE;
void *MPIR_F_MPI_BOTTOM = &mpipriv1_.bottom, *MPIR_F_MPI_IN_PLACE = &mpipriv1_.in_place,
     *MPIR_F_MPI_BUFFER_AUTOMATIC = &mpifcmba_, *MPIR_F_MPI_UNWEIGHTED = &mpifcmb5_,
     *MPIR_F_MPI_WEIGHTS_EMPTY = &mpifcmb9_;

PRIVATE(MPII_Comm_get_attr);
PRIVATE(MPII_Comm_get_attr_fort);
PRIVATE(MPII_Comm_set_attr);
PRIVATE(MPII_Errhandler_set_cxx);
PRIVATE(MPII_Grequest_set_lang_f77);
PRIVATE(MPII_Keyval_set_proxy);
PRIVATE(MPII_Op_set_cxx);
PRIVATE(MPII_Op_set_f08);
PRIVATE(MPII_Type_get_attr);
PRIVATE(MPII_Type_set_attr);
PRIVATE(MPII_Win_get_attr);
PRIVATE(MPII_Win_set_attr);
PRIVATE(MPIR_Err_create_code);
PRIVATE(MPIR_Err_return_comm);
PRIVATE(impi_free);
PRIVATE(impi_malloc);
PRIVATE(impi_realloc);
PRIVATE(mpirinitf_);
