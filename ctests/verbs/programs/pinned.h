#pragma once

#include "../../standard/process.h"

/* What the kernel holds in place for devices. */
static inline long pinned_kib(void) { return own_status("VmPin:"); }
