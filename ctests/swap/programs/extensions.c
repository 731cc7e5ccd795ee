/* A program that uses a vendor's extensions gets told that they are not there. */
#include "../../standard/check.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

int main(int argc, char **argv) {
    CHECK_EQ(MPIX_Query_cuda_support(), 0);
    start_test(&argc, &argv);
#if defined OPEN_MPI && OMPI_MAJOR_VERSION == 4
    int one = 1, total = 0;
    MPI_Request request;
    MPIX_Allreduce_init(&one, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK_EQ(total, size);
#else
    MPI_Comm comm;
    char text[MPI_MAX_ERROR_STRING];
    int flag = 1, length;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (argc == 1)
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int code = MPIX_Comm_agree(comm, &flag);
    CHECK_CLASS(code, MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_Error_string(code, text, &length);
    CHECK(strstr(text, "MPIX_Comm_agree") != NULL);
#ifdef OPEN_MPI
    CHECK_EQ(MPIX_Comm_is_revoked(comm, &flag), MPI_SUCCESS);
#else
    CHECK_EQ(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &flag), MPI_SUCCESS);
#endif
    CHECK_EQ(flag, 0);
#endif
    return finish_test();
}
