#pragma once

#include "../../standard/check.h"

/* What the kernel holds in place for devices. */
static inline long pinned_kib(void) {
    char line[128];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status) != NULL)
        sscanf(line, "VmPin: %ld", &kib);
    fclose(status);
    CHECK(kib >= 0);
    return kib;
}
