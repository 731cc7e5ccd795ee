/* How a rank ends: what the diagnosis page says about a fault, or an exit without MPI_Finalize. */
#pragma once

#include "page.h"

/* Makes a rank note its faults and its exit. It may be called again, for handlers that have changed. */
INTERNAL void watch_for_ending(void);

/* The first backtrace loads a library, which a signal handler cannot. */
INTERNAL void load_unwinder(void);

/* Notes the calling thread's backtrace from a frame on, or all of it for null. It needs all signals blocked.
 */
INTERNAL void note_trace(void *first);

/* The folder that this library is in. */
INTERNAL extern char library_folder[];
