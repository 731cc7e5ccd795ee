/* An LD_AUDIT library that makes the loader take Dunlin's MPI libraries in place of a vendor's.
 * LD_LIBRARY_PATH cannot do that, because a program's DT_RPATH is searched first.
 *
 * It defines no la_symbind or la_pltenter, so calls between libraries keep their speed. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>
#include <unistd.h>

#include "bare.h"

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

static const char *base_name(const char *name) {
    const char *base = name;
    for (; *name; name++)
        if (*name == '/')
            base = name + 1;
    return base;
}

/* The version number is what tells the ABI: a bare libmpi.so may be any vendor's. */
static bool is_mpi_soname(const char *name) {
    static const char stems[][16] = {"libmpi",       "libmpich",  "libmpifort",
                                     "libmpichfort", "libmpicxx", "libmpichcxx"};
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++) {
        const char *rest = after(name, stems[i]);
        if (rest && (rest = after(rest, ".so.")) && is_digit(*rest))
            return true;
    }
    return false;
}

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage) {
    (void)cookie;
    const char *base = base_name(name);
    if (stage == LA_SER_ORIG && is_mpi_soname(base) && append(file_name, path + sizeof path, base) &&
        system_call(SYS_faccessat, AT_FDCWD, (long)path, R_OK, 0) == 0)
        return path;
    return (char *)name;
}
