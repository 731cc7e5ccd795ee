/* Calls mpi_f08 as Intel's Fortran compiler does, which is not there to test with. Intel MPI itself
 * passes this too. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct descriptor {
    void *address;
    int64_t element, offset, flags, rank, reserved;
    struct {
        int64_t count, stride, lower;
    } dims[2];
};

extern const int mpi_f08_compile_constants_mp_mpi_integer_, mpi_f08_compile_constants_mp_mpi_comm_self_;
void mpi_init_f08_(int *ierror);
void mpi_sendrecv_f08ts_(struct descriptor *, const int *, const int *, const int *, const int *,
                         struct descriptor *, const int *, const int *, const int *, const int *, const int *,
                         void *, int *);

int main(void) {
    enum { DEFINED = 1, CONTIGUOUS = 4 };
    int from[] = {1, 2, 3, 4}, to[8] = {0}, want[] = {1, 0, 2, 0, 0, 3, 0, 4}, count = 4, zero = 0, rank,
        size, length;
    const int *type = &mpi_f08_compile_constants_mp_mpi_integer_;
    struct descriptor whole = {from, 4, 0, DEFINED | CONTIGUOUS, 1, 0, {{4, 4, 1}}};
    struct descriptor section = {to, 4, 0, DEFINED, 2, 0, {{2, 8, 1}, {2, 20, 1}}};
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    mpi_init_f08_(NULL);
    mpi_sendrecv_f08ts_(&whole, &count, type, &zero, &zero, &section, &count, type, &zero, &zero,
                        &mpi_f08_compile_constants_mp_mpi_comm_self_, &MPIR_F08_MPI_STATUS_IGNORE_OBJ, NULL);
    if (memcmp(to, want, sizeof want) != 0)
        return 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_library_version(version, &length);
    if (rank == 0)
        printf("passed on %d ranks of %.*s\n", size, (int)strcspn(version, "\n"), version);
    return MPI_Finalize();
}
