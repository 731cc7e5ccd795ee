/* What the shared C code needs to know about MPICH's ABI. */
#pragma once

#include "fortran/common.h"
#include "shared_gen.h"

#include <mpi.h>

#define ABI_NAME "mpich"
#define ABI_SONAMES "libmpi.so.12", "libmpich.so.12"

#define C_HANDLE(set, integer) ((MPI_##set)(integer))
#define INTEGER_HANDLE(set, handle) (handle)
#define FORTRAN_REQUEST_NULL MPI_REQUEST_NULL

/* The common blocks of mpif.h. */
struct mpipriv1 {
    MPI_Fint bottom, in_place, status_ignore[MPI_F_STATUS_SIZE];
};
struct mpipriv2 {
    MPI_Fint statuses_ignore[MPI_F_STATUS_SIZE], errcodes_ignore;
};
struct mpiprivc {
    char argvs_null, argv_null;
};
DECLARE_COMMON(struct mpiprivc, mpiprivc_);
DECLARE_COMMON(struct mpipriv1, mpipriv1_);
DECLARE_COMMON(struct mpipriv2, mpipriv2_);
DECLARE_COMMON(MPI_Fint, mpifcmb5_);
DECLARE_COMMON(MPI_Fint, mpifcmb9_);
DECLARE_COMMON(MPI_Fint, mpifcmba_);

static inline void *fortran_buffer(void *buffer) {
    return IS_SENTINEL(buffer, mpipriv1_.bottom)     ? MPI_BOTTOM
           : IS_SENTINEL(buffer, mpipriv1_.in_place) ? MPI_IN_PLACE
           : IS_SENTINEL(buffer, mpifcmba_)          ? MPI_BUFFER_AUTOMATIC
                                                     : buffer;
}

#define FORTRAN_STATUS_IGNORE mpipriv1_.status_ignore
#define FORTRAN_STATUSES_IGNORE mpipriv2_.statuses_ignore
#define FORTRAN_ERRCODES_IGNORE mpipriv2_.errcodes_ignore
#define FORTRAN_ARGV_NULL mpiprivc_.argv_null
#define FORTRAN_ARGVS_NULL mpiprivc_.argvs_null
#define FORTRAN_UNWEIGHTED mpifcmb5_
#define FORTRAN_WEIGHTS_EMPTY mpifcmb9_

static inline void set_count(MPI_Status *status, int bytes) {
    status->count_lo = bytes;
    status->count_hi_and_cancelled = 0;
}
