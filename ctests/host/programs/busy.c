/* An ordinary program, for tests that vary its surroundings. */
#include "host.h"

#ifdef THREAD_LOCAL_BYTES
/* As OpenMP's threadprivate arrays are. The C library takes this out of every thread's stack. */
__thread char private_array[THREAD_LOCAL_BYTES];
#endif

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    work_the_core(3);
    return finish_test();
}
