/* The Go runtime's own threads. */
#define _GNU_SOURCE
#include "shortage.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xmmintrin.h>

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

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

static atomic_int own_threads; /* never more than there are */

/* It is mapped, since a thread's first free makes malloc reserve 64 MiB of address space for it. */
struct start {
    void *(*run)(void *), *argument;
};

static void *run_counted(void *mapped) {
    struct start start = *(struct start *)mapped;
    munmap(mapped, sizeof start);
    _mm_setcsr(_MM_MASK_MASK); /* a thread inherits the floating-point mode of its maker */
    own_threads++;
    void *result = start.run(start.argument);
    own_threads--;
    return result;
}

static int create_counted(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    struct start *start =
        mmap(NULL, sizeof *start, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return EAGAIN;
    *start = (struct start){run, argument};
    int error = __real_pthread_create(thread, attributes, run_counted, start);
    if (error != 0)
        munmap(start, sizeof *start);
    return error;
}

/* The overlaid runtime defines this too, and so takes its place. */
__attribute__((weak, visibility("hidden"))) atomic_uint dunlin_dying;

__attribute__((visibility("hidden"))) _Noreturn void die_without_thread(void) {
    static char line[ADVICE_SIZE + 1] = "dunlin: cannot start a thread";
    while (atomic_exchange(&dunlin_dying, 1))
        pause();
    if (!advise_on_memory(line, 2 * stack_bytes))
        advise_on_threads(line);
    (void)!write(STDERR_FILENO, line, strlen(strcat(line, "\n")));
    _exit(1);
}

/* The runtime would abort. It tries as often, since a thread that has just ended still counts for a moment.
 */
__attribute__((visibility("hidden"))) int __wrap_pthread_create(pthread_t *thread,
                                                                const pthread_attr_t *attributes,
                                                                void *(*run)(void *), void *argument) {
    enum { TRIES = 20 };
    for (unsigned tries = 1; create_counted(thread, attributes, run, argument) != 0; tries++) {
        if (tries == TRIES)
            die_without_thread();
        usleep(1000 * tries);
    }
    return 0;
}

/* Returns -1 without /proc. A process's task folder has two links more than it has threads. */
__attribute__((visibility("hidden"))) int program_threads(void) {
    struct stat tasks;
    int own = own_threads;
    if (stat("/proc/self/task", &tasks) != 0)
        return -1;
    return (int)tasks.st_nlink - 2 - (own < own_threads ? own : own_threads);
}

/* The main thread counts after its end. */
static void *exit_after_program(void *unused) {
    for (int threads; (threads = program_threads()) >= 0;) {
        if (threads <= 1)
            exit(0);
        usleep(10000);
    }
    return unused;
}

/* After main calls pthread_exit, the process must end with the program's last thread, and the
 * runtime's threads never end. */
static void outlive_main(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    __wrap_pthread_attr_init(&attributes);
    __wrap_pthread_create(&thread, &attributes, exit_after_program, NULL);
}

__attribute__((visibility("hidden"))) uintptr_t address_of_outlive_main(void) {
    return (uintptr_t)outlive_main;
}

/* For a thread that is not counted as the runtime's. */
static void start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    __wrap_pthread_attr_init(&attributes);
    if (__real_pthread_create(thread, &attributes, run, argument) != 0)
        die_without_thread();
}

__attribute__((visibility("hidden"))) uintptr_t address_of_start_thread(void) {
    return (uintptr_t)start_thread;
}
