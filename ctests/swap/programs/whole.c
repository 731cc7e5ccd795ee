/* Calls part.c's function, in a library that it is linked to or that it opens after MPI_Init. */
#define _GNU_SOURCE
#include "../../standard/check.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    int (*part_size)(void) = dlsym(argc > 1 ? dlopen(argv[1], RTLD_NOW) : RTLD_DEFAULT, "part_size");
    CHECK(part_size != NULL);
    CHECK_EQ(part_size(), size);
    return finish_test();
}
