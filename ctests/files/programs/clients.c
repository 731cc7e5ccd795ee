/* What must hold when neighbouring ranks see the working directory through different caches:
 * clients [SCENARIO] */
#include "../../standard/check.h"

#include <sys/stat.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { PAGE = 4096, BYTES = 40 * PAGE, CREATE = MPI_MODE_CREATE | MPI_MODE_RDWR };

static char out[BYTES], in[BYTES];

static MPI_File open_on(MPI_Comm comm, const char *name, int mode) {
    MPI_File file;
    MPI_File_open(comm, name, mode, MPI_INFO_NULL, &file);
    return file;
}

static MPI_Offset ask(int (*query)(MPI_File, MPI_Offset *), MPI_File file) {
    MPI_Offset answer;
    query(file, &answer);
    return answer;
}

static void publish(MPI_File file) {
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_sync(file);
}

/* NFS 3 hides a change to a folder that comes within one tick of the server's clock after another. */
static void let_clock_tick(void) { usleep(20000); }

/* Linux's NFS server grants no delegation for a file until a tick after its last writer has closed it. */
static void let_server_close(void) { usleep(50000); }

static void look_for(const char *name) {
    CHECK(access(name, F_OK) != 0);
    MPI_Barrier(WORLD);
}

/* Each rank has one byte at the file's start, which holds its rank plus the mark. */
static void sign(MPI_File file, char mark) {
    MPI_File_write_at(file, rank, &(char){(char)(mark + rank)}, 1, MPI_BYTE, MPI_STATUS_IGNORE);
}

static void check_signed(MPI_File file, char mark) {
    memset(in, 0, size);
    MPI_File_read_at(file, 0, in, size, MPI_BYTE, MPI_STATUS_IGNORE);
    for (int i = 0; i < size; i++)
        CHECK_EQ(in[i], mark + i);
}

static void check_name(const char *name, char mark) {
    MPI_File file = open_on(WORLD, name, MPI_MODE_RDONLY);
    check_signed(file, mark);
    MPI_File_close(&file);
}

static void write_and_check(const char *name, int mode, char mark) {
    MPI_File file = open_on(WORLD, name, mode);
    sign(file, mark);
    MPI_File_close(&file);
    check_name(name, mark);
}

static void preallocated(void) {
    MPI_File file = open_on(WORLD, "preallocated", CREATE);
    MPI_File_preallocate(file, BYTES);
    if (rank > 0)
        sign(file, 'a');
    MPI_Barrier(WORLD);
    if (rank == 0)
        sign(file, 'a');
    CHECK_EQ(ask(MPI_File_get_size, file), BYTES);
    MPI_File_close(&file);
    check_name("preallocated", 'a');
}

static void looked_for(void) {
    look_for("sought");
    write_and_check("sought", CREATE, 'a');
    look_for("folder/sought");
    let_clock_tick();
    CHECK(rank != size - 1 || mkdir("folder", 0700) == 0);
    MPI_Barrier(WORLD);
    write_and_check("folder/sought", CREATE, 'a');
    CHECK(rank != 0 || symlink("folder/target", "link") == 0);
    look_for("folder/target");
    write_and_check("link", CREATE, 'a');
}

static void deleted(void) {
    for (int round = 0; round < 4; round++) {
        MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
        int done = MPI_File_delete("deleted", MPI_INFO_NULL) == MPI_SUCCESS;
        MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MAX, WORLD);
        CHECK_EQ(done, round > 0);
        write_and_check("deleted", CREATE | round % 2 * MPI_MODE_EXCL, (char)('a' + round));
    }
    for (int round = 0; round < 2; round++) {
        MPI_File file = open_on(WORLD, "scratch", CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE);
        sign(file, 'a');
        MPI_File_close(&file);
        look_for("scratch");
    }
}

/* A checkpoint is set aside before the next is written. The other clients still know it by its old name. */
static void renamed(void) {
    for (int mover = 0; mover < 2; mover++) {
        write_and_check("checkpoint", CREATE, 'a');
        let_clock_tick();
        CHECK(rank != mover || rename("checkpoint", "previous") == 0);
        MPI_Barrier(WORLD);
        write_and_check("checkpoint", CREATE, 'k');
        check_name("previous", 'a');
    }
}

static void made_elsewhere(void) {
    for (int deleting = 0; deleting < 2; deleting++) {
        const char *name = deleting ? "unwanted" : "input";
        look_for(name);
        let_clock_tick();
        if (rank == 1)
            fclose(fopen(name, "w"));
        MPI_Barrier(WORLD);
        if (!deleting)
            write_and_check(name, MPI_MODE_WRONLY, 'a');
        else if (rank == 0)
            MPI_File_delete(name, MPI_INFO_NULL);
    }
}

/* Every rank has read the page that all then write to, through one handle or each through its own. */
static void one_page(void) {
    const char *names[] = {"page", "ufs:page", "lustre:page", "nfs:page"};
    write_and_check("page", CREATE, 'A');
    for (int i = 0; i < 2 * LENGTH(names); i++) {
        MPI_File file = open_on(i % 2 ? MPI_COMM_SELF : WORLD, names[i / 2], MPI_MODE_RDWR);
        MPI_File reader = open_on(WORLD, names[i / 2], MPI_MODE_RDONLY);
        check_signed(file, (char)('A' + i));
        check_signed(reader, (char)('A' + i));
        MPI_Barrier(WORLD);
        sign(file, (char)('B' + i));
        publish(file);
        MPI_File_sync(reader);
        check_signed(reader, (char)('B' + i));
        check_signed(file, (char)('B' + i));
        MPI_File_close(&file);
        MPI_File_close(&reader);
    }
}

static MPI_File open_scattered(const char *name, MPI_Offset disp, int stride) {
    MPI_Datatype spaced;
    MPI_File file = open_on(WORLD, name, CREATE | MPI_MODE_DELETE_ON_CLOSE);
    MPI_Type_create_resized(MPI_BYTE, 0, stride, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, disp, MPI_BYTE, spaced, "native", MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    return file;
}

/* The ranks have neighbouring bytes in each of many pages, which the program has also read by itself. */
static void many_pages(void) {
    enum { PAGES = BYTES / PAGE / 2 };
    MPI_File file = open_scattered("pages", rank, 2 * PAGE);
    MPI_File_set_size(file, BYTES);
    FILE *plain = fopen("pages", "r");
    CHECK_EQ(fread(in, 1, BYTES, plain), BYTES);
    fclose(plain);
    MPI_Barrier(WORLD);
    memset(out, 'a' + rank, PAGES);
    MPI_File_write(file, out, PAGES, MPI_BYTE, MPI_STATUS_IGNORE);
    publish(file);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_read(file, in, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    for (int i = 0; i < BYTES; i++)
        CHECK_EQ(in[i], i % (2 * PAGE) < size ? 'a' + i % PAGE : 0);
    MPI_File_close(&file);
}

static void sizes(void) {
    struct stat status;
    MPI_Status got;
    MPI_File file = open_on(WORLD, "ufs:sized", CREATE);
    CHECK_EQ(ask(MPI_File_get_size, file), 0);
    MPI_File_set_size(file, 300);
    CHECK_EQ(ask(MPI_File_get_size, file), 300);
    MPI_File_set_size(file, 100);
    MPI_File_read_at(file, 0, in, 300, MPI_BYTE, &got);
    CHECK_EQ(count_of(&got, MPI_BYTE), 100);
    MPI_Barrier(WORLD);
    MPI_File_write_at(file, 200, out, rank == 1 ? 10 : 0, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_set_size(file, 100); /* which is the size that rank 0 remembers */
    CHECK_EQ(ask(MPI_File_get_size, file), 100);
    MPI_Barrier(WORLD);
    MPI_File_write_at(file, 490, out, rank == 1 ? 10 : 0, MPI_BYTE, MPI_STATUS_IGNORE);
    publish(file);
    MPI_File_seek(file, 0, MPI_SEEK_END);
    CHECK_EQ(ask(MPI_File_get_position, file), 500);
    MPI_File_close(&file);
    for (int round = 0; round < 2; round++) {
        let_server_close();
        file = open_on(WORLD, "sized", MPI_MODE_WRONLY | MPI_MODE_APPEND);
        CHECK_EQ(ask(MPI_File_get_position, file), 500 + 10 * round);
        MPI_File_write_ordered(file, out, rank == 1 ? 10 : 0, MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
        CHECK_EQ(stat("sized", &status), 0);
        CHECK_EQ(status.st_size, 510 + 10 * round);
    }
}

/* The program has read the file by itself, for which NFS hands out a delegation. Then another rank changes
 * its size. */
static void resized_elsewhere(void) {
    const int sizes[] = {1, 2, BYTES + 1, 5, 0, 3}, modes[] = {MPI_MODE_RDONLY, MPI_MODE_WRONLY};
    write_and_check("resized", CREATE, 'a');
    for (int i = 0; i < LENGTH(sizes); i++) {
        fclose(fopen("resized", "r"));
        MPI_File file = open_on(MPI_COMM_SELF, "resized", modes[i / 3]);
        MPI_Barrier(WORLD);
        if (rank == i % 2) {
            MPI_File writer = open_on(MPI_COMM_SELF, "resized", MPI_MODE_WRONLY);
            MPI_File_set_size(writer, sizes[i]);
            MPI_File_close(&writer);
        }
        publish(file);
        CHECK_EQ(ask(MPI_File_get_size, file), sizes[i]);
        MPI_File_close(&file);
        MPI_Barrier(WORLD);
    }
}

static void check_plainly(int bytes, int mark) {
    FILE *plain = fopen("plain", "r");
    CHECK_EQ(fread(in, 1, BYTES, plain), bytes);
    fclose(plain);
    for (int i = 0; i < bytes; i++)
        CHECK_EQ(in[i], mark);
    MPI_Barrier(WORLD);
}

/* The program reads a file by itself while it is open, and again after the ranks have closed it. */
static void read_plainly(void) {
    FILE *log = fopen("log", "a"); /* version 4.0 delegates only to a user who has some file open */
    const int sizes[] = {0, 1, 2, 3, 3, 3, 3, 3};
    for (int round = 0; round + 1 < LENGTH(sizes); round++) {
        let_server_close();
        MPI_File file = open_on(WORLD, "plain", CREATE);
        check_plainly(sizes[round], 'a' + round);
        memset(out, 'b' + round, sizes[round + 1]);
        MPI_File_write_at(file, 0, out, rank == round % 2 ? sizes[round + 1] : 0, MPI_BYTE,
                          MPI_STATUS_IGNORE);
        MPI_File_close(&file);
        check_plainly(sizes[round + 1], 'b' + round);
    }
    MPI_File file = open_on(WORLD, "plain", MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
    fclose(fopen("plain", "r"));
    MPI_File_close(&file);
    look_for("plain");
    fclose(log);
}

/* Each rank needs only its own data back. */
static void unshared(void) {
    MPI_File file = open_on(WORLD, "unshared", CREATE);
    sign(file, 'a');
    MPI_File_read_at(file, rank, in, 1, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK_EQ(in[0], 'a' + rank);
    MPI_File_close(&file);
}

/* All ranks overwrite the same scattered bytes, twice at once. A reader never sees two writes' bytes. */
static void atomic(void) {
    enum { RUNS = 12 };
    MPI_Request request;
    MPI_File file = open_scattered("atomic", 0, 2);
    MPI_File_set_atomicity(file, 1);
    for (int round = 0; round < 10; round++) {
        memset(out, round * size + rank, RUNS);
        memset(out + RUNS, ~out[0], RUNS);
        MPI_File_iwrite_at(file, 0, out, RUNS, MPI_BYTE, &request);
        MPI_File_write_at(file, 0, out + RUNS, RUNS, MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, in, RUNS, MPI_BYTE, MPI_STATUS_IGNORE);
        CHECK(memcmp(in, in + 1, RUNS - 1) == 0);
        CHECK_EQ(ask(MPI_File_get_size, file), 2 * RUNS - 1);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

static void names(void) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int publisher = 0; publisher < 2; publisher++) {
        const char *published = publisher ? "second" : "first";
        CHECK_CLASS(MPI_Lookup_name("ocean", MPI_INFO_NULL, port), MPI_ERR_NAME);
        MPI_Barrier(WORLD);
        CHECK(rank != publisher || MPI_Publish_name("ocean", MPI_INFO_NULL, published) == MPI_SUCCESS);
        MPI_Barrier(WORLD);
        CHECK_CLASS(MPI_Lookup_name("ocean", MPI_INFO_NULL, port), MPI_SUCCESS);
        CHECK(strcmp(port, published) == 0);
        CHECK_CLASS(MPI_Publish_name("ocean", MPI_INFO_NULL, "another"), MPI_ERR_SERVICE);
        MPI_Barrier(WORLD);
        CHECK(rank != publisher || MPI_Unpublish_name("ocean", MPI_INFO_NULL, published) == MPI_SUCCESS);
        MPI_Barrier(WORLD);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"preallocated", preallocated},
                     {"looked-for", looked_for},
                     {"deleted", deleted},
                     {"renamed", renamed},
                     {"made-elsewhere", made_elsewhere},
                     {"one-page", one_page},
                     {"many-pages", many_pages},
                     {"sizes", sizes},
                     {"resized-elsewhere", resized_elsewhere},
                     {"read-plainly", read_plainly},
                     {"unshared", unshared},
                     {"atomic", atomic},
                     {"names", names}};
    int found = 0;
    setenv("DUNLIN_NAMES_DIR", "names", 1);
    start_test(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    for (int i = 0; i < LENGTH(scenarios); i++)
        if (argc == 1 || strcmp(scenarios[i].name, argv[1]) == 0) {
            describe("%s", scenarios[i].name);
            found = 1, scenarios[i].run();
            MPI_Barrier(WORLD);
        }
    CHECK(found);
    return finish_test();
}
