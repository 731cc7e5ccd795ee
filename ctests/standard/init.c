/* Start-up, shutdown and the environment queries. */
#include "check.h"
#include <time.h>

static int cleanups[2], cleanup_count;

static void check_state(int want_initialized, int want_finalized) {
    int initialized, finalized, version, subversion, length;
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    CHECK_EQ(initialized, want_initialized);
    CHECK_EQ(finalized, want_finalized);
    MPI_Get_version(&version, &subversion);
    CHECK(version >= 4 && subversion >= 0);
    MPI_Get_library_version(library, &length);
    CHECK(length > 0 && length < MPI_MAX_LIBRARY_VERSION_STRING && strlen(library) > 0);
}

/* Libraries hook MPI_Finalize this way, and expect MPI to work in the hook. */
static int clean_up(MPI_Comm comm, int key, void *value, void *state) {
    (void)key, (void)state;
    CHECK(comm == MPI_COMM_SELF);
    check_state(1, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(cleanup_count < LENGTH(cleanups));
    cleanups[cleanup_count++] = (int)(size_t)value;
    return MPI_SUCCESS;
}

static void hook_finalize(size_t id) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, clean_up, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)id);
    MPI_Comm_free_keyval(&key);
}

static int world_attribute(int key) {
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    CHECK(found);
    return *value;
}

static void test_world_attributes(void) {
    int io = world_attribute(MPI_IO), global = world_attribute(MPI_WTIME_IS_GLOBAL);
    CHECK(io == MPI_ANY_SOURCE || io == MPI_PROC_NULL || (io >= 0 && io < size));
    CHECK(global == 0 || global == 1);
    CHECK(world_attribute(MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);

    int largest_tag = world_attribute(MPI_TAG_UB), got;
    MPI_Status status;
    CHECK(largest_tag >= 32767);
    MPI_Sendrecv(&rank, 1, MPI_INT, right, largest_tag, &got, 1, MPI_INT, left, MPI_ANY_TAG, MPI_COMM_WORLD,
                 &status);
    CHECK_STATUS(status, left, largest_tag, MPI_INT, 1);
}

static void test_clock(void) {
    double before = MPI_Wtime();
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    double slept = MPI_Wtime() - before;
    CHECK(slept > 0.015 && slept < 1000);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);
}

static void test_alloc_mem(void) {
    int *memory;
    MPI_Alloc_mem(1000 * sizeof *memory, MPI_INFO_NULL, &memory);
    for (int i = 0; i < 1000; i++)
        memory[i] = rank + i;
    MPI_Bcast(memory, 1000, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK_EQ(memory[999], 999);
    MPI_Free_mem(memory);
}

int main(void) {
    check_state(0, 0);
    start_test(NULL, NULL);
    check_state(1, 0);
    CHECK(rank >= 0 && rank < size);
    CHECK_EQ(rank_in(MPI_COMM_SELF), 0);
    CHECK_EQ(size_of(MPI_COMM_SELF), 1);

    char name[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(name, &length);
    CHECK(length > 0);
    CHECK_EQ(strlen(name), length);

    test_world_attributes();
    test_clock();
    test_alloc_mem();
    hook_finalize(1);
    hook_finalize(2);
    finish_test();
    check_state(1, 1);
    CHECK_ARRAY(cleanups, 2, 1);
    return 0;
}
