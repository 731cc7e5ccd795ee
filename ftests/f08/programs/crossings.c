/* Counts the calls that enter the core, by standing in for dlsym when the library looks up the way in. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

static void (*enter)(void *call);
static int count;

static void count_crossing(void *call) {
    count++;
    enter(call);
}

int crossings(void) { return count; }

void *dlsym(void *library, const char *name) {
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    if (strcmp(name, "DunlinEnter") != 0)
        return real(library, name);
    enter = real(library, name);
    return count_crossing;
}
