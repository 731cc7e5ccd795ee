/* Opens and closes the library as an interpreter would. It is not linked with MPI. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CALL(function, ...) require(((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__) == 0)

static void *library;

static void require(int condition) {
    if (!condition) {
        fprintf(stderr, "a step failed: %s\n", dlerror());
        exit(1);
    }
}

static void open_library(const char *path) { require((library = dlopen(path, RTLD_NOW)) != NULL); }

int main(int argc, char **argv) {
    int flag, ranks = 1;
    require(argc == 2 && dlsym(RTLD_DEFAULT, "MPI_Init") == NULL);
    open_library(argv[1]);
    CALL(MPI_Initialized, &flag);
    require(!flag && dlclose(library) == 0);

    open_library(argv[1]);
    char *home = getcwd(NULL, 0);
    require(chdir("/") == 0); /* the core must be found even so, from a relative path */
    CALL(MPI_Init, NULL, NULL);
    require(chdir(home) == 0 && dlclose(library) == 0);

    open_library(argv[1]);
    CALL(MPI_Allreduce, MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CALL(MPI_Finalize, );
    require(dlclose(library) == 0);
    usleep(50000); /* the core's threads would wake up in unmapped code */
    printf("%d ranks\n", ranks);
    return 0;
}
