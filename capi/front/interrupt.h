/* Calls that no resident of the thread's can run. */
#pragma once

#include "resident.h"

/* Returns a stand-in for a resident, whose runner has another thread make the call, except in a forked
 * child. It is safe in a signal handler. */
INTERNAL struct resident *find_proxy(void);

INTERNAL void free_proxies(void);
