/* The timing of calls for mpiexec --profile (core/profile). */
#pragma once

#include "entry.h"

/* Times every call from now on. The entry points pay nothing for a profile that is off. */
INTERNAL void start_profile(struct profile_table *table);
