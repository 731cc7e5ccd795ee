/* Fortran's sentinels are common blocks, which every library that uses them defines. The loader merges
 * them only within a scope, and Python gives each extension its own. In the global one, ours serve all
 * that come later. */
#define _GNU_SOURCE
#include "object.h"

__attribute__((constructor)) static void join_global_scope(void) {
    dlopen(own_library().dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}
