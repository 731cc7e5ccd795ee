/* The MPI functions that need no core. Programs call some before they fork, or in place of MPI_Init. */
#include "abi.h"
#include "entry.h"

#include <string.h>
#include <time.h>

static const char LIBRARY_VERSION[] = "Dunlin " DUNLIN_VERSION " (" ABI_NAME " ABI)";

static int answer(int *result, int value) {
    if (result == NULL)
        return MPI_ERR_ARG;
    *result = value;
    return MPI_SUCCESS;
}

int PMPI_Initialized(int *flag) { return answer(flag, has_initialized); }
C_NAMES(Initialized);

void pmpi_initialized_(MPI_Fint *flag, MPI_Fint *ierror) { *ierror = PMPI_Initialized(flag); }
FORTRAN_NAMES(initialized, INITIALIZED);

int PMPI_Finalized(int *flag) { return answer(flag, has_finalized); }
C_NAMES(Finalized);

void pmpi_finalized_(MPI_Fint *flag, MPI_Fint *ierror) { *ierror = PMPI_Finalized(flag); }
FORTRAN_NAMES(finalized, FINALIZED);

int PMPI_Get_version(int *version, int *subversion) {
    int error = answer(version, MPI_VERSION);
    return error != MPI_SUCCESS ? error : answer(subversion, MPI_SUBVERSION);
}
C_NAMES(Get_version);

void pmpi_get_version_(MPI_Fint *version, MPI_Fint *subversion, MPI_Fint *ierror) {
    *ierror = PMPI_Get_version(version, subversion);
}
FORTRAN_NAMES(get_version, GET_VERSION);

int PMPI_Get_library_version(char *version, int *resultlen) {
    if (version == NULL)
        return MPI_ERR_ARG;
    strcpy(version, LIBRARY_VERSION);
    return answer(resultlen, sizeof LIBRARY_VERSION - 1);
}
C_NAMES(Get_library_version);

void pmpi_get_library_version_(char *version, MPI_Fint *resultlen, MPI_Fint *ierror, int room) {
    *resultlen = (MPI_Fint)strnlen(LIBRARY_VERSION, sizeof LIBRARY_VERSION);
    if (*resultlen > room)
        *resultlen = room;
    memset(version, ' ', (size_t)room);
    memcpy(version, LIBRARY_VERSION, (size_t)*resultlen);
    *ierror = MPI_SUCCESS;
}
FORTRAN_NAMES(get_library_version, GET_LIBRARY_VERSION);

static double seconds(int (*read)(clockid_t, struct timespec *)) {
    struct timespec time;
    read(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double PMPI_Wtime(void) { return seconds(clock_gettime); }
C_NAMES(Wtime);

double pmpi_wtime_(void) { return seconds(clock_gettime); }
FORTRAN_NAMES(wtime, WTIME);

double PMPI_Wtick(void) { return seconds(clock_getres); }
C_NAMES(Wtick);

double pmpi_wtick_(void) { return seconds(clock_getres); }
FORTRAN_NAMES(wtick, WTICK);

/* The standard has this do nothing: it is for profilers to replace. */
int PMPI_Pcontrol(int level, ...) {
    (void)level;
    return MPI_SUCCESS;
}
C_NAMES(Pcontrol);

void pmpi_pcontrol_(const MPI_Fint *level) { PMPI_Pcontrol(*level); }
FORTRAN_NAMES(pcontrol, PCONTROL);

int PMPI_Get_address(const void *location, MPI_Aint *address) {
    if (address == NULL)
        return MPI_ERR_ARG;
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}
C_NAMES(Get_address);

void pmpi_get_address_(void *location, MPI_Aint *address, MPI_Fint *ierror) {
    *ierror = PMPI_Get_address(fortran_buffer(location), address);
}
FORTRAN_NAMES(get_address, GET_ADDRESS);

int PMPI_Address(void *location, MPI_Aint *address) { return PMPI_Get_address(location, address); }
C_NAMES(Address);

/* An INTEGER keeps only the low half, which is enough for the differences that programs take. */
void pmpi_address_(void *location, MPI_Fint *address, MPI_Fint *ierror) {
    *address = (MPI_Fint)(MPI_Aint)fortran_buffer(location);
    *ierror = MPI_SUCCESS;
}
FORTRAN_NAMES(address, ADDRESS);

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint disp) { return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp); }
C_NAMES(Aint_add);

MPI_Aint pmpi_aint_add_(const MPI_Aint *base, const MPI_Aint *disp) { return PMPI_Aint_add(*base, *disp); }
FORTRAN_NAMES(aint_add, AINT_ADD);

MPI_Aint PMPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2) {
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
C_NAMES(Aint_diff);

MPI_Aint pmpi_aint_diff_(const MPI_Aint *a, const MPI_Aint *b) { return PMPI_Aint_diff(*a, *b); }
FORTRAN_NAMES(aint_diff, AINT_DIFF);
