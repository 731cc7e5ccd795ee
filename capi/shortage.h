/* Names the limit that keeps the core from loading, or the runtime from having a thread. No Go code can run
 * then: fabric/sys/limit has the same words for the rest. Each function adds to the line of a process that is
 * about to end. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ADVICE_SIZE = 512 };

static inline void advise(char *line, const char *limit, rlim_t value, bool in_kib) {
    size_t length = strlen(line);
    if (value != RLIM_INFINITY)
        snprintf(line + length, ADVICE_SIZE - length, "%s %s, which is %llu%s",
                 strstr(line, "raise") == NULL ? ": raise" : ", or", limit,
                 (unsigned long long)(in_kib ? value >> 10 : value), in_kib ? " KiB" : "");
}

static inline rlim_t soft_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static inline char *read_text(const char *path, char *text, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length < 0 ? 0 : length] = '\0';
    return text;
}

static inline rlim_t read_limit(const char *path) {
    char text[32], *end;
    rlim_t value = strtoull(read_text(path, text, sizeof text), &end, 10);
    return end == text ? RLIM_INFINITY : value;
}

/* The lowest pids.max of the process's cgroup and those above it. */
static inline rlim_t cgroup_pids(void) {
    static char groups[PATH_MAX], path[PATH_MAX + 64];
    char *version1 = strstr(read_text("/proc/self/cgroup", groups, sizeof groups), ":pids:/");
    char *group = version1 != NULL ? version1 : strstr(groups, "0::/");
    rlim_t lowest = RLIM_INFINITY;
    if (group == NULL)
        return lowest;
    group = strchr(group, '/');
    for (char *end = strchrnul(group, '\n'); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s%s/pids.max", version1 != NULL ? "/pids" : "", group);
        rlim_t most = read_limit(path);
        lowest = most < lowest ? most : lowest;
    }
    return lowest;
}

static inline void advise_on_threads(char *line) {
    advise(line, "the cgroup's pids.max", cgroup_pids(), false);
    advise(line, "ulimit -u", soft_limit(RLIMIT_NPROC), false);
}

/* Reports whether the process lacks that much memory, or room for a few more mappings. */
static inline bool advise_on_memory(char *line, size_t bytes) {
    enum { PIECES = 8 };
    size_t page = (size_t)getpagesize();
    /* Pages that differ from their neighbours are mappings of their own. */
    char *few = mmap(NULL, 2 * PIECES * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool crowded = few == MAP_FAILED && errno == ENOMEM && soft_limit(RLIMIT_AS) == RLIM_INFINITY;
    for (size_t i = 0; few != MAP_FAILED && i < PIECES; i++)
        crowded |= mprotect(few + 2 * i * page, page, PROT_READ) != 0;
    if (crowded) {
        advise(line, "vm.max_map_count", read_limit("/proc/sys/vm/max_map_count"), false);
    } else if (mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
        return false;
    } else if (errno == EAGAIN) {
        advise(line, "ulimit -l", soft_limit(RLIMIT_MEMLOCK), true);
    } else {
        advise(line, "ulimit -v", soft_limit(RLIMIT_AS), true);
        advise(line, "ulimit -d", soft_limit(RLIMIT_DATA), true);
    }
    return true;
}
