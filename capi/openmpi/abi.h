/* What the shared C code needs to know about Open MPI's ABI, in 4.1 and 5.0. */
#pragma once

#include "fortran/common.h"
#include "handles.h"

#include <mpi.h>
#include <string.h>

#define ABI_NAME "openmpi"
#define ABI_IS_OPENMPI
#define ABI_SONAMES "libmpi.so.40"

/* A predefined handle is an object's address in C, and a small number in Fortran. Any other is a
 * pointer that holds its ID, and its serial number. */
enum { FORTRAN_HANDLES = 96, FORTRAN_REQUEST_NULL = 0 };

#pragma GCC visibility push(hidden)
typedef void *const numbered[FORTRAN_HANDLES];
extern numbered numbered_Comm, numbered_Datatype, numbered_Errhandler, numbered_File, numbered_Group,
    numbered_Info, numbered_Message, numbered_Op, numbered_Request, numbered_Session, numbered_Win;

#define ABI_HAS_OBJECTS
extern const struct frame_object predefined_objects[];
extern const size_t predefined_object_count;

int number_of(const void *handle);
#pragma GCC visibility pop

static inline void *object_of(numbered objects, uint32_t kind, int32_t number) {
    return (uint32_t)number < FORTRAN_HANDLES && objects[number] ? objects[number]
                                                                 : (void *)pointer_of_serial(kind, number);
}

#define C_HANDLE(set, integer) ((MPI_##set)object_of(numbered_##set, HANDLE_##set, integer))
#define INTEGER_HANDLE(set, handle) number_of(handle)

/* The common blocks of mpif.h. */
DECLARE_COMMON(MPI_Fint, mpi_fortran_bottom_);
DECLARE_COMMON(MPI_Fint, mpi_fortran_in_place_);
DECLARE_COMMON(MPI_Fint, mpi_fortran_unweighted_);
DECLARE_COMMON(MPI_Fint, mpi_fortran_weights_empty_);
DECLARE_COMMON(MPI_Fint, mpi_fortran_errcodes_ignore_);
DECLARE_COMMON(char, mpi_fortran_argv_null_);
DECLARE_COMMON(char, mpi_fortran_argvs_null_);
DECLARE_COMMON(MPI_Fint[MPI_F_STATUS_SIZE], mpi_fortran_status_ignore_);
DECLARE_COMMON(MPI_Fint[MPI_F_STATUS_SIZE], mpi_fortran_statuses_ignore_);

#define COMMON_BLOCKS(each)                                                                                  \
    each(mpi_fortran_bottom, MPI_FORTRAN_BOTTOM) each(mpi_fortran_in_place, MPI_FORTRAN_IN_PLACE)            \
        each(mpi_fortran_unweighted, MPI_FORTRAN_UNWEIGHTED)                                                 \
            each(mpi_fortran_weights_empty, MPI_FORTRAN_WEIGHTS_EMPTY)                                       \
                each(mpi_fortran_status_ignore, MPI_FORTRAN_STATUS_IGNORE)                                   \
                    each(mpi_fortran_statuses_ignore, MPI_FORTRAN_STATUSES_IGNORE)                           \
                        each(mpi_fortran_errcodes_ignore, MPI_FORTRAN_ERRCODES_IGNORE)                       \
                            each(mpi_fortran_argv_null, MPI_FORTRAN_ARGV_NULL)                               \
                                each(mpi_fortran_argvs_null, MPI_FORTRAN_ARGVS_NULL)

static inline void *fortran_buffer(void *buffer) {
    return IS_SENTINEL(buffer, mpi_fortran_bottom_)     ? MPI_BOTTOM
           : IS_SENTINEL(buffer, mpi_fortran_in_place_) ? MPI_IN_PLACE
                                                        : buffer;
}

#define FORTRAN_STATUS_IGNORE mpi_fortran_status_ignore_
#define FORTRAN_STATUSES_IGNORE mpi_fortran_statuses_ignore_
#define FORTRAN_ERRCODES_IGNORE mpi_fortran_errcodes_ignore_
#define FORTRAN_ARGV_NULL mpi_fortran_argv_null_
#define FORTRAN_ARGVS_NULL mpi_fortran_argvs_null_
#define FORTRAN_UNWEIGHTED mpi_fortran_unweighted_
#define FORTRAN_WEIGHTS_EMPTY mpi_fortran_weights_empty_

/* A Fortran procedure also has the names that BIND(C) would give it. */
#define CASED_NAMES(name, target)                                                                            \
    WEAK_ALIAS(name##_f, target);                                                                            \
    WEAK_ALIAS(P##name##_f, target);                                                                         \
    WEAK_ALIAS(name##_f08, target);                                                                          \
    WEAK_ALIAS(P##name##_f08, target)

/* mpi_f08 has the same variables. */
#define IS_F08_SENTINEL(address, name) 0
#define F08_STATUS_IGNORE ((MPI_F08_status *)FORTRAN_STATUS_IGNORE)
#define F08_STATUSES_IGNORE ((MPI_F08_status *)FORTRAN_STATUSES_IGNORE)
