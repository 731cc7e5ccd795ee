/* Handles that are pointers are never followed, and each library says which ABI it is. */
#include "../../standard/check.h"

__attribute__((weak)) int MPI_Abi_get_version(int *major, int *minor);

int main(int argc, char **argv) {
    int major, minor, value = 0;
    MPI_Abi_get_version(&major, &minor);
#ifdef MPI_ABI_VERSION
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
#else
    CHECK(major == -1 && minor == -1);
#endif
    start_test(&argc, &argv);
    MPI_Comm comm, freed;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &freed);
    MPI_Comm stale = freed;
    MPI_Comm_free(&freed);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const MPI_Comm bad[] = {NULL,
                            (MPI_Comm)8,
                            (MPI_Comm)-1,
                            (MPI_Comm)&value,
                            (MPI_Comm)MPI_INT,
                            stale,
                            MPI_COMM_NULL,
                            (MPI_Comm)((unsigned long)comm ^ 1UL << 40)};
    for (int i = 0; i < LENGTH(bad); i++) {
        describe("bad[%d]", i);
        MPI_Barrier(comm);
        CHECK_CLASS(MPI_Comm_rank(bad[i], &value), MPI_ERR_COMM);
        CHECK_CLASS(MPI_Barrier(bad[i]), MPI_ERR_COMM);
        CHECK_CLASS(MPI_Send(&value, 1, MPI_INT, 0, 0, bad[i]), MPI_ERR_COMM);
    }
    CHECK_CLASS(MPI_Send(&value, 1, (MPI_Datatype)MPI_SUM, 0, 0, MPI_COMM_WORLD), MPI_ERR_TYPE);
    MPI_Request request = NULL;
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    return finish_test();
}
