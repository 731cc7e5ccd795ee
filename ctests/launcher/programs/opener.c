/* Usage: opener LIBRARY. Runs the main function of a library that it opens late, as Python does mpi4py. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*its_main)(int, char **) = dlsym(library, "main");
    return its_main(argc, argv);
}
