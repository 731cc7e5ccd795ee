/* The part of garbage.c for files, sessions, special requests, other jobs and the tool interface. */
#pragma once

#include "arguments.h"

#include <sys/resource.h>

static MPI_File file;
static MPI_Session session, closed_session;
static char closed_port[MPI_MAX_PORT_NAME], long_text[5000];

static inline const char *any_text(const char *good) {
    const char *texts[] = {good, good, good, good, "", " ", "%s%n", "\xff\n", "ufs:", long_text, NULL};
    may_fail = 1;
    return texts[random() % LENGTH(texts)];
}

#define FH (may_fail = 1, random() % 8 ? file : MPI_File_f2c(ONE_OF(ANY, live.comm)))
#define SESSION handle(session, MPI_SESSION_NULL, closed_session, live.comm, MPI_ERR_SESSION)
#define OFFSET (random() % 2 ? random() % 64 : ANY_SIZE)
#define WHENCE ONE_OF(MPI_SEEK_SET, MPI_SEEK_CUR, MPI_SEEK_END, ANY)

static inline MPI_Info any_hints(void) {
    static const char *const keys[] = {"cb_nodes",      "cb_buffer_size", "striping_unit", "romio_cb_write",
                                       "romio_cb_read", "romio_ds_read",  "soft",          "timeout",
                                       "env",           "thread_level"};
    static const char *const values[] = {"1", "3", "0", "-1", "enable", "9223372036854775807", "1:0:0", "x"};
    static MPI_Info hints = MPI_INFO_NULL;
    if (hints != MPI_INFO_NULL)
        MPI_Info_free(&hints);
    MPI_Info_create(&hints);
    for (int i = 0; i < 3; i++)
        MPI_Info_set(hints, keys[random() % LENGTH(keys)], values[random() % LENGTH(values)]);
    may_fail = 1;
    return random() % 4 ? hints : INFO;
}

/* Empty, overlapping, backward and enormous ones too. */
static inline MPI_Datatype any_filetype(void) {
    MPI_Datatype strided, resized;
    if (MPI_Type_create_hvector(random() % 4, random() % 3, OFFSET, MPI_INT, &strided) != MPI_SUCCESS)
        return TYPE;
    if (MPI_Type_create_resized(strided, random() % 4 ? 0 : OFFSET, OFFSET, &resized) != MPI_SUCCESS)
        resized = strided;
    MPI_Type_commit(&resized);
    return resized;
}

/* Waits for whatever a call has started. */
static inline int finish(int code) { return code == MPI_SUCCESS ? MPI_Wait(&result, &status) : code; }

static inline void files(void) {
    const int modes[] = {MPI_MODE_RDWR, MPI_MODE_RDWR, MPI_MODE_RDONLY, MPI_MODE_WRONLY | MPI_MODE_APPEND,
                         MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL};
    TRY(MPI_File_open(COMM, any_text("absent"), ANY, any_hints(), &file) ?: MPI_File_close(&file));
    TRY(MPI_File_delete(any_text("absent"), INFO));
    CHECK_EQ(MPI_File_open(live.comm, "data", modes[random() % LENGTH(modes)], MPI_INFO_NULL, &file), 0);
    for (int view = 0; view < 4; view++) {
        TRY(MPI_File_set_view(FH, OFFSET, random() % 2 ? MPI_BYTE : TYPE, any_filetype(),
                              any_text(random() % 2 ? "native" : "external32"), any_hints()));
        TRY(MPI_File_set_info(FH, any_hints()));
        TRY(MPI_File_set_atomicity(FH, ANY));
        TRY(MPI_File_seek(FH, OFFSET, WHENCE));
        TRY(MPI_File_seek_shared(FH, OFFSET, WHENCE));
        TRY(MPI_File_write(FH, OUT, &status));
        TRY(MPI_File_write_at_all(FH, OFFSET, OUT, &status));
        TRY(MPI_File_write_shared(FH, OUT, &status));
        TRY(MPI_File_write_ordered(FH, OUT, &status));
        TRY(MPI_File_read_at(FH, OFFSET, IN, &status));
        TRY(MPI_File_read_all(FH, IN, &status));
        TRY(MPI_File_read_at_all(FH, OFFSET, IN, &status));
        TRY(MPI_File_read_ordered(FH, IN, &status));
        TRY(finish(MPI_File_iwrite_at(FH, OFFSET, OUT, &result)));
        TRY(finish(MPI_File_iread_shared(FH, IN, &result)));
        TRY(MPI_File_read_all_end(FH, in, &status));
        TRY(MPI_File_read_all_begin(FH, IN));
        TRY(MPI_File_get_position(FH, &large));
        TRY(MPI_File_get_position_shared(FH, &large));
        TRY(MPI_File_get_byte_offset(FH, OFFSET, &large));
        TRY(MPI_File_get_type_extent(FH, TYPE, bounds));
        TRY(MPI_File_get_view(FH, &large, &result, &other, text));
        TRY(MPI_File_set_size(FH, OFFSET));
        TRY(MPI_File_preallocate(FH, OFFSET));
    }
    TRY(MPI_File_set_errhandler(FH, HANDLER));
    TRY(MPI_File_close(&(MPI_File){(MPI_File)ANY_SIZE}));
    MPI_File_close(&file);
}

static inline void sessions(void) {
    TRY(MPI_Session_init(any_hints(), MPI_ERRORS_RETURN, &result) ?: MPI_Session_finalize(&result));
    TRY(MPI_Session_get_num_psets(SESSION, INFO, &result));
    TRY(MPI_Session_get_nth_pset(SESSION, INFO, ANY, &(int){ANY}, text));
    TRY(MPI_Session_get_pset_info(SESSION, any_text("mpi://SELF"), &result));
    TRY(MPI_Group_from_session_pset(SESSION, any_text("mpi://WORLD"), &result));
    TRY(MPI_Comm_create_from_group(GROUP, any_text("tag"), INFO, HANDLER, &result));
    TRY(MPI_Intercomm_create_from_groups(GROUP, ANY, GROUP, ANY, any_text("tag"), INFO, HANDLER, &result));
    TRY(MPI_Session_set_errhandler(SESSION, HANDLER));
    TRY(MPI_Session_attach_buffer(SESSION, long_text, ANY));
    TRY(MPI_Session_flush_buffer(SESSION));
    TRY((may_fail = 1, MPI_Session_detach_buffer(SESSION, bounds, &result)));
    TRY(MPI_Session_finalize(&(int){ANY}));
}

/* The two sides need not agree on anything. */
static inline void special_requests(void) {
    MPI_Request pair[2];
    MPI_Datatype types[3] = {MPI_INT};
    int parts = 1 + (int)(random() % 3);
    MPI_Type_vector(random() % 3, 1, 2, MPI_INT, &types[1]);
    MPI_Type_commit(&types[1]);
    types[2] = types[1];
    TRY(MPI_Psend_init(out, ONE_OF(1, 2, negative()), ANY_SIZE | 1, TYPE, PEER, TAG, COMM, INFO, &result));
    TRY(MPI_Precv_init(in, ANY | 1, ANY_SIZE | 1, TYPE, PEER, TAG, COMM, INFO, &result));
    MPI_Psend_init(out, parts, random() % 3, types[random() % 3], 0, 0, live.comm, MPI_INFO_NULL, &pair[0]);
    MPI_Precv_init(in, 1 + random() % 3, random() % 3, types[random() % 3], 0, 0, live.comm, MPI_INFO_NULL,
                   &pair[1]);
    for (int active = 0; active < 2; active++) {
        if (active)
            CHECK_EQ(MPI_Startall(2, pair), MPI_SUCCESS);
        TRY(MPI_Pready(ANY, ONE_OF(pair[0], pair[1], ANY)));
        TRY(MPI_Pready_range(ANY, ANY, ONE_OF(pair[0], pair[1], ANY)));
        TRY(MPI_Pready_list(COUNT, ANY_PAIR, ONE_OF(pair[0], pair[1], ANY)));
        TRY(MPI_Parrived(ONE_OF(pair[0], pair[1], ANY), ANY, &result));
        TRY(MPI_Grequest_complete(ONE_OF(pair[0], ANY)));
        TRY(MPI_Cancel(&(int){ONE_OF(pair[1], ANY)}));
    }
    for (int part = 0; part < parts; part++)
        MPI_Pready(part, pair[0]);
    for (int side = 0; side < 2; side++) {
        TRY((may_fail = side, MPI_Wait(&pair[side], &status)));
        CHECK_EQ(MPI_Request_free(&pair[side]), MPI_SUCCESS);
    }
}

/* No name here is that of a program or of an open port. */
static inline void other_jobs(void) {
    TRY(MPI_Comm_spawn(any_text(""), MPI_ARGV_NULL, ONE_OF(0, negative(), INT_MAX), any_hints(), ROOT, COMM,
                       &result, MPI_ERRCODES_IGNORE));
    TRY(MPI_Comm_spawn_multiple(COUNT, (char *[]){(char *)any_text(""), NULL}, MPI_ARGVS_NULL, ANY_PAIR,
                                (int[]){INFO, INFO}, ROOT, COMM, &result, MPI_ERRCODES_IGNORE));
    TRY(MPI_Comm_accept(any_text(closed_port), INFO, ROOT, COMM, &result));
    TRY(MPI_Comm_connect(any_text("dunlin:"), any_hints(), ROOT, COMM, &result));
    TRY(MPI_Close_port(any_text(closed_port)));
    TRY((may_fail = 1, MPI_Comm_join(ONE_OF(negative(), INT_MAX, 1), &result)));
    TRY(MPI_Comm_disconnect(&(int){ONE_OF(MPI_COMM_WORLD, ANY)}));
    TRY(MPI_Publish_name(any_text("service"), INFO, any_text(closed_port)));
    TRY(MPI_Lookup_name(any_text("service"), INFO, text));
    TRY(MPI_Unpublish_name(any_text("service"), INFO, any_text(closed_port)));
}

#define TRY_TOOL(call) (describe("%s", #call), code = (call), CHECK(code == 0 || code >= MPI_T_ERR_MEMORY))
#define TOOL(good) ((__typeof__(good))(random() % 4 ? (MPI_Aint)(good) : ANY))

/* It also runs before MPI_Init and after MPI_Finalize, and keeps its handles from one time to the next. */
static inline void tool_interface(void) {
    static MPI_T_cvar_handle control;
    static MPI_T_pvar_session counters;
    static MPI_T_pvar_handle counter;
    static MPI_T_event_registration registration;
    static char value[4096];
    MPI_T_enum names = NULL;
    MPI_Comm object = ONE_OF(MPI_COMM_WORLD, MPI_COMM_SELF, live.comm, freed.comm, ANY);
    int code, index = random() % 4 ? (int)(random() % 30) : ANY;
    TRY_TOOL(MPI_T_init_thread(ONE_OF(MPI_THREAD_SINGLE, MPI_THREAD_SINGLE, ANY), &result));
    TRY_TOOL(MPI_T_cvar_get_info(index, text, &(int){ANY}, in, in, &names, NULL, &(int){ANY}, in, in));
    TRY_TOOL(MPI_T_cvar_get_index(any_text("DUNLIN_CHECK"), &result));
    TRY_TOOL(MPI_T_cvar_handle_alloc(index, NULL, &control, &result));
    TRY_TOOL(MPI_T_cvar_read(TOOL(control), random() % 4 ? value : NULL));
    TRY_TOOL(MPI_T_cvar_write(TOOL(control), NULL));
    TRY_TOOL(MPI_T_cvar_handle_free(&(MPI_T_cvar_handle){TOOL(control)}));
    TRY_TOOL(MPI_T_pvar_get_info(index, NULL, NULL, in, in, in, &names, text, &(int){ANY}, in, in, in, in));
    TRY_TOOL(MPI_T_enum_get_item(TOOL(names), ANY, in, text, &(int){ANY}));
    TRY_TOOL(MPI_T_pvar_get_index(any_text("state"), ANY, &result));
    TRY_TOOL(MPI_T_pvar_session_create(&counters));
    TRY_TOOL(MPI_T_pvar_handle_alloc(TOOL(counters), index, NULL, &counter, &result));
    TRY_TOOL(MPI_T_pvar_start(TOOL(counters), TOOL(counter)));
    TRY_TOOL(MPI_T_pvar_read(TOOL(counters), TOOL(counter), random() % 4 ? value : NULL));
    TRY_TOOL(MPI_T_pvar_readreset(TOOL(counters), TOOL(counter), value));
    TRY_TOOL(MPI_T_pvar_handle_free(TOOL(counters), &(MPI_T_pvar_handle){TOOL(counter)}));
    TRY_TOOL(MPI_T_category_get_cvars(ANY, ANY, in));
    TRY_TOOL(MPI_T_source_get_timestamp(ANY, &large));
    TRY_TOOL(MPI_T_event_get_info(ANY, text, &(int){ANY}, in, in, bounds, &(int){ANY}, &names, &result, NULL,
                                  NULL, in));
    TRY_TOOL(MPI_T_event_register_callback(TOOL(registration), ANY, MPI_INFO_NULL, NULL, NULL));
    TRY_TOOL(MPI_T_event_handle_get_info(TOOL(registration), &result));
    TRY_TOOL(MPI_T_event_handle_free(TOOL(registration), NULL, NULL));
    TRY_TOOL(MPI_T_event_handle_alloc(ONE_OF(0, 0, ANY), &object, MPI_INFO_NULL, &registration));
    TRY_TOOL(MPI_T_event_read(TOOL((MPI_T_event_instance)registration), ANY, value));
    while (random() % 2 && MPI_T_finalize() == MPI_SUCCESS)
        continue;
}

static inline void prepare_services(void) {
    memset(long_text, 'x', sizeof long_text - 1);
    MPI_Open_port(MPI_INFO_NULL, closed_port);
    MPI_Close_port(closed_port);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Session_finalize(&(int){closed_session = session});
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_File_open(live.comm, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_close(&file);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0); /* or it could fill the disk */
}

static inline void services(void) {
    files();
    sessions();
    special_requests();
    other_jobs();
    tool_interface();
}

static inline void finish_services(void) { CHECK_EQ(MPI_Session_finalize(&session), MPI_SUCCESS); }
