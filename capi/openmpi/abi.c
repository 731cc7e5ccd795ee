/* The symbols of mpi.h and mpif.h that are particular to Open MPI's ABI. */
#include "abi.h"
#include "entry.h"

MPI_Fint mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_,
    mpi_fortran_status_ignore_[MPI_F_STATUS_SIZE], mpi_fortran_statuses_ignore_[MPI_F_STATUS_SIZE],
    mpi_fortran_errcodes_ignore_;
char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

int number_of(numbered objects, const void *handle) {
    if ((intptr_t)handle < 0 && (intptr_t)handle >= INT32_MIN)
        return (int)(intptr_t)handle;
    /* An object may be a second name for a predefined handle. */
    int64_t id = -1;
    for (size_t i = 0; i < predefined_object_count && id < 0; i++)
        if (predefined_objects[i].address == (uintptr_t)handle)
            id = predefined_objects[i].id;
    for (size_t i = 0; i < predefined_object_count; i++)
        for (int number = 0; predefined_objects[i].id == id && number < FORTRAN_HANDLES; number++)
            if ((uintptr_t)objects[number] == predefined_objects[i].address)
                return number;
    return -1;
}

static int copy_value(UNUSED void *object, UNUSED int keyval, UNUSED void *state, void *value, void **copy,
                      int *flag) {
    *copy = value;
    return store_result(flag, 1);
}

static int copy_nothing(UNUSED void *object, UNUSED int keyval, UNUSED void *state, UNUSED void *value,
                        UNUSED void **copy, int *flag) {
    return store_result(flag, 0);
}

static int delete_nothing(void) { return MPI_SUCCESS; }

#define ATTRIBUTE_FUNCTIONS(prefix)                                                                          \
    WEAK_ALIAS(prefix##_DUP_FN, copy_value);                                                                 \
    WEAK_ALIAS(prefix##_NULL_COPY_FN, copy_nothing);                                                         \
    WEAK_ALIAS(prefix##_NULL_DELETE_FN, delete_nothing)

ATTRIBUTE_FUNCTIONS(OMPI_C_MPI);
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_COMM);
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_TYPE);
ATTRIBUTE_FUNCTIONS(OMPI_C_MPI_WIN);
