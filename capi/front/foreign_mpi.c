/* Foreign MPI libraries in the process: any but this one. Handles mean nothing to a library that did not make
 * them, so a call that reaches the wrong one must stop with the reason. */
#define _GNU_SOURCE
#include "abi.h"
#include "entry.h"
#include "object.h"

#include <dlfcn.h>
#include <string.h>

struct mpi_libraries {
    const char *other_abi; /* the path of a C library that has another */
    const char *same_abi;  /* the path of a vendor's C library that has ours */
    bool has_core;
};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int note_library(struct dl_phdr_info *object, UNUSED size_t size, void *result) {
    static const char *const ours[] = {ABI_SONAMES};
    struct mpi_libraries *found = result;
    const char *soname = soname_of(object), *file = strrchr(object->dlpi_name, '/');
    found->has_core |= file != NULL && strcmp(file, "/libdunlin.so") == 0;
    if (!starts_with(soname, "libmpi.so.") && !starts_with(soname, "libmpich.so.") &&
        !starts_with(soname, "libmpi_abi.so."))
        return 0;
    bool same_abi = false;
    for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
        same_abi |= strcmp(soname, ours[i]) == 0;
    if (!same_abi)
        found->other_abi = object->dlpi_name;
    else if (object->dlpi_addr != (uintptr_t)own_library().dli_fbase)
        found->same_abi = object->dlpi_name;
    return 0;
}

static struct mpi_libraries find_mpi_libraries(void) {
    struct mpi_libraries found = {0};
    dl_iterate_phdr(note_library, &found);
    return found;
}

static void refuse_two_abis(struct mpi_libraries found) {
    if (found.other_abi != NULL)
        die("this process has two MPI ABIs, which cannot work together: %s (" ABI_NAME ") and %s. Its parts "
            "were built against different MPIs, or LD_PRELOAD names the wrong library. `dunlin info PROGRAM` "
            "shows what each part needs",
            own_library().dli_fname, found.other_abi);
}

/* Until MPI is used, a second ABI does no harm. */
__attribute__((constructor)) static void check_at_load(void) {
    struct mpi_libraries found = find_mpi_libraries();
    if (found.has_core)
        refuse_two_abis(found);
}

void check_foreign_mpi(void) {
    struct mpi_libraries found = find_mpi_libraries();
    refuse_two_abis(found);
    if (found.same_abi == NULL)
        return;
    /* It only has another name, such as Debian's libmpich.so.12. That is harmless while we come first. */
    void *foreign = dlopen(found.same_abi, RTLD_LAZY | RTLD_NOLOAD);
    if (foreign == NULL)
        return;
    if (dlsym(RTLD_DEFAULT, "PMPI_Init") == dlsym(foreign, "PMPI_Init"))
        die("half of this program's MPI calls go to Dunlin and half to another MPI, %s. Start it with "
            "Dunlin's mpiexec or `dunlin exec`, which replace all of that MPI",
            found.same_abi);
    divert_imports(foreign, dlopen(own_library().dli_fname, RTLD_LAZY | RTLD_NOLOAD));
}

void stop_in_foreign_mpi(const char *function, const void *caller) {
    Dl_info from = {.dli_fname = "the program"};
    dladdr(caller, &from);
    die("%s%s%s called %s, in another MPI's half of this process. Dunlin has replaced the rest of that MPI, "
        "and does not have this function. `dunlin info PROGRAM` lists what it lacks",
        from.dli_sname ? from.dli_sname : "", from.dli_sname ? " in " : "", from.dli_fname, function);
}
