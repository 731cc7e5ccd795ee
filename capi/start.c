/* The one function that the library exports. */
#include <errno.h>
#include <semaphore.h>
#include <stdint.h>

static sem_t announced;
static uintptr_t offer;

/* The priority puts this before the runtime's own start. */
__attribute__((constructor(101))) static void prepare(void) { sem_init(&announced, 0, 0); }

__attribute__((visibility("hidden"))) void announce_core(uintptr_t core) {
    offer = core;
    sem_post(&announced);
}

/* Waits for the runtime, which starts on a thread of its own, and returns the address of a frame.Core. */
uintptr_t DunlinStart(void) {
    while (sem_wait(&announced) != 0 && errno == EINTR)
        continue;
    return offer;
}
