/* Names that a program or a vendor's library imports, and that are not in the standard. */
#pragma once

#include "call.h"

#define EXTENSION_NAMES(name, target)                                                                        \
    WEAK_ALIAS(name, target);                                                                                \
    WEAK_ALIAS(P##name, target)

#define FORTRAN_EXTENSION_NAMES(lower, upper, target)                                                        \
    WEAK_ALIAS(p##lower##_, target);                                                                         \
    ALL_SPELLINGS(lower, upper, target)

static inline int refuse(const char *name, MPI_Comm comm) {
    struct resident *resident = begin_call();
    struct frame_call *call = resident->call;
    call->args[0] = (intptr_t)name, call->args[1] = (intptr_t)comm;
    return RUN_CALL(resident, call, FRAME_EXTENSION, FRAME_C);
}

/* The answers of tools/api/extensions.txt. */
#define REFUSED(name, comm, ...)                                                                             \
    static int c_##name(__VA_ARGS__) { return refuse(#name, comm); }                                         \
    EXTENSION_NAMES(name, c_##name)

#define FORTRAN_REFUSED(name, lower, upper, comm, ...)                                                       \
    static void fortran_##lower(__VA_ARGS__) { set_ierror(ierror, refuse(#name, comm)); }                    \
    FORTRAN_EXTENSION_NAMES(lower, upper, fortran_##lower)

#define LACKS(name)                                                                                          \
    static int c_##name(void) { return 0; }                                                                  \
    EXTENSION_NAMES(name, c_##name)

#define FORTRAN_LACKS(lower, upper)                                                                          \
    static void fortran_##lower(MPI_Fint *has) { store_result(has, 0); }                                     \
    FORTRAN_EXTENSION_NAMES(lower, upper, fortran_##lower)

#define DENIES(name)                                                                                         \
    static int c_##name(UNUSED intptr_t subject, int *flag) { return store_result(flag, 0); }                \
    EXTENSION_NAMES(name, c_##name)

#define FORTRAN_DENIES(lower, upper)                                                                         \
    static void fortran_##lower(UNUSED void *subject, MPI_Fint *flag, MPI_Fint *ierror) {                    \
        set_ierror(ierror, store_result(flag, 0));                                                           \
    }                                                                                                        \
    FORTRAN_EXTENSION_NAMES(lower, upper, fortran_##lower)

/* Under LD_PRELOAD the vendor's Fortran and C++ libraries still load, and import its internals. */
#define PRIVATE(name)                                                                                        \
    void name(void) { stop_in_foreign_mpi(#name, __builtin_return_address(0)); }                             \
    _Static_assert(1, "a semicolon follows")
