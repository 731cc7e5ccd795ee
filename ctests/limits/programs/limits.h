/* Measurements, for the test to judge. */
#pragma once

#include "../../standard/check.h"

/* Prints a figure on a line of its own. */
static inline void report(const char *name, double value) { printf("%s: %f\n", name, value); }

/* The most memory that this process has held. getrusage would count its launcher's too. */
static inline double peak_megabytes(void) {
    char line[4096];
    double kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status != NULL);
    while (kib < 0 && fgets(line, sizeof line, status) != NULL)
        sscanf(line, "VmHWM: %lf", &kib);
    fclose(status);
    CHECK(kib > 0);
    return kib * 1024 / 1e6;
}
