#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>

int __real_pthread_attr_init(pthread_attr_t *attributes);

static int add_thread_local_bytes(struct dl_phdr_info *object, size_t size, void *total) {
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

static size_t stack_bytes = 512 * 1024;

/* glibc takes the program's thread-local variables out of every thread's stack, and OpenMP's
 * threadprivate arrays can be megabytes. The priority puts this before the runtime's own start. */
__attribute__((constructor(101))) static void size_stacks(void) {
    dl_iterate_phdr(add_thread_local_bytes, &stack_bytes);
}

/* The runtime's threads would take their stack size from `ulimit -s`, which on clusters is often
 * so large that making a thread fails. The linker sends only the runtime's calls here. */
__attribute__((visibility("hidden"))) int __wrap_pthread_attr_init(pthread_attr_t *attributes) {
    int error = __real_pthread_attr_init(attributes);
    return error != 0 ? error : pthread_attr_setstacksize(attributes, stack_bytes);
}
