/* What Linux says about a process. */
#pragma once

#include "check.h"

#include <dirent.h>
#include <unistd.h>

/* Returns the number that follows a label, such as "Pss:", at the start of a line. */
static inline long number_in(const char *path, const char *label) {
    char line[4096];
    long value = -1;
    FILE *file = fopen(path, "r");
    CHECK(file != NULL);
    while (value < 0 && fgets(line, sizeof line, file) != NULL)
        if (strncmp(line, label, strlen(label)) == 0)
            value = atol(line + strlen(label));
    fclose(file);
    CHECK(value >= 0);
    return value;
}

static inline long own_status(const char *label) { return number_in("/proc/self/status", label); }

/* Counts a process's open descriptors. The count is a few too high, always by the same number. */
static inline int descriptors_of(pid_t pid) {
    char path[64] = "/proc/self/fd"; /* in a PID namespace, /proc may know this process by another id */
    int count = 0;
    if (pid != getpid())
        snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    CHECK(folder != NULL);
    while (readdir(folder) != NULL)
        count++;
    closedir(folder);
    return count;
}

static inline int own_descriptors(void) { return descriptors_of(getpid()); }
