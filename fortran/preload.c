/* LD_PRELOAD replaces only a vendor's C library. Its Fortran library still loads and, if it is linked
 * BIND_NOW, fails for any name of its C library that Dunlin lacks, used or not.
 * The process then starts again under the audit library, which replaces both.
 *
 * That must happen before the loader binds the vendor's library, and so before any constructor. Only a
 * resolver of an indirect function runs that early. libc is not ready for it. */
#define _GNU_SOURCE
#include "capi/audit/restart.h"

#include <unistd.h>

#define VARIABLE "LD_AUDIT="
#define AUDIT_LIBRARY "libdunlin-audit.so"

extern void *__libc_stack_end;

static bool must_be_replaced(const struct link_map *library) {
    const char *name = base_name(library->l_name);
    bool wraps_c = after(name, "libmpifort.so") || after(name, "libmpicxx.so") ||
                   after(name, "libmpi_mpifh.so") || after(name, "libmpi_cxx.so");
    return library->l_ld != _DYNAMIC && has_dynamic_flag(library, DT_FLAGS_1, DF_1_NOW) && wraps_c;
}

static bool contains(const char *text, const char *part) {
    while (*text && !after(text, part))
        text++;
    return *text;
}

static void restart_if_needed(void) {
    static char setting[2 * PATH_MAX];
    const char *limit = setting + sizeof setting, *self = NULL;
    bool needed = false;
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next) {
        needed |= must_be_replaced(library);
        if (library->l_ld == _DYNAMIC)
            self = library->l_name;
    }
    char **arguments = (char **)__libc_stack_end + 1;
    char **environment = arguments + *(long *)__libc_stack_end + 1;
    const char *others = variable(environment, VARIABLE);
    if (!needed || !self || contains(others, AUDIT_LIBRARY))
        return;
    char *path = append(append(append(setting, limit, VARIABLE), limit, others), limit, *others ? ":" : "");
    if (path && real_path(self, path, (size_t)(limit - path)) &&
        append((char *)base_name(path), limit, AUDIT_LIBRARY) &&
        system_call(SYS_faccessat, AT_FDCWD, (long)path, R_OK, 0) == 0)
        restart(arguments, environment, VARIABLE, setting);
}

static void nothing(void) {}

static void (*resolve(void))(void) {
    if (environ == NULL) /* else libc is running, and this is a dlopen */
        restart_if_needed();
    return nothing;
}

static void indirect(void) __attribute__((ifunc("resolve")));
static void (*const volatile keep_indirect)(void) __attribute__((used)) = indirect;
