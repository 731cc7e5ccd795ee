/* The tool interface, as a tool that starts before MPI_Init and ends after MPI_Finalize uses it. Needs 2
 * ranks. */
#include "../../standard/check.h"

#define OK(call) CHECK_EQ(call, MPI_SUCCESS)

static MPI_T_pvar_session session;

static MPI_T_cvar_handle control(const char *name) {
    MPI_T_cvar_handle handle;
    int index, count;
    OK(MPI_T_cvar_get_index(name, &index));
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    return handle;
}

static MPI_T_pvar_handle counter(const char *name, int var_class) {
    MPI_T_pvar_handle handle;
    int index, count;
    OK(MPI_T_pvar_get_index(name, var_class, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK_EQ(count, 1);
    return handle;
}

static unsigned long long reading(MPI_T_pvar_handle handle) {
    unsigned long long value = 0;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

/* The categories hold every variable once, and each describes itself. */
static void test_catalogue(void) {
    int categories, cvars, pvars, indices[256], bind, scope;
    char name[64];
    MPI_Datatype type;
    MPI_T_enum names;
    OK(MPI_T_category_get_num(&categories));
    OK(MPI_T_cvar_get_num(&cvars));
    OK(MPI_T_pvar_get_num(&pvars));
    CHECK_EQ(MPI_T_cvar_get_info(cvars, 0, 0, 0, 0, 0, 0, 0, 0, 0), MPI_T_ERR_INVALID_INDEX);
    for (int c = 0, controls, counters, found; c < categories; c++) {
        OK(MPI_T_category_get_info(c, name, &(int){sizeof name}, NULL, NULL, &controls, &counters, NULL));
        OK(MPI_T_category_get_index(name, &found));
        CHECK_EQ(found, c);
        OK(MPI_T_category_get_cvars(c, LENGTH(indices), indices));
        for (int i = 0; i < controls; i++, cvars--) {
            int length = 8;
            OK(MPI_T_cvar_get_info(indices[i], name, &length, NULL, &type, &names, NULL, NULL, &bind,
                                   &scope));
            CHECK(strcmp(name, "DUNLIN_") == 0 && length > 8 && (type == MPI_COUNT || type == MPI_CHAR));
            CHECK(names == MPI_T_ENUM_NULL && bind == MPI_T_BIND_NO_OBJECT && scope == MPI_T_SCOPE_ALL_EQ);
        }
        pvars -= counters;
    }
    CHECK(cvars == 0 && pvars == 0);
    CHECK_EQ(MPI_T_cvar_get_index("DUNLIN_NOTHING", indices), MPI_T_ERR_INVALID_NAME);
    CHECK_EQ(MPI_T_cvar_get_num(NULL), MPI_T_ERR_INVALID);
}

static void check_state(const char *want) {
    int index, state, value;
    char name[32];
    MPI_T_enum names;
    OK(MPI_T_pvar_get_index("state", MPI_T_PVAR_CLASS_STATE, &index));
    OK(MPI_T_pvar_get_info(index, 0, 0, 0, 0, 0, &names, 0, 0, 0, 0, 0, 0));
    OK(MPI_T_pvar_read(session, counter("state", MPI_T_PVAR_CLASS_STATE), &state));
    OK(MPI_T_enum_get_item(names, state, &value, name, &(int){sizeof name}));
    CHECK(value == state && strcmp(name, want) == 0);
}

static void test_queues(void) {
    MPI_T_pvar_handle posted = counter("posted_recvq_length", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle unexpected = counter("unexpected_recvq_length", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle handles = counter("request_handles", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Request requests[3];
    for (int i = 0; i < 3; i++)
        MPI_Irecv(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
    CHECK(reading(posted) == 3 && reading(handles) == 3);
    for (int i = 0; i < 3; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF);
    MPI_Waitall(3, requests, (MPI_Status[3]){{0}});
    CHECK(reading(posted) == 0 && reading(handles) == 0);
    CHECK_EQ(MPI_T_pvar_start(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQ(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
    OK(MPI_T_pvar_handle_free(session, &(MPI_T_pvar_handle){posted}));
    CHECK_EQ(MPI_T_pvar_read(session, posted, requests), MPI_T_ERR_INVALID_HANDLE);

    /* Rank 0 sends nothing more until rank 1 has counted. */
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < 5; i++)
        MPI_Send(NULL, 0, MPI_INT, 1, i, MPI_COMM_WORLD);
    if (rank == 1) {
        MPI_Probe(0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(reading(unexpected), 5);
        for (int i = 0; i < 5; i++)
            MPI_Recv(NULL, 0, MPI_INT, 0, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(reading(unexpected), 0);
    }
    MPI_Bcast(&(int){0}, 1, MPI_INT, 1, MPI_COMM_WORLD);
}

static void exchange(void) {
    static char out[100000], in[sizeof out];
    MPI_Sendrecv(out, sizeof out, MPI_BYTE, right, 0, in, sizeof in, MPI_BYTE, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void test_traffic(MPI_T_pvar_handle used, MPI_T_pvar_handle unused) {
    unsigned long long bytes;
    exchange();
    CHECK_EQ(reading(used), 0);
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    exchange();
    OK(MPI_T_pvar_stop(session, used));
    exchange();
    OK(MPI_T_pvar_readreset(session, used, &bytes));
    CHECK(bytes >= 100000 && bytes < 110000 && reading(used) == 0 && reading(unused) == 0);
    OK(MPI_T_pvar_write(session, used, &(unsigned long long){1000000}));
    OK(MPI_T_pvar_start(session, used));
    exchange();
}

#if MPI_VERSION >= 4
struct seen {
    int events, freed;
    MPI_Count dropped, time;
};

static void on_event(MPI_T_event_instance event, MPI_T_event_registration registration,
                     MPI_T_cb_safety safety, void *data) {
    struct seen *seen = data;
    int envelope[2], tag, source;
    MPI_Count time;
    OK(MPI_T_event_copy(event, envelope));
    OK(MPI_T_event_read(event, 1, &tag));
    OK(MPI_T_event_get_source(event, &source));
    OK(MPI_T_event_get_timestamp(event, &time));
    CHECK(registration != NULL && safety == MPI_T_CB_REQUIRE_NONE && source == 0 && time >= seen->time);
    CHECK(envelope[0] == 0 && envelope[1] == tag && tag == seen->events);
    seen->events++, seen->time = time;
}

static void on_drop(MPI_Count count, MPI_T_event_registration registration, int source,
                    MPI_T_cb_safety safety, void *data) {
    CHECK(registration != NULL && source == 0 && safety == MPI_T_CB_REQUIRE_NONE);
    ((struct seen *)data)->dropped += count;
}

static void on_free(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data) {
    CHECK(registration != NULL && safety == MPI_T_CB_REQUIRE_NONE);
    ((struct seen *)data)->freed++;
}

static void leave_unexpected(MPI_Comm comm, int count) {
    for (int i = 0; i < count; i++)
        MPI_Send(NULL, 0, MPI_INT, 0, i, comm);
    MPI_Probe(0, count - 1, comm, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, count, comm, &(int){0}, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        MPI_Recv(NULL, 0, MPI_INT, 0, i, comm, MPI_STATUS_IGNORE);
}

static void test_events(void) {
    struct seen seen = {0};
    int index, elements = 1, bind;
    MPI_Datatype types[2] = {MPI_BYTE, MPI_BYTE};
    MPI_Comm comm;
    MPI_Info info;
    MPI_T_event_registration registration;
    OK(MPI_T_event_get_index("unexpected_message", &index));
    OK(MPI_T_event_get_info(index, 0, 0, 0, types, NULL, &elements, NULL, &info, 0, 0, &bind));
    CHECK(elements == 2 && types[0] == MPI_INT && types[1] == MPI_BYTE && bind == MPI_T_BIND_MPI_COMM);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    OK(MPI_T_source_get_timestamp(0, &seen.time));
    OK(MPI_T_event_handle_alloc(index, &comm, info, &registration));
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, info, &seen, on_event));
    leave_unexpected(MPI_COMM_SELF, 2);
    leave_unexpected(comm, 3);
    CHECK_EQ(seen.events, 3);

    /* With no callback they are dropped, and the handler hears of it before the next event. */
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, info, NULL, NULL));
    leave_unexpected(comm, 2);
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, info, &seen, on_event));
    OK(MPI_T_event_set_dropped_handler(registration, on_drop));
    OK(MPI_T_event_handle_free(registration, &seen, on_free));
    leave_unexpected(comm, 2);
    CHECK(seen.events == 3 && seen.dropped == 2 && seen.freed == 1);
    CHECK_EQ(MPI_T_event_handle_free(registration, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
    MPI_Info_free(&info);
    MPI_Comm_free(&comm);
}
#endif

/* The arguments name the fabric to choose, and another. */
int main(int argc, char **argv) {
    char used_name[64], unused_name[64], text[4096];
    int provided;
    MPI_Count number;
    CHECK_EQ(MPI_T_cvar_get_num(&provided), MPI_T_ERR_NOT_INITIALIZED);
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    OK(MPI_T_pvar_session_create(&session));
    test_catalogue();
    check_state("unstarted");
    MPI_T_cvar_handle fabrics = control("DUNLIN_FABRICS"), copying = control("DUNLIN_SINGLE_COPY");
    OK(MPI_T_cvar_write(fabrics, argv[1]));
    CHECK_EQ(MPI_T_cvar_write(copying, &(MPI_Count){3}), MPI_T_ERR_INVALID);
    snprintf(used_name, sizeof used_name, "%s_bytes_sent", argv[1]);
    snprintf(unused_name, sizeof unused_name, "%s_bytes_sent", argv[2]);
    MPI_T_pvar_handle used = counter(used_name, MPI_T_PVAR_CLASS_AGGREGATE);

    start_test(&argc, &argv);
    setenv("DUNLIN_SINGLE_COPY", "0", 1); /* too late */
    OK(MPI_T_cvar_read(copying, &number));
    OK(MPI_T_cvar_read(fabrics, text));
    CHECK(number == 1 && strcmp(text, argv[1]) == 0);
    CHECK_EQ(MPI_T_cvar_write(copying, &number), MPI_T_ERR_CVAR_SET_NEVER);
    check_state("running");
    test_queues();
    test_traffic(used, counter(unused_name, MPI_T_PVAR_CLASS_AGGREGATE));
#if MPI_VERSION >= 4
    test_events();
#endif
    finish_test();

    check_state("finished");
    CHECK(reading(used) >= 1100000 && reading(used) < 1120000);
    OK(MPI_T_cvar_handle_free(&copying));
    OK(MPI_T_pvar_session_free(&session));
    CHECK(copying == MPI_T_CVAR_HANDLE_NULL && session == MPI_T_PVAR_SESSION_NULL);
    CHECK_EQ(MPI_T_pvar_start(session, used), MPI_T_ERR_INVALID_SESSION);
    OK(MPI_T_finalize());
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}
