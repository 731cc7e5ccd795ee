#include <pthread.h>

int __real_pthread_attr_init(pthread_attr_t *attributes);

/* The runtime's threads would take their stack size from `ulimit -s`, which on clusters is often
 * so large that making a thread fails. The linker sends only the runtime's calls here. */
__attribute__((visibility("hidden"))) int __wrap_pthread_attr_init(pthread_attr_t *attributes) {
    int error = __real_pthread_attr_init(attributes);
    return error != 0 ? error : pthread_attr_setstacksize(attributes, 512 * 1024);
}
