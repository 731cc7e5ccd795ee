/* The procedures that only Fortran has. */
#include "abi.h"
#include "entry.h"

#define SAME_PROCEDURE(lower, upper, as)                                                                     \
    extern __typeof__(as) pmpi_##lower##_ __attribute__((alias(#as)));                                       \
    ALL_SPELLINGS(mpi_##lower, MPI_##upper, as)

static void copy_nothing(UNUSED void *object, UNUSED void *keyval, UNUSED void *state, UNUSED void *value,
                         UNUSED void *copy, MPI_Fint *flag, MPI_Fint *ierror) {
    *flag = 0;
    *ierror = MPI_SUCCESS;
}
SAME_PROCEDURE(null_copy_fn, NULL_COPY_FN, copy_nothing);
SAME_PROCEDURE(comm_null_copy_fn, COMM_NULL_COPY_FN, copy_nothing);
SAME_PROCEDURE(type_null_copy_fn, TYPE_NULL_COPY_FN, copy_nothing);
SAME_PROCEDURE(win_null_copy_fn, WIN_NULL_COPY_FN, copy_nothing);

static void copy_address(UNUSED void *object, UNUSED void *keyval, UNUSED void *state, const MPI_Aint *value,
                         MPI_Aint *copy, MPI_Fint *flag, MPI_Fint *ierror) {
    *copy = *value;
    *flag = 1;
    *ierror = MPI_SUCCESS;
}
SAME_PROCEDURE(comm_dup_fn, COMM_DUP_FN, copy_address);
SAME_PROCEDURE(type_dup_fn, TYPE_DUP_FN, copy_address);
SAME_PROCEDURE(win_dup_fn, WIN_DUP_FN, copy_address);

static void copy_integer(UNUSED void *object, UNUSED void *keyval, UNUSED void *state, const MPI_Fint *value,
                         MPI_Fint *copy, MPI_Fint *flag, MPI_Fint *ierror) {
    *copy = *value;
    *flag = 1;
    *ierror = MPI_SUCCESS;
}
SAME_PROCEDURE(dup_fn, DUP_FN, copy_integer);

static void delete_nothing(UNUSED void *object, UNUSED void *keyval, UNUSED void *value, UNUSED void *state,
                           MPI_Fint *ierror) {
    *ierror = MPI_SUCCESS;
}
SAME_PROCEDURE(null_delete_fn, NULL_DELETE_FN, delete_nothing);
SAME_PROCEDURE(comm_null_delete_fn, COMM_NULL_DELETE_FN, delete_nothing);
SAME_PROCEDURE(type_null_delete_fn, TYPE_NULL_DELETE_FN, delete_nothing);
SAME_PROCEDURE(win_null_delete_fn, WIN_NULL_DELETE_FN, delete_nothing);

/* Only its address matters. Open MPI's mpif.h makes some compilers refer to it. */
static void convert_nothing(void) {}
SAME_PROCEDURE(conversion_fn_null, CONVERSION_FN_NULL, convert_nothing);

/* The call itself is the point: the compiler must assume that buffer has changed. */
void pmpi_f_sync_reg_(UNUSED void *buffer) {}
FORTRAN_NAMES(f_sync_reg, F_SYNC_REG);

/* The start of every compiler's CFI_cdesc_t, as the Fortran standard orders it. */
struct descriptor {
    void *address;
    size_t element_size;
};

/* MPI_Sizeof in the mpi module. */
void dunlin_sizeof(const struct descriptor *x, int *size, int *ierror) {
    *size = (int)x->element_size;
    *ierror = MPI_SUCCESS;
}
