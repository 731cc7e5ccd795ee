/* The procedures of MPICH's mpi module, as gfortran and Intel's compiler name them. */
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

#define COMPARISONS(kind)                                                                                    \
    PROCEDURE(mpi_constants, kind##eq, equal);                                                               \
    PROCEDURE(mpi_constants, kind##neq, unequal)

COMPARISONS(comm);
COMPARISONS(datatype);
COMPARISONS(errhandler);
COMPARISONS(file);
COMPARISONS(group);
COMPARISONS(info);
COMPARISONS(message);
COMPARISONS(op);
COMPARISONS(request);
COMPARISONS(session);
COMPARISONS(stream);
COMPARISONS(win);
