/* An LD_AUDIT library that makes the loader take Dunlin's MPI libraries in place of a vendor's.
 * LD_LIBRARY_PATH cannot do that, because a program's DT_RPATH is searched first.
 *
 * It defines no la_symbind or la_pltenter, so calls between libraries keep their speed. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>
#include <unistd.h>

#include "nolibc.h"

/* This library's folder, then room for a file name. The loader's lock guards it. */
static char path[PATH_MAX];
static char *file_name;

/* glibc passes a constructor the arguments of main. */
__attribute__((constructor)) static void find_own_folder(int argc, char **argv, char **environment) {
    (void)argc, (void)argv;
    char *out = path;
    for (const char *in = variable(environment, "LD_AUDIT="); *in && out < path + sizeof path; in++) {
        *out++ = *in;
        if (*in == ':')
            out = path;
        if (after(in, "/libdunlin-audit.so")) {
            file_name = out;
            return;
        }
    }
}

/* Returns Dunlin's library for a file name such as libmpi.so.40 or libmpi.so.40.30.4, or null. The number
 * is what tells the ABI. */
static char *replacement(const char *name) {
    if (!after(name, "libmpi") || !append(file_name, path + sizeof path, name))
        return NULL;
    char *end = file_name;
    while (*end && !after(end, ".so."))
        end++;
    if (!*end)
        return NULL;
    for (end += sizeof ".so." - 1; is_digit(*end);)
        end++;
    *end = '\0';
    return system_call(SYS_faccessat, AT_FDCWD, (long)path, R_OK, 0) == 0 ? path : NULL;
}

/* A bare libmpi.so, as Python's ctypes may ask for, is any vendor's. The file that it leads to has the
 * number. */
static char *replacement_for_link(const char *link) {
    static char target[PATH_MAX];
    return real_path(link, target, sizeof target) ? replacement(base_name(target)) : NULL;
}

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

/* The loader asks first about the name that it was given, and then about each path that it tries. */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage) {
    (void)cookie, (void)stage;
    const char *base = base_name(name);
    if (name == path || !after(base, "libmpi"))
        return (char *)name;
    char *ours = replacement(base);
    if (!ours && base != name)
        ours = replacement_for_link(name);
    return ours ? ours : (char *)name;
}
