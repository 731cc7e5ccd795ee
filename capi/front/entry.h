/* What the entry points of every front end share. A front end is C only, and loads the Go core
 * when a call first needs it. */
#pragma once

#include "abi.h"

#include <signal.h>
#include <stdbool.h>

#define INTERNAL __attribute__((visibility("hidden")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define UNUSED __attribute__((unused))

/* MPI_X is a weak alias of PMPI_X, so that a profiler can replace it. */
#define WEAK_ALIAS(name, target) extern __typeof__(target) name __attribute__((weak, alias(#target)))
#define C_NAMES(name) WEAK_ALIAS(MPI_##name, PMPI_##name)

/* Fortran compilers spell a name in four ways. The definition is pmpi_name_. */
#define FORTRAN_NAMES(lower, upper) ALL_SPELLINGS(mpi_##lower, MPI_##upper, pmpi_##lower##_)
#define ALL_SPELLINGS(lower, upper, target)                                                                  \
    WEAK_ALIAS(p##lower, target);                                                                            \
    WEAK_ALIAS(p##lower##__, target);                                                                        \
    WEAK_ALIAS(lower, target);                                                                               \
    WEAK_ALIAS(lower##_, target);                                                                            \
    WEAK_ALIAS(lower##__, target);                                                                           \
    NAMED_ALIAS(upper_p##lower, "P" #upper, target);                                                         \
    NAMED_ALIAS(upper_##lower, #upper, target)
/* By its assembler name, because mpi.h has macros such as MPI_DUP_FN. */
#define NAMED_ALIAS(name, symbol, target)                                                                    \
    extern __typeof__(target) name __asm__(symbol) __attribute__((weak, alias(#target)))

static inline int store_result(int *result, int value) {
    if (result == NULL)
        return MPI_ERR_ARG;
    *result = value;
    return MPI_SUCCESS;
}

/* mpi_f08's ierror is optional. */
static inline void set_ierror(int *ierror, int code) {
    if (ierror != NULL)
        *ierror = code;
}

INTERNAL extern bool has_initialized, has_finalized;

INTERNAL void block_signals(sigset_t *previous);

/* Loads the core, or ends the process with the reason. Signals must be blocked. */
INTERNAL void load_core(struct frame_core *core);

/* The same, with all that must come before. It returns what the front end offers the core. */
INTERNAL const struct frame_link *start_core(struct frame_core *core);

/* Ends the process if another MPI library in it would get some of its calls. */
INTERNAL void check_foreign_mpi(void);

/* Ends the process for a call from that address to a function that only another MPI has. */
INTERNAL _Noreturn void stop_in_foreign_mpi(const char *function, const void *caller);

/* Writes out C, C++ and Fortran output that is still in buffers. */
INTERNAL void flush_output(void);

/* Prints a line and ends the process. */
INTERNAL _Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
