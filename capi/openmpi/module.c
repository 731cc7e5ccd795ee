/* The procedures of Open MPI's mpif.h and modules, as gfortran names them. */
#include "fortran/module.h"

#define SHAPE(name, bytes)                                                                                   \
    WEAK_ALIAS(mpi_sizeof_##name##_, sizeof_##bytes);                                                        \
    WEAK_ALIAS(pmpi_sizeof_##name##_, sizeof_##bytes)

#define EVERY_SHAPE(type, bytes)                                                                             \
    SHAPE(type##_scalar, bytes);                                                                             \
    SHAPE(type##_r1, bytes);                                                                                 \
    SHAPE(type##_r2, bytes);                                                                                 \
    SHAPE(type##_r3, bytes);                                                                                 \
    SHAPE(type##_r4, bytes);                                                                                 \
    SHAPE(type##_r5, bytes);                                                                                 \
    SHAPE(type##_r6, bytes);                                                                                 \
    SHAPE(type##_r7, bytes);                                                                                 \
    SHAPE(type##_r8, bytes);                                                                                 \
    SHAPE(type##_r9, bytes);                                                                                 \
    SHAPE(type##_r10, bytes);                                                                                \
    SHAPE(type##_r11, bytes);                                                                                \
    SHAPE(type##_r12, bytes);                                                                                \
    SHAPE(type##_r13, bytes);                                                                                \
    SHAPE(type##_r14, bytes);                                                                                \
    SHAPE(type##_r15, bytes)

/* A complex type is named for the bits of each half. */
EVERY_SHAPE(character, 1);
EVERY_SHAPE(logical, 4);
EVERY_SHAPE(int8, 1);
EVERY_SHAPE(int16, 2);
EVERY_SHAPE(int32, 4);
EVERY_SHAPE(int64, 8);
EVERY_SHAPE(real32, 4);
EVERY_SHAPE(real64, 8);
EVERY_SHAPE(real128, 16);
EVERY_SHAPE(complex32, 8);
EVERY_SHAPE(complex64, 16);
EVERY_SHAPE(complex128, 32);

#define COMPARISONS(kind)                                                                                    \
    WEAK_ALIAS(__mpi_types_MOD_ompi_##kind##_op_eq, equal);                                                  \
    WEAK_ALIAS(__mpi_types_MOD_ompi_##kind##_op_ne, unequal);                                                \
    WEAK_ALIAS(__mpi_f08_types_MOD_ompi_##kind##_op_eq, equal);                                              \
    WEAK_ALIAS(__mpi_f08_types_MOD_ompi_##kind##_op_ne, unequal)

COMPARISONS(comm);
COMPARISONS(datatype);
COMPARISONS(errhandler);
COMPARISONS(file);
COMPARISONS(group);
COMPARISONS(info);
COMPARISONS(message);
COMPARISONS(op);
COMPARISONS(request);
COMPARISONS(win);

/* Its mpi_f08 has these names too. */
const MPI_Fint __mpi_f08_types_MOD_mpi_cxx_complex = 55, ompi_f08_mpi_cxx_complex = 55,
               ompi_f08_mpi_int8 = 58, ompi_f08_mpi_uint8 = 59, ompi_f08_mpi_int16 = 60,
               ompi_f08_mpi_uint16 = 61, ompi_f08_mpi_int32 = 62, ompi_f08_mpi_uint32 = 63,
               ompi_f08_mpi_int64 = 64, ompi_f08_mpi_uint64 = 65;
