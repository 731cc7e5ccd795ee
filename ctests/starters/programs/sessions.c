/* Prints what hello.c does, from a session. The first argument says what comes before that:
 *   world    MPI_Init and MPI_Finalize
 *   relay    a session on each rank in turn, which it announces with a file in the second argument's folder
 *   fails    nothing, and rank 1 exits with its session open
 *   litters  sessions that free nothing, alone and then beside MPI_Init
 * With HIDDEN, nothing in the executable shows that it opens sessions. */
#define _GNU_SOURCE
#include "../../standard/check.h"

#include <dlfcn.h>
#include <unistd.h>

#ifdef HIDDEN
#define MPI_Session_init                                                                                     \
    ((int (*)(MPI_Info, MPI_Errhandler, MPI_Session *))dlsym(RTLD_DEFAULT, "MPI_Session_init"))
#endif

static void relay(const char *folder) {
    char path[4096];
    MPI_Session session;
    MPI_Group group;
    snprintf(path, sizeof path, "%s/%d", folder, atoi(getenv("PMI_RANK")) - 1);
    while (atoi(getenv("PMI_RANK")) > 0 && access(path, F_OK) != 0)
        usleep(1000);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Group_rank(group, &rank);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    snprintf(path, sizeof path, "%s/%d", folder, rank);
    fclose(fopen(path, "w"));
}

static void litter(void) {
    enum { ROUNDS = 150, LATE = 10 };
    MPI_Session session;
    MPI_Group groups[ROUNDS];
    MPI_Comm comms[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &groups[round]);
        MPI_Comm_create_from_group(groups[round], "litter", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comms[round]);
        MPI_Session_finalize(&session);
        if (round == 0)
            MPI_Init(NULL, NULL);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int round = 0; round < LATE; round++) {
        CHECK_CLASS(MPI_Group_free(&groups[round]), MPI_ERR_GROUP);
        CHECK_CLASS(MPI_Comm_free(&comms[round]), MPI_ERR_COMM);
    }
    /* Other MPIs allow this while MPI stays in use. */
    for (int round = ROUNDS - LATE; round < ROUNDS; round++) {
        CHECK_EQ(MPI_Group_free(&groups[round]), MPI_SUCCESS);
        CHECK_EQ(MPI_Comm_free(&comms[round]), MPI_SUCCESS);
    }
    MPI_Finalize();
}

int main(int argc, char **argv) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int sum;
    if (strcmp(argv[1], "world") == 0) {
        MPI_Init(&argc, &argv);
        MPI_Finalize();
    } else if (strcmp(argv[1], "relay") == 0) {
        relay(argv[2]);
    } else if (strcmp(argv[1], "litters") == 0) {
        litter();
    }
    for (int round = 0; round < 2; round++) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm comm;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "hello", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        rank = rank_in(comm), size = size_of(comm);
        if (rank == 1 && strcmp(argv[1], "fails") == 0)
            return 3;
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
        MPI_Comm_free(&comm);
        MPI_Group_free(&group);
        MPI_Session_finalize(&session);
    }
    MPI_Get_library_version(version, &(int){0});
    printf("%.6s rank %d of %d sum %d\n", version, rank, size, sum);
    return 0;
}
