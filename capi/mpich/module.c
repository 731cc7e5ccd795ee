/* The procedures of MPICH's modules, and so of Dunlin's, as gfortran and Intel's compiler name them. */
#include "fortran/module.h"

#define PROCEDURE(module, name, target)                                                                      \
    WEAK_ALIAS(__##module##_MOD_##name, target);                                                             \
    WEAK_ALIAS(module##_mp_##name##_, target)

#define SCALAR_AND_VECTOR(type, bytes)                                                                       \
    PROCEDURE(mpi_sizeofs, mpi_sizeof_##type, sizeof_##bytes);                                               \
    PROCEDURE(mpi_sizeofs, mpi_sizeof_##type##v, sizeof_##bytes)

SCALAR_AND_VECTOR(ch, 1);
SCALAR_AND_VECTOR(ch1, 1);
SCALAR_AND_VECTOR(cx, 8);
SCALAR_AND_VECTOR(cx8, 8);
SCALAR_AND_VECTOR(cx16, 16);
SCALAR_AND_VECTOR(d, 8);
SCALAR_AND_VECTOR(i, 4);
SCALAR_AND_VECTOR(i1, 1);
SCALAR_AND_VECTOR(i2, 2);
SCALAR_AND_VECTOR(i4, 4);
SCALAR_AND_VECTOR(i8, 8);
SCALAR_AND_VECTOR(l, 4);
SCALAR_AND_VECTOR(l4, 4);
SCALAR_AND_VECTOR(r, 4);
SCALAR_AND_VECTOR(r4, 4);
SCALAR_AND_VECTOR(r8, 8);

#define F08_SIZEOF(type, bytes) PROCEDURE(mpi_f08_types, mpi_sizeof_##type, sizeof_##bytes)

/* A complex type is named for the bits of each half. */
F08_SIZEOF(character, 1);
F08_SIZEOF(logical, 4);
F08_SIZEOF(xint8, 1);
F08_SIZEOF(xint16, 2);
F08_SIZEOF(xint32, 4);
F08_SIZEOF(xint64, 8);
F08_SIZEOF(xreal32, 4);
F08_SIZEOF(xreal64, 8);
F08_SIZEOF(xreal128, 16);
F08_SIZEOF(xcomplex32, 8);
F08_SIZEOF(xcomplex64, 16);
F08_SIZEOF(xcomplex128, 32);

static MPI_Fint same_handle(const MPI_Fint *handle) { return *handle; }

/* MPICH's mpi_f08 also compares a handle with an integer, either way round, and converts it. */
#define HANDLE(kind, prefixed)                                                                               \
    PROCEDURE(mpi_constants, kind##eq, equal);                                                               \
    PROCEDURE(mpi_constants, kind##neq, unequal);                                                            \
    PROCEDURE(mpi_f08_types, prefixed##_eq, equal);                                                          \
    PROCEDURE(mpi_f08_types, prefixed##_f08_eq_f, equal);                                                    \
    PROCEDURE(mpi_f08_types, prefixed##_f_eq_f08, equal);                                                    \
    PROCEDURE(mpi_f08_types, prefixed##_neq, unequal);                                                       \
    PROCEDURE(mpi_f08_types, prefixed##_f08_neq_f, unequal);                                                 \
    PROCEDURE(mpi_f08_types, prefixed##_f_neq_f08, unequal);                                                 \
    PROCEDURE(mpi_f08_types, prefixed##_f08_ne_f, unequal);                                                  \
    PROCEDURE(mpi_f08_types, prefixed##_f_ne_f08, unequal);                                                  \
    PROCEDURE(mpi_f08_types, prefixed##_c2f, same_handle);                                                   \
    PROCEDURE(mpi_f08_types, prefixed##_f2c, same_handle)

HANDLE(comm, mpi_comm);
HANDLE(datatype, mpi_datatype);
HANDLE(errhandler, mpi_errhandler);
HANDLE(file, mpi_file);
HANDLE(group, mpi_group);
HANDLE(info, mpi_info);
HANDLE(message, mpi_message);
HANDLE(op, mpi_op);
HANDLE(request, mpi_request);
HANDLE(session, mpi_session);
HANDLE(win, mpi_win);
HANDLE(stream, mpix_stream);
PROCEDURE(mpi_f08_types, mpi_type_c2f, same_handle);
PROCEDURE(mpi_f08_types, mpi_type_f2c, same_handle);
PROCEDURE(mpi_f08_types, pmpi_win_c2f, same_handle);

static void convert_status(const MPI_Status *from, MPI_F08_status *to, MPI_Fint *ierror) {
    set_ierror(ierror, PMPI_Status_c2f08(from, to));
}

#define CONVERSION(name)                                                                                     \
    PROCEDURE(mpi_f08_types, mpi_status_##name, convert_status);                                             \
    PROCEDURE(mpi_f08_types, pmpi_status_##name, convert_status)

CONVERSION(c2f08);
CONVERSION(f082c);
CONVERSION(f082f);
CONVERSION(f2f08);

static void assign_status(MPI_Status *to, const MPI_Status *from) { *to = *from; }

PROCEDURE(mpi_f08_types, mpi_status_c_assign_f08, assign_status);
PROCEDURE(mpi_f08_types, mpi_status_f08_assign_c, assign_status);
PROCEDURE(mpi_f08_types, mpi_status_c_assgn_f08, assign_status);
PROCEDURE(mpi_f08_types, mpi_status_c_assgn_f, assign_status);
PROCEDURE(mpi_f08_types, mpi_status_f08_assgn_c, assign_status);
PROCEDURE(mpi_f08_types, mpi_status_f_assgn_c, assign_status);

/* Intel MPI names this as if it took no descriptor. */
void pmpi_free_mem_f08ts_(void *base, MPI_Fint *ierror);
static void free_mem(void *base, MPI_Fint *ierror) { pmpi_free_mem_f08ts_(base, ierror); }
WEAK_ALIAS(mpi_free_mem_f08_, free_mem);
WEAK_ALIAS(pmpir_free_mem_f08_, free_mem);

/* MPICH 4.0 gives these extensions the prefix of the standard. */
#define UNPREFIXED(name)                                                                                     \
    void pmpix_##name##_(void *code, MPI_Fint *ierror);                                                      \
    void pmpir_##name##_f08_(void *code, MPI_Fint *ierror) { pmpix_##name##_(code, ierror); }                \
    WEAK_ALIAS(mpi_##name##_f08_, pmpir_##name##_f08_)

UNPREFIXED(delete_error_class);
UNPREFIXED(delete_error_code);
UNPREFIXED(delete_error_string);

/* Intel MPI gives Fortran these, whose result is the argument. */
static void same_integer(const MPI_Fint *handle, MPI_Fint *integer) { *integer = *handle; }

#define TO_INTEGER(lower, upper)                                                                             \
    WEAK_ALIAS(pmpi_##lower##_toint_, same_integer);                                                         \
    ALL_SPELLINGS(mpi_##lower##_toint, MPI_##upper##_TOINT, same_integer)

TO_INTEGER(comm, COMM);
TO_INTEGER(errhandler, ERRHANDLER);
TO_INTEGER(file, FILE);
TO_INTEGER(group, GROUP);
TO_INTEGER(info, INFO);
TO_INTEGER(message, MESSAGE);
TO_INTEGER(op, OP);
TO_INTEGER(request, REQUEST);
TO_INTEGER(session, SESSION);
TO_INTEGER(type, TYPE);
TO_INTEGER(win, WIN);
