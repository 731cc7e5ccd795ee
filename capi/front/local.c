/* The MPI functions that need no core. Programs call some before they fork, or in place of MPI_Init. */
#include "abi.h"
#include "entry.h"

#include <string.h>
#include <time.h>

static const char LIBRARY_VERSION[] = "Dunlin " DUNLIN_VERSION " (" ABI_NAME " ABI)";

int PMPI_Initialized(int *flag) { return store_result(flag, has_initialized); }
C_NAMES(Initialized);

int PMPI_Finalized(int *flag) { return store_result(flag, has_finalized); }
C_NAMES(Finalized);

int PMPI_Get_version(int *version, int *subversion) {
    int error = store_result(version, MPI_VERSION);
    return error != MPI_SUCCESS ? error : store_result(subversion, MPI_SUBVERSION);
}
C_NAMES(Get_version);

int PMPI_Abi_get_version(int *abi_major, int *abi_minor) {
#ifdef MPI_ABI_VERSION
    const int major = MPI_ABI_VERSION, minor = MPI_ABI_SUBVERSION;
#else
    const int major = -1, minor = -1;
#endif
    int error = store_result(abi_major, major);
    return error != MPI_SUCCESS ? error : store_result(abi_minor, minor);
}
C_NAMES(Abi_get_version);

int PMPI_Get_library_version(char *version, int *resultlen) {
    if (version == NULL)
        return MPI_ERR_ARG;
    strcpy(version, LIBRARY_VERSION);
    return store_result(resultlen, sizeof LIBRARY_VERSION - 1);
}
C_NAMES(Get_library_version);

static double seconds(int (*read)(clockid_t, struct timespec *)) {
    struct timespec time;
    read(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double PMPI_Wtime(void) { return seconds(clock_gettime); }
C_NAMES(Wtime);

double PMPI_Wtick(void) { return seconds(clock_getres); }
C_NAMES(Wtick);

/* The standard has this do nothing: it is for profilers to replace. */
int PMPI_Pcontrol(int level, ...) {
    (void)level;
    return MPI_SUCCESS;
}
C_NAMES(Pcontrol);

int PMPI_Get_address(const void *location, MPI_Aint *address) {
    if (address == NULL)
        return MPI_ERR_ARG;
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}
C_NAMES(Get_address);

#ifndef MPI_ABI_VERSION
int PMPI_Address(void *location, MPI_Aint *address) { return PMPI_Get_address(location, address); }
C_NAMES(Address);
#endif

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint disp) { return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp); }
C_NAMES(Aint_add);

MPI_Aint PMPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2) {
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
C_NAMES(Aint_diff);
