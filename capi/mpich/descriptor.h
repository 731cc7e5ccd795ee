/* mpi_f08 passes a buffer as the compiler's own array descriptor. */
#pragma once

#include "entry.h"

/* Returns the address of the first element, or C's form of the sentinel that it is. */
INTERNAL void *f08_address(const void *descriptor);

/* The same for a buffer without gaps. Any other is described in section, whose tagged address comes back. */
INTERNAL intptr_t f08_buffer(const void *descriptor, struct frame_section *section);
