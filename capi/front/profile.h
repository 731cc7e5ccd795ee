/* The timing of calls for mpiexec --profile (core/profile). */
#pragma once

#include "entry.h"

/* Null unless calls are being timed. Then `lane` is null, so that every call reaches enter_core, and
 * timed_lane stands in for it. The entry points pay nothing for a profile that is off. */
INTERNAL extern struct profile_table *profile;

/* Times a call, in a second copy of the lane or else in the core. */
INTERNAL void run_timed(struct frame_call *call, void (*run_in_core)(struct frame_call *call));
