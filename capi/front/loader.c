/* Loads the Go core from beside this library. */
#define _GNU_SOURCE
#include "capi/shortage.h"
#include "ending.h"
#include "object.h"

#include <dlfcn.h>
#include <limits.h>
#include <linux/membarrier.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The runtime reserves 1.25 GiB of address space, and malloc 64 MiB for each of its threads that
 * starts another, though only a few MiB are touched. With less, the runtime would die with a stack dump. */
static const size_t RUNTIME_ADDRESS_SPACE = (size_t)(1280 + 8 * 64) << 20;

char library_folder[PATH_MAX];

/* At load, since the path may be relative and the program may change its directory. */
__attribute__((constructor)) static void find_folder(void) {
    if (realpath(own_library().dli_fname, library_folder) != NULL)
        *strrchr(library_folder, '/') = '\0';
}

static void check_address_space(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return;
    void *space = mmap(NULL, RUNTIME_ADDRESS_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (space == MAP_FAILED && errno == ENOMEM)
        die("the limit on address space (ulimit -v) is %llu MiB, and MPI needs %zu MiB on top of the "
            "program's. It only reserves that space: raise the limit, or limit resident memory instead",
            (unsigned long long)limit.rlim_cur >> 20, RUNTIME_ADDRESS_SPACE >> 20);
    if (space != MAP_FAILED)
        munmap(space, RUNTIME_ADDRESS_SPACE);
}

static bool lacks_descriptor(void) {
    int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
    return fd < 0 && errno == EMFILE;
}

static void *open_core(const char *path) {
    enum { CORE_BYTES = 16 << 20 };
    struct rlimit files;
    char advice[ADVICE_SIZE] = "";
    if (lacks_descriptor() && getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library != NULL)
        return library;
    if (lacks_descriptor())
        advise(advice, "ulimit -n", soft_limit(RLIMIT_NOFILE), false);
    else
        advise_on_memory(advice, CORE_BYTES);
    die("cannot load the core: %s%s", dlerror(), advice);
}

static void *find(void *library, const char *name) {
    void *function = dlsym(library, name);
    if (function == NULL)
        die("the core is from another release: %s", dlerror());
    return function;
}

/* The runtime and the core's lock use membarrier. Registering takes tens of milliseconds once a process has
 * several threads, and the core then does it later. A task folder has two links more than it has threads. */
static void register_for_membarrier(void) {
    struct stat tasks;
    if (stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3)
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

/* The core's megabyte of relocations is read once, and would count as every rank's resident memory. */
static int release_relocations(struct dl_phdr_info *object, UNUSED size_t size, void *code) {
    if (!holds(object, (uintptr_t)code))
        return 0;
    uintptr_t page_size = (uintptr_t)getpagesize(), start = (uintptr_t)dynamic_address(object, DT_RELA);
    uintptr_t first = (start + page_size - 1) & -page_size,
              end = (start + dynamic_value(object, DT_RELASZ)) & -page_size;
    if (first < end)
        madvise((void *)first, end - first, MADV_DONTNEED);
    return 1;
}

void load_core(struct frame_core *core) {
    char path[PATH_MAX + 32];
    check_address_space();
    register_for_membarrier();
    snprintf(path, sizeof path, "%s/libdunlin.so", library_folder);
    const struct frame_core *(*start)(void) = find(open_core(path), "DunlinStart");
    dl_iterate_phdr(release_relocations, start);
    *core = *start();
}
