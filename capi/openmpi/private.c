/* The internals that Open MPI's Fortran and C++ libraries import from its C library. */
#include "abi.h"
#include "extension.h"

const MPI_Status ompi_status_empty = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};
bool ompi_mpi_param_check;
int ompi_mpi_state, ompi_instance_count, ompi_errcode_intern_lastused;
char ompi_errcodes_intern[120], ompi_registered_datareps[64], ompi_mpi_errors_throw_exceptions[1024];

PRIVATE(ompi_attr_create_keyval);
PRIVATE(ompi_attr_create_keyval_aint);
PRIVATE(ompi_attr_create_keyval_fint);
PRIVATE(ompi_attr_get_aint);
PRIVATE(ompi_attr_get_fint);
PRIVATE(ompi_attr_set_aint);
PRIVATE(ompi_attr_set_fint);
PRIVATE(ompi_datatype_match_size);
PRIVATE(ompi_errhandler_create);
PRIVATE(ompi_errhandler_invoke);
PRIVATE(ompi_fortran_argv_blank_f2c);
PRIVATE(ompi_fortran_argv_count_f2c);
PRIVATE(ompi_fortran_multiple_argvs_f2c);
PRIVATE(ompi_fortran_neighbor_count);
PRIVATE(ompi_fortran_string_c2f);
PRIVATE(ompi_fortran_string_f2c);
PRIVATE(ompi_info_get);
PRIVATE(ompi_info_get_nthkey);
PRIVATE(ompi_info_get_valuelen);
PRIVATE(ompi_mpi_errors_are_fatal_comm_handler);
