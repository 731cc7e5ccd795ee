/* What the shared C code needs to know about MPICH's ABI. */
#pragma once

#include "shared_gen.h"

#include <mpi.h>

#define ABI_NAME "mpich"
#define ABI_SONAMES "libmpi.so.12", "libmpich.so.12"

#define C_HANDLE(set, integer) ((MPI_##set)(integer))
#define INTEGER_HANDLE(set, handle) (handle)
#define FORTRAN_REQUEST_NULL MPI_REQUEST_NULL

/* The common blocks of mpif.h. A Fortran program's own definitions take the place of ours. */
extern struct mpipriv1 { MPI_Fint bottom, in_place, status_ignore[MPI_F_STATUS_SIZE]; } mpipriv1_;
extern struct mpipriv2 { MPI_Fint statuses_ignore[MPI_F_STATUS_SIZE], errcodes_ignore; } mpipriv2_;
extern MPI_Fint mpifcmb5_, mpifcmb9_, mpifcmba_; /* UNWEIGHTED, WEIGHTS_EMPTY, BUFFER_AUTOMATIC */

static inline void *fortran_buffer(void *buffer) {
    return buffer == &mpipriv1_.bottom     ? MPI_BOTTOM
           : buffer == &mpipriv1_.in_place ? MPI_IN_PLACE
           : buffer == &mpifcmba_          ? MPI_BUFFER_AUTOMATIC
                                           : buffer;
}

#define FORTRAN_STATUS_IGNORE mpipriv1_.status_ignore
#define FORTRAN_STATUSES_IGNORE mpipriv2_.statuses_ignore
#define FORTRAN_UNWEIGHTED mpifcmb5_
#define FORTRAN_WEIGHTS_EMPTY mpifcmb9_

static inline void set_count(MPI_Status *status, int bytes) {
    status->count_lo = bytes;
    status->count_hi_and_cancelled = 0;
}
