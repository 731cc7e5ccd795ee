/* The state of a forked child. */
#pragma once

#include "resident.h"

/* Set in a process that was forked after the core began to load. */
INTERNAL extern bool forked;

/* Set there unless MPI was busy at the time. */
INTERNAL extern bool child_has_core;
INTERNAL runner run_in_child;

INTERNAL extern _Atomic bool core_is_loaded;
