/* Makes and frees each kind of object 100,000 times, and reports the steady growth after the first fifth.
 * The argument is a file to use. */
#include "limits.h"

enum { CYCLES = 100000, WARM = CYCLES / 5, STRETCHES = 8 };

static const char *path;
static int cell;

static int query(void *state, MPI_Status *status) { return state != NULL || status == NULL; }
static int release(void *state) { return state != NULL; }
static int cancel(void *state, int complete) { return state != NULL && complete; }
static void on_error(MPI_Comm *comm, int *code, ...) { CHECK(comm == NULL && code == NULL); }
static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(in == inout && count && type);
}

static void groups(void) {
    MPI_Group world, part;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &part);
    MPI_Group_free(&part);
    MPI_Group_free(&world);
}

static void datatypes(void) {
    MPI_Datatype vector, resized;
    MPI_Type_vector(3, 1, 2, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, 64, &resized);
    MPI_Type_commit(&resized);
    MPI_Type_free(&vector);
    MPI_Type_free(&resized);
}

static void small_objects(void) {
    MPI_Info info;
    MPI_Op op;
    MPI_Errhandler handler;
    void *memory;
    int key, added, code;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", "value");
    MPI_Alloc_mem(1000, info, &memory);
    MPI_Free_mem(memory);
    MPI_Info_free(&info);
    MPI_Op_create(add, 1, &op);
    MPI_Op_free(&op);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &cell);
    MPI_Comm_delete_attr(MPI_COMM_SELF, key);
    MPI_Comm_free_keyval(&key);
    MPI_Add_error_class(&added);
    MPI_Add_error_code(added, &code);
    MPI_Remove_error_code(code);
    MPI_Remove_error_class(added);
}

static void requests(void) {
    MPI_Request r[6];
    MPI_Message message;
    int in[2];
    MPI_Send_init(&cell, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &r[0]);
    MPI_Psend_init(&cell, 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &r[1]);
    MPI_Precv_init(&in[0], 1, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &r[2]);
    MPI_Barrier_init(MPI_COMM_SELF, MPI_INFO_NULL, &r[3]);
    MPI_Startall(4, r);
    MPI_Pready(0, r[1]);
    MPI_Mprobe(0, 0, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(&in[1], 1, MPI_INT, &message, &r[4]);
    MPI_Grequest_start(query, release, cancel, NULL, &r[5]);
    MPI_Grequest_complete(r[5]);
    MPI_Waitall(6, r, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&r[i]);
}

static void buffers(void) {
    void *buffer;
    int bytes;
    MPI_Comm_attach_buffer(MPI_COMM_SELF, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(&cell, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Recv(&cell, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Comm_flush_buffer(MPI_COMM_SELF);
    MPI_Comm_detach_buffer(MPI_COMM_SELF, &buffer, &bytes);
}

static void communicators(void) {
    MPI_Comm comm, grid;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Cart_create(MPI_COMM_SELF, 1, (int[]){1}, (int[]){1}, 0, &grid);
    MPI_Comm_free(&grid);
    MPI_Comm_free(&comm);
}

static void sessions(void) {
    MPI_Session another;
    MPI_Group self;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &another);
    MPI_Group_from_session_pset(another, "mpi://SELF", &self);
    MPI_Comm_create_from_group(self, "", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&self);
    MPI_Session_finalize(&another);
}

static void windows(void) {
    MPI_Win win;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_free(&win);
}

static void allocated_windows(void) {
    MPI_Win win;
    int *memory;
    MPI_Win_allocate(sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_SELF, &memory, &win);
    *memory = 1;
    MPI_Win_free(&win);
}

static void files(void) {
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read(file, &cell, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void tool_handles(void) {
    MPI_T_pvar_session counters;
    MPI_T_pvar_handle counter;
    MPI_T_cvar_handle control;
    MPI_T_event_registration registration;
    int count;
    CHECK_EQ(MPI_T_pvar_session_create(&counters), MPI_SUCCESS);
    CHECK_EQ(MPI_T_pvar_handle_alloc(counters, 0, NULL, &counter, &count), MPI_SUCCESS);
    CHECK_EQ(MPI_T_pvar_session_free(&counters), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_handle_alloc(0, NULL, &control, &count), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_handle_free(&control), MPI_SUCCESS);
    CHECK_EQ(MPI_T_event_handle_alloc(0, &(MPI_Comm){MPI_COMM_SELF}, MPI_INFO_NULL, &registration),
             MPI_SUCCESS);
    CHECK_EQ(MPI_T_event_handle_free(registration, NULL, NULL), MPI_SUCCESS);
}

/* Returns by how much the peak of memory has risen. */
static double churn(int cycles) {
    static void (*const kinds[])(void) = {groups,        datatypes, small_objects, requests,          buffers,
                                          communicators, sessions,  windows,       allocated_windows, files,
                                          tool_handles};
    double before = peak_megabytes();
    for (int cycle = 0; cycle < cycles; cycle++)
        for (int kind = 0; kind < LENGTH(kinds); kind++)
            kinds[kind]();
    return peak_megabytes() - before;
}

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

int main(int argc, char **argv) {
    double growth[STRETCHES];
    path = argv[1];
    start_test(&argc, &argv);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &cell);
    churn(WARM);
    int open = own_descriptors();
    for (int i = 0; i < STRETCHES; i++)
        growth[i] = churn((CYCLES - WARM) / STRETCHES);
    /* A leak shows in most stretches. A collection that starts late adds megabytes to one. */
    qsort(growth, STRETCHES, sizeof *growth, ascending);
    report("MB more", growth[(STRETCHES - 1) / 2] * STRETCHES);
    CHECK_EQ(own_descriptors(), open);
    return finish_test();
}
