/* C's view of Fortran's statuses, which have the same layout as its own. */
#include "capi/front/sentinels.h"
#include "entry.h"
#include "fortran/sentinels.h"

#include <string.h>

MPI_Fint *MPI_F_STATUS_IGNORE = FORTRAN_STATUS_IGNORE;
MPI_Fint *MPI_F_STATUSES_IGNORE = FORTRAN_STATUSES_IGNORE;
MPI_Fint *MPI_F08_STATUS_IGNORE = FORTRAN_STATUS_IGNORE;
MPI_Fint *MPI_F08_STATUSES_IGNORE = FORTRAN_STATUSES_IGNORE;

static int copy_status(void *to, const void *from) {
    if (c_status(to) == NULL || c_status(from) == NULL || fortran_status(to) == NULL ||
        fortran_status((void *)from) == NULL)
        return MPI_ERR_ARG;
    memmove(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

int PMPI_Status_c2f(const MPI_Status *from, MPI_Fint *to) { return copy_status(to, from); }
C_NAMES(Status_c2f);

int PMPI_Status_f2c(const MPI_Fint *from, MPI_Status *to) { return copy_status(to, from); }
C_NAMES(Status_f2c);
