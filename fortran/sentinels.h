/* Fortran's sentinels are variables, known by their addresses. */
#pragma once

#include "abi.h"

static inline void *fortran_status(void *status) {
    return IS_SENTINEL(status, FORTRAN_STATUS_IGNORE) || IS_SENTINEL(status, FORTRAN_STATUSES_IGNORE) ||
                   status == F08_STATUS_IGNORE || status == F08_STATUSES_IGNORE
               ? (void *)FRAME_NO_STATUS
               : status;
}

static inline void *fortran_weights(void *weights) {
    return IS_SENTINEL(weights, FORTRAN_UNWEIGHTED) || IS_F08_SENTINEL(weights, unweighted)
               ? (void *)FRAME_UNWEIGHTED
           : IS_SENTINEL(weights, FORTRAN_WEIGHTS_EMPTY) || IS_F08_SENTINEL(weights, weights_empty)
               ? (void *)FRAME_WEIGHTS_EMPTY
               : weights;
}

static inline void *fortran_argv(void *argv) {
    return IS_SENTINEL(argv, FORTRAN_ARGV_NULL) || IS_SENTINEL(argv, FORTRAN_ARGVS_NULL) ||
                   IS_F08_SENTINEL(argv, argv_null) || IS_F08_SENTINEL(argv, argvs_null)
               ? NULL
               : argv;
}

static inline void *fortran_errcodes(void *codes) {
    return IS_SENTINEL(codes, FORTRAN_ERRCODES_IGNORE) || IS_F08_SENTINEL(codes, errcodes_ignore) ? NULL
                                                                                                  : codes;
}

/* Before mpi_f08, Fortran passes a buffer that it detaches, and has no use for its address. */
#define DISCARDED(buffer) ((void)(buffer), &(void *){NULL})

/* mpi_f08 gets the address, and knows MPI_BUFFER_AUTOMATIC by its own variable's. */
static inline void f08_returned(__attribute__((unused)) void **address) {
#ifdef MPI_BUFFER_AUTOMATIC
    if (*address == MPI_BUFFER_AUTOMATIC)
        *address = &__mpi_f08_link_constants_MOD_mpi_buffer_automatic;
#endif
}
