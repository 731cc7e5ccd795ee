/* Measurements, for the test to judge. */
#pragma once

#include "../../standard/process.h"

/* Prints a figure on a line of its own. */
static inline void report(const char *name, double value) { printf("%s: %f\n", name, value); }

/* The most memory that this process has held. getrusage would count its launcher's too. */
static inline double peak_megabytes(void) { return own_status("VmHWM:") * 1024 / 1e6; }
