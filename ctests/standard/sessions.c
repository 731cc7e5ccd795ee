/* Sessions before MPI_Init, beside it, on threads, after MPI_Finalize and one after another. */
#include "check.h"

#include <pthread.h>

static int sum_over(MPI_Comm comm, int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    return value;
}

static MPI_Session open_session(void) {
    MPI_Session session;
    MPI_Info hints, used;
    char level[64];
    int found;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(hints, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_info(session, &used);
    MPI_Info_get_string(used, "thread_level", &(int){sizeof level}, level, &found);
    CHECK(found && strcmp(level, "MPI_THREAD_MULTIPLE") == 0);
    MPI_Info_free(&used);
    MPI_Info_free(&hints);
    return session;
}

static MPI_Comm comm_of(MPI_Session session, const char *set, const char *tag) {
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, set, &group);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

/* What a library does, with no knowledge of its caller. */
static void *use_own_session(void *tag) {
    MPI_Session session = open_session();
    MPI_Comm comm = comm_of(session, "mpi://WORLD", tag);
    for (int i = 0; i < 20; i++)
        CHECK_EQ(sum_over(comm, *(char *)tag + i), size * (*(char *)tag + i));
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    CHECK(session == MPI_SESSION_NULL);
    return NULL;
}

static void test_process_sets(MPI_Session session) {
    int count, known = 0;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    for (int n = 0; n < count; n++) {
        char name[MPI_MAX_PSET_NAME_LEN] = "untouched", text[16];
        int length = 0, found, members;
        MPI_Info info;
        MPI_Group group;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);
        CHECK(strcmp(name, "untouched") == 0);
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, name);
        CHECK_EQ(strlen(name) + 1, length);
        MPI_Session_get_pset_info(session, name, &info);
        MPI_Info_get_string(info, "mpi_size", &(int){sizeof text}, text, &found);
        MPI_Group_from_session_pset(session, name, &group);
        MPI_Group_size(group, &members);
        CHECK(found && atoi(text) == members);
        known += strcmp(name, "mpi://WORLD") == 0 && members == size;
        known += strcmp(name, "mpi://SELF") == 0 && members == 1;
        MPI_Group_free(&group);
        MPI_Info_free(&info);
    }
    CHECK_EQ(known, 2);
}

/* The odd ranks in reverse, and the even ones. */
static void test_subgroups(MPI_Comm all) {
    MPI_Group world, halves[2];
    MPI_Comm half, inter;
    int own = rank % 2, from = -1;
    MPI_Comm_group(all, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{0, size - 1, 2}}, &halves[0]);
    MPI_Group_range_incl(world, 1, (int[][3]){{size / 2 * 2 - 1, 1, -2}}, &halves[1]);
    MPI_Comm_create_from_group(halves[own], "half", MPI_INFO_NULL, MPI_ERRORS_RETURN, &half);
    CHECK_EQ(sum_over(half, 1), (size + 1 - own) / 2);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, size, 0, half), MPI_ERR_RANK);
    MPI_Intercomm_create_from_groups(halves[own], 0, halves[!own], 0, "both", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &inter);
    CHECK_EQ(rank_in(inter), rank_in(half));
    if (rank_in(inter) == 0) {
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &from, 1, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
        CHECK_EQ(from, own ? 0 : size / 2 * 2 - 1);
    }
    MPI_Allreduce(&(int){1}, &from, 1, MPI_INT, MPI_SUM, inter);
    CHECK_EQ(from, (size + own) / 2);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    MPI_Group_free(&halves[0]);
    MPI_Group_free(&halves[1]);
    MPI_Group_free(&world);
}

static MPI_Session failed_session;
static int failure;

static void note_failure(MPI_Session *session, int *code, ...) { failed_session = *session, failure = *code; }

static void test_errors(MPI_Session session) {
    MPI_Errhandler handler, seen;
    MPI_Session_create_errhandler(note_failure, &handler);
    MPI_Session_set_errhandler(session, handler);
    MPI_Session_get_errhandler(session, &seen);
    CHECK(seen == handler);
    int code = MPI_Session_get_nth_pset(session, MPI_INFO_NULL, -1, &(int){1}, &(char){0});
    CHECK(code == failure || running_on_mpich()); /* it returns success once a handler has run */
    CHECK(failed_session == session);
    CHECK_CLASS(failure, MPI_ERR_ARG);
    CHECK_EQ(MPI_Session_call_errhandler(session, MPI_ERR_OTHER), MPI_SUCCESS);
    CHECK_CLASS(failure, MPI_ERR_OTHER);
    MPI_Session_set_errhandler(session, MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&seen);
    MPI_Errhandler_free(&handler);
}

int main(int argc, char **argv) {
    int flag, provided;
    MPI_Session first = open_session();
    MPI_Comm all = comm_of(first, "mpi://WORLD", "first"), alone = comm_of(first, "mpi://SELF", "first");
    rank = rank_in(all), size = size_of(all);
    MPI_Initialized(&flag);
    CHECK(!flag);
    CHECK_EQ(sum_over(alone, 5), 5);
    test_process_sets(first);
    test_errors(first);
    if (size > 1)
        test_subgroups(all);

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(rank_in(MPI_COMM_WORLD), rank);
    pthread_t threads[2];
    for (int i = 0; i < LENGTH(threads); i++) {
        pthread_create(&threads[i], NULL, use_own_session, i ? "a" : "b");
        if (running_on_mpich()) /* it mixes up communicators that threads make at once */
            pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < LENGTH(threads) && !running_on_mpich(); i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(sum_over(MPI_COMM_WORLD, 1), size);
    finish_test();

    MPI_Finalized(&flag);
    CHECK(flag);
    CHECK_EQ(sum_over(all, 2), 2 * size);
    MPI_Comm_free(&alone);
    MPI_Comm_free(&all);
    MPI_Session_finalize(&first);
    use_own_session("c");
    use_own_session("c");
    return 0;
}
