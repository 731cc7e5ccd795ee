/* Prints how many threads the library has started, and how many of them have used malloc or free, which
 * gives a thread an arena. Starting another thread does that too, and is not counted. */
#define _GNU_SOURCE
#include "host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

void *__libc_malloc(size_t);
void __libc_free(void *);

static atomic_int started, with_arena;
static _Thread_local int counted, starting_another;

static void count_use(void) {
    if (!counted && !starting_another && gettid() != getpid()) {
        counted = 1;
        with_arena++;
    }
}

void *malloc(size_t bytes) {
    count_use();
    return __libc_malloc(bytes);
}

void free(void *block) {
    if (block != NULL)
        count_use();
    __libc_free(block);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    starting_another = 1;
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    int error = create(thread, attributes, run, argument);
    starting_another = 0;
    started++;
    return error;
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    work_the_core(2);
    printf("%d %d\n", started, with_arena);
    return MPI_Finalize();
}
