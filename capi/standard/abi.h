/* What the shared C code needs to know about the standard ABI. It has no Fortran. */
#pragma once

#include "shared_gen.h"

#include <mpi.h>

#define ABI_NAME "standard"
#define ABI_IS_STANDARD
#define ABI_SONAMES "libmpi_abi.so.1"

#define C_HANDLE(set, integer) ((MPI_##set)(intptr_t)(int32_t)(integer))
#define INTEGER_HANDLE(set, handle) ((int)(intptr_t)(handle))
#define FORTRAN_REQUEST_NULL INTEGER_HANDLE(Request, MPI_REQUEST_NULL)

static inline void set_count(MPI_Status *status, int bytes) {
    status->MPI_internal[0] = 0;
    status->MPI_internal[1] = bytes;
    status->MPI_internal[2] = 0;
}
