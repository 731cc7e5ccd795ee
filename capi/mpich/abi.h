/* What the shared C code needs to know about MPICH's ABI. */
#pragma once

#include "fortran/common.h"
#include "handles.h"

#include <mpi.h>

#define ABI_NAME "mpich"
#define ABI_SONAMES "libmpi.so.12", "libmpich.so.12"

/* A file is a pointer in C and a serial number in Fortran. Any other handle is the same integer in both. */
static inline intptr_t c_handle(uint32_t kind, int32_t integer) {
    return kind == HANDLE_File && integer != 0 ? pointer_of_serial(kind, integer) : integer;
}

#define C_HANDLE(set, integer) ((MPI_##set)c_handle(HANDLE_##set, integer))
#define INTEGER_HANDLE(set, handle) serial_of_pointer((intptr_t)(handle))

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
DECLARE_COMMON(MPI_Fint, mpiprivi_); /* an INTEGER and a REAL, only in Dunlin's */
DECLARE_COMMON(float, mpiprivr_);

#define COMMON_BLOCKS(each)                                                                                  \
    each(mpipriv1, MPIPRIV1) each(mpipriv2, MPIPRIV2) each(mpifcmb5, MPIFCMB5) each(mpifcmb9, MPIFCMB9)      \
        each(mpifcmba, MPIFCMBA) each(mpiprivc, MPIPRIVC) each(mpiprivi, MPIPRIVI) each(mpiprivr, MPIPRIVR)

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

#define CASED_NAMES(name, target) _Static_assert(1, "only Open MPI has them")

/* The variables of mpi_f08. Those without a C name have one from gfortran and one from Intel's compiler. */
#define F08_VARIABLES(name) __mpi_f08_link_constants_MOD_mpi_##name, mpi_f08_link_constants_mp_mpi_##name##_
#define IS_F08_SENTINEL(address, name)                                                                       \
    ((void *)(address) == &__mpi_f08_link_constants_MOD_mpi_##name ||                                        \
     (void *)(address) == &mpi_f08_link_constants_mp_mpi_##name##_)
#define F08_STATUS_IGNORE (&MPIR_F08_MPI_STATUS_IGNORE_OBJ)
#define F08_STATUSES_IGNORE (&MPIR_F08_MPI_STATUSES_IGNORE_OBJ)
extern MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
extern MPI_Fint MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE, F08_VARIABLES(buffer_automatic),
    F08_VARIABLES(errcodes_ignore), F08_VARIABLES(unweighted), F08_VARIABLES(weights_empty);
extern char F08_VARIABLES(argv_null), F08_VARIABLES(argvs_null);
