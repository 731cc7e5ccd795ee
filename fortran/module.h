/* The code in Fortran's modules: MPI_Sizeof for each type, and == and /= on handles. */
#pragma once

#include "abi.h"
#include "entry.h"

#define SIZEOF(name, bytes)                                                                                  \
    static void name(UNUSED const void *x, MPI_Fint *size, MPI_Fint *ierror) {                               \
        set_ierror(ierror, store_result(size, bytes));                                                       \
    }

SIZEOF(sizeof_1, 1)
SIZEOF(sizeof_2, 2)
SIZEOF(sizeof_4, 4)
SIZEOF(sizeof_8, 8)
SIZEOF(sizeof_16, 16)
SIZEOF(sizeof_32, 32)

static MPI_Fint equal(const MPI_Fint *a, const MPI_Fint *b) { return *a == *b; }

static MPI_Fint unequal(const MPI_Fint *a, const MPI_Fint *b) { return *a != *b; }
