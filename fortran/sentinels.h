/* Fortran's sentinels are variables, known by their addresses. */
#pragma once

#include "abi.h"

static inline void *fortran_status(void *status) {
    return status == FORTRAN_STATUS_IGNORE || status == FORTRAN_STATUSES_IGNORE ? (void *)FRAME_NO_STATUS
                                                                                : status;
}

static inline void *fortran_weights(void *weights) {
    return weights == &FORTRAN_UNWEIGHTED      ? (void *)FRAME_UNWEIGHTED
           : weights == &FORTRAN_WEIGHTS_EMPTY ? (void *)FRAME_WEIGHTS_EMPTY
                                               : weights;
}
