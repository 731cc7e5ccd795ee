/* Replaces C's sentinels with those that the core knows. */
#pragma once

#include "abi.h"

static inline const void *c_status(const MPI_Status *status) {
    return status == MPI_STATUS_IGNORE ? (void *)FRAME_NO_STATUS : status;
}

static inline const void *c_weights(const int *weights) {
    return weights == MPI_UNWEIGHTED      ? (void *)FRAME_UNWEIGHTED
           : weights == MPI_WEIGHTS_EMPTY ? (void *)FRAME_WEIGHTS_EMPTY
                                          : weights;
}
