/* What the shared C code needs to know about MPICH's ABI. */
#pragma once

#include "shared_gen.h"

#include <mpi.h>

#define ABI_NAME "mpich"

/* The common blocks of mpif.h. A Fortran program's own definitions take the place of ours. */
extern struct mpipriv1 { MPI_Fint bottom, in_place, status_ignore[MPI_F_STATUS_SIZE]; } mpipriv1_;
extern struct mpipriv2 { MPI_Fint statuses_ignore[MPI_F_STATUS_SIZE], errcodes_ignore; } mpipriv2_;
extern MPI_Fint mpifcmb5_, mpifcmb9_, mpifcmba_; /* UNWEIGHTED, WEIGHTS_EMPTY, BUFFER_AUTOMATIC */

static inline const void *c_status(const MPI_Status *status) {
    return status == MPI_STATUS_IGNORE ? (void *)FRAME_NO_STATUS : status;
}

static inline const void *c_weights(const int *weights) {
    return weights == MPI_UNWEIGHTED      ? (void *)FRAME_UNWEIGHTED
           : weights == MPI_WEIGHTS_EMPTY ? (void *)FRAME_WEIGHTS_EMPTY
                                          : weights;
}

static inline void *fortran_buffer(void *buffer) {
    return buffer == &mpipriv1_.bottom     ? MPI_BOTTOM
           : buffer == &mpipriv1_.in_place ? MPI_IN_PLACE
           : buffer == &mpifcmba_          ? MPI_BUFFER_AUTOMATIC
                                           : buffer;
}

static inline void *fortran_status(void *status) {
    return status == mpipriv1_.status_ignore || status == mpipriv2_.statuses_ignore ? (void *)FRAME_NO_STATUS
                                                                                    : status;
}

static inline void *fortran_weights(void *weights) {
    return weights == &mpifcmb5_   ? (void *)FRAME_UNWEIGHTED
           : weights == &mpifcmb9_ ? (void *)FRAME_WEIGHTS_EMPTY
                                   : weights;
}

static inline MPI_Request request_handle(uint32_t id) { return (MPI_Request)id; }

static inline void set_status(MPI_Status *status, int source, int tag, int bytes) {
    status->count_lo = bytes;
    status->count_hi_and_cancelled = 0;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
}
