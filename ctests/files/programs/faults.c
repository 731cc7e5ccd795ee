/* What happens when a file cannot be written, and while it takes long: faults SCENARIO FOLDER */
#define _GNU_SOURCE
#include "../../standard/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { BYTES = 1 << 20, CREATE = MPI_MODE_CREATE | MPI_MODE_RDWR };

static char data[BYTES];

static MPI_File open_in_turns(const char *name) {
    MPI_File file;
    MPI_Datatype turns;
    CHECK_CLASS(MPI_File_open(WORLD, name, CREATE, MPI_INFO_NULL, &file), MPI_SUCCESS);
    MPI_Type_vector(BYTES / 64, 64, 64 * size, MPI_BYTE, &turns);
    MPI_Type_commit(&turns);
    MPI_File_set_view(file, 64 * rank, MPI_BYTE, turns, "native", MPI_INFO_NULL);
    MPI_Type_free(&turns);
    return file;
}

static void check_failure(int code, int class, const char *words) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    describe("%s", text);
    CHECK_CLASS(code, class);
    CHECK(strstr(text, "results") != NULL && strstr(text, words) != NULL);
}

static void check_writes_fail(int class, const char *words) {
    MPI_Request request;
    MPI_Status status;
    MPI_File file = open_in_turns("results");
    check_failure(MPI_File_write_all(file, data, BYTES, MPI_BYTE, &status), class, words);
    CHECK_EQ(count_of(&status, MPI_BYTE), 0);
    check_failure(MPI_File_preallocate(file, 16 * BYTES), class, words);
    MPI_File_iwrite_all(file, data, BYTES, MPI_BYTE, &request);
    check_failure(MPI_Wait(&request, &status), class, words);
    MPI_File_iwrite(file, data, BYTES, MPI_BYTE, &request);
    CHECK_CLASS(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
    CHECK_CLASS(status.MPI_ERROR, class);
    if (rank == 1) {
        MPI_File_iwrite(file, data, BYTES, MPI_BYTE, &request);
        MPI_Request_free(&request);
    }
    check_failure(MPI_File_close(&file), class, words);
    CHECK(file == MPI_FILE_NULL);
}

static void full(void) {
    MPI_File file;
    MPI_Status status;
    if (rank == 0) { /* a short write says how far it got */
        MPI_File_open(MPI_COMM_SELF, "results", CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
        MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
        check_failure(MPI_File_write(file, data, BYTES, MPI_BYTE, &status), MPI_ERR_NO_SPACE, "byte 262144");
        CHECK_EQ(count_of(&status, MPI_BYTE), 262144);
        MPI_File_close(&file);
    }
    check_writes_fail(MPI_ERR_NO_SPACE, "no space left");
}

static void limited(void) {
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000}), 0);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    check_writes_fail(MPI_ERR_IO, "ulimit -f");
}

/* The file system takes the last rank's data into its cache, and finds only later that it cannot keep it. */
static void late(void) {
    MPI_File file;
    MPI_File_open(WORLD, "results", CREATE, MPI_INFO_NULL, &file);
    memset(data, 1, BYTES);
    for (int i = 0; i < 8 && rank == size - 1; i++)
        CHECK_CLASS(MPI_File_write(file, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE), MPI_SUCCESS);
    int code = MPI_File_close(&file);
    check_failure(code, class_of(code) == MPI_ERR_IO ? MPI_ERR_IO : MPI_ERR_NO_SPACE,
                  "cannot finish writing");
}

/* Only the server knows that its disk is full. */
static void full_server(void) {
    MPI_File file;
    MPI_Datatype spread;
    check_writes_fail(MPI_ERR_NO_SPACE, "no space left");
    MPI_File_open(WORLD, "results", CREATE | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_Type_vector(64, 64, 1 << 14, MPI_BYTE, &spread);
    MPI_Type_commit(&spread);
    MPI_File_set_view(file, 16 * BYTES * (rank + 1), MPI_BYTE, spread, "native", MPI_INFO_NULL);
    check_failure(MPI_File_write(file, data, 64 * 64, MPI_BYTE, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE,
                  "no space left");
    MPI_File_close(&file);
}

static void no_descriptors(void) {
    MPI_File file;
    struct rlimit before;
    MPI_File_open(WORLD, "results", CREATE, MPI_INFO_NULL, &file);
    MPI_File_close(&file);
    getrlimit(RLIMIT_NOFILE, &before);
    if (rank == 1)
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, before.rlim_max}), 0);
    check_failure(MPI_File_open(WORLD, "results", CREATE, MPI_INFO_NULL, &file), MPI_ERR_IO, "ulimit -n");
    setrlimit(RLIMIT_NOFILE, &before);
}

static void read_only(void) {
    MPI_File file;
    check_failure(MPI_File_open(WORLD, "results", CREATE, MPI_INFO_NULL, &file), MPI_ERR_READ_ONLY,
                  "read-only");
}

static void fatal(void) {
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_write_all(open_in_turns("results"), data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void heedless(void) {
    MPI_File file;
    MPI_File_open(WORLD, "absent/results", CREATE, MPI_INFO_NULL, &file);
    for (int i = 0; i < 3; i++)
        CHECK_CLASS(MPI_File_write_all(file, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE), MPI_ERR_FILE);
}

static void crash(void) {
    MPI_File_write_shared(open_in_turns("results"), data, 1, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    raise(SIGKILL);
}

/* Rank 0 stays out of MPI until its nonblocking write is done and the others have used the shared pointer. */
static void absent(void) {
    MPI_Request request;
    MPI_File file = open_in_turns("results");
    MPI_File_iwrite_all(file, data, BYTES, MPI_BYTE, &request);
    while (rank == 0 && access("done", F_OK) != 0) {
        usleep(1000);
        closedir(opendir(".")); /* NFS looks again only after this */
    }
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_CLASS(MPI_File_write_shared(file, data, 1, MPI_BYTE, MPI_STATUS_IGNORE), MPI_SUCCESS);
    close(creat("done", 0600));
    MPI_File_close(&file);
}

static volatile sig_atomic_t ticks;

static void tick(int signal) { ticks += signal == SIGALRM; }

/* Lets the lock go only after many signals, and after MPI calls of its own. */
static void *release_late(void *descriptor) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int from = ticks; ticks < from + 200; usleep(1000))
        MPI_Sendrecv_replace(data, 8, MPI_BYTE, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    close(*(int *)descriptor);
    return NULL;
}

/* Rank 0's atomic writes wait for a lock, while a timer interrupts it and its other thread uses MPI. */
static void stalled(void) {
    MPI_File file = open_in_turns("results");
    MPI_File_set_atomicity(file, 1);
    for (int blocking = 0; blocking < 2 && rank == 0; blocking++) {
        pthread_t other;
        MPI_Request request;
        int descriptor = open("results", O_RDWR);
        CHECK_EQ(fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
        ualarm(1000, 1000);
        pthread_create(&other, NULL, release_late, &descriptor);
        int from = ticks;
        if (blocking)
            CHECK_CLASS(MPI_File_write(file, data + 8, 640, MPI_BYTE, MPI_STATUS_IGNORE), MPI_SUCCESS);
        else {
            MPI_File_iwrite(file, data + 8, 640, MPI_BYTE, &request);
            CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
        }
        CHECK(ticks > from);
        pthread_join(other, NULL);
    }
    ualarm(0, 0);
    MPI_File_close(&file);
}

/* Rank 0 waits for a message that comes only after its own background write, which takes longer than
 * the proof of a deadlock. */
static void slow_disk(void) {
    MPI_Request request;
    MPI_File file = open_in_turns("results");
    MPI_File_set_atomicity(file, 1);
    if (rank == 0) { /* a child inherits the lock, and takes its time to end */
        int descriptor = open("results", O_RDWR);
        CHECK_EQ(fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
        CHECK_EQ(system("sleep 5 &"), 0);
        close(descriptor);
    }
    MPI_File_iwrite_all(file, data, rank == 0 ? 64 : 0, MPI_BYTE, &request);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    if (rank == 1)
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
    MPI_File_close(&file);
}

static void deserted(void) {
    MPI_File file = open_in_turns("results");
    if (rank == 0)
        MPI_File_write_all(file, data, 64, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

#ifndef RECORDS
#define RECORDS 200
#endif

static void *append_records(void *file) {
    static _Atomic int threads;
    int writer = 2 * rank + threads++;
    for (int i = 0; i < RECORDS; i++) {
        int record[] = {writer, i};
        MPI_Request request;
        MPI_File_iwrite_shared(file, record, 2, MPI_INT, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return NULL;
}

/* Two threads of each rank append at the shared pointer. Then all ranks overwrite the same scattered bytes.
 */
static void contended(void) {
    MPI_File file;
    MPI_Datatype scattered;
    MPI_Offset end;
    pthread_t other;
    int *values = (int *)data, *next = allocate(2 * size * sizeof(int));
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, "results", CREATE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    pthread_create(&other, NULL, append_records, file);
    append_records(file);
    pthread_join(other, NULL);
    MPI_Barrier(WORLD);
    MPI_File_get_position_shared(file, &end);
    CHECK_EQ(end, 4 * size * RECORDS);
    MPI_File_read_at_all(file, 0, values, (int)end, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < end; i += 2)
        CHECK_EQ(values[i + 1], next[values[i]]++);

    MPI_Type_vector(RECORDS, 1, 2, MPI_BYTE, &scattered);
    MPI_Type_commit(&scattered);
    MPI_File_set_view(file, 0, MPI_BYTE, scattered, "native", MPI_INFO_NULL);
    for (int round = 0; round < 20; round++) {
        memset(data, size * round + rank, RECORDS);
        (round % 2 ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, data, RECORDS, MPI_BYTE,
                                                                MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, data, RECORDS, MPI_BYTE, MPI_STATUS_IGNORE);
        CHECK(memcmp(data, data + 1, RECORDS - 1) == 0);
    }
    MPI_File_close(&file);
}

static long peak_kib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void reopened(void) {
    long before = 0, open_before = 0;
    for (int i = 0; i < 15000; i++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (i == 5000)
            before = peak_kib(), open_before = own_descriptors();
        MPI_File file = open_in_turns("results");
        MPI_File_write_all(file, data, 128, MPI_BYTE, MPI_STATUS_IGNORE);
        if (i % 300 == 0)
            MPI_File_iwrite_all(file, data, 128, MPI_BYTE, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    CHECK_EQ(own_descriptors(), open_before);
    CHECK(peak_kib() - before < 4000);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"full", full},           {"limited", limited},         {"read-only", read_only},
        {"fatal", fatal},         {"heedless", heedless},       {"crash", crash},
        {"absent", absent},       {"stalled", stalled},         {"reopened", reopened},
        {"slow-disk", slow_disk}, {"deserted", deserted},       {"contended", contended},
        {"late", late},           {"full-server", full_server}, {"no-descriptors", no_descriptors}};
    int provided, found = 0;
    int threaded = strcmp(argv[1], "stalled") == 0 || strcmp(argv[1], "contended") == 0;
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    find_place();
    CHECK_EQ(chdir(argv[2]), 0);
    for (int i = 0; i < LENGTH(scenarios); i++)
        if (strcmp(scenarios[i].name, argv[1]) == 0)
            found = 1, scenarios[i].run();
    CHECK(found);
    return finish_test();
}
