/* A library that uses MPI while the dynamic loader runs it, and prints what hello.c does. With SESSION it
 * opens a session, and otherwise it calls MPI_Init. Its destructor ends either. */
#include <mpi.h>
#include <stdio.h>

static MPI_Comm comm = MPI_COMM_WORLD;

#ifdef SESSION
static MPI_Session session;

static void start(void) {
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "plugin", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
}

static void stop(void) {
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}
#else
static void start(void) { MPI_Init(NULL, NULL); }
static void stop(void) { MPI_Finalize(); }
#endif

__attribute__((constructor)) static void load(void) {
    start();
    MPI_Barrier(comm);
}

__attribute__((destructor)) static void unload(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, size, sum;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Get_library_version(version, &(int){0});
    stop();
    printf("%.6s rank %d of %d sum %d\n", version, rank, size, sum);
}
