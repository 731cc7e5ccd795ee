/* What the shared C code needs to know about the standard ABI. It has no Fortran. */
#pragma once

#include "handles.h"

#include <mpi.h>

#define ABI_NAME "standard"
#define ABI_IS_STANDARD
#define ABI_SONAMES "libmpi_abi.so.1"

/* As an integer, a file is its serial number, and any other handle its ID. */
static inline intptr_t c_handle(uint32_t kind, int32_t integer) {
    if (kind == HANDLE_File)
        return integer < HANDLE_FIRST_STANDARD ? integer : pointer_of_serial(kind, integer);
    return integer < 0 ? pointer_of_id((uint32_t)integer) : integer;
}

#define C_HANDLE(set, integer) ((MPI_##set)c_handle(HANDLE_##set, integer))
#define INTEGER_HANDLE(set, handle)                                                                          \
    (HANDLE_##set == HANDLE_File ? serial_of_pointer((intptr_t)(handle)) : (int)(intptr_t)(handle))
