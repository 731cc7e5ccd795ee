/* Spawning, and communicators whose members are of several jobs. */
#include "dynamic.h"

static MPI_Comm merged(MPI_Comm inter, int high) {
    MPI_Comm all;
    MPI_Intercomm_merge(inter, high, &all);
    return all;
}

static void use_window(MPI_Comm comm) {
    int *cell, me = rank_in(comm), members = size_of(comm), one = 1;
    MPI_Win win;
    MPI_Win_allocate(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, comm, &cell, &win);
    cell[0] = cell[1] = 0;
    MPI_Win_fence(0, win);
    MPI_Put(&me, 1, MPI_INT, (me + 1) % members, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_EQ(cell[0], (me + members - 1) % members);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Accumulate(&one, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_unlock(0, win);
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_SHARED, me, 0, win);
    CHECK_EQ(cell[1], me == 0 ? members : 0);
    MPI_Win_unlock(me, win);
    MPI_Win_free(&win);
}

static void use_file(MPI_Comm comm) {
    int me = rank_in(comm), next = (me + 1) % size_of(comm), got = -1;
    MPI_File file;
    MPI_File_open(comm, "ranks", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_write_ordered(file, &me, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_File_read_at_all(file, next * sizeof(int), &got, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQ(got, next);
    MPI_File_close(&file);
}

static void use_every_way(MPI_Comm all) {
    MPI_Comm part, between, near;
    MPI_Win shared;
    int me = rank_in(all), *cell;
    talk(all);
    use_window(all);
    MPI_Comm_split(all, me % 2, -me, &part);
    talk(part);
    MPI_Intercomm_create(part, size_of(part) - 1, all, 1 - me % 2, 7, &between);
    talk(between);
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &near);
    MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, near, &cell, &shared);
    MPI_Win_free(&shared);
    MPI_Comm_free(&near), MPI_Comm_free(&between), MPI_Comm_free(&part);
    use_file(all);
#if MPI_VERSION >= 4
    MPI_Group group;
    MPI_Comm_group(all, &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &part);
    CHECK_EQ(rank_in(part), me);
    talk(part);
    MPI_Group low, high;
    int zero = 0;
    MPI_Group_incl(group, 1, &zero, &low);
    MPI_Group_excl(group, 1, &zero, &high);
    MPI_Intercomm_create_from_groups(me ? high : low, 0, me ? low : high, 0, "two", MPI_INFO_NULL,
                                     MPI_ERRORS_ARE_FATAL, &between);
    talk(between);
    MPI_Comm_free(&part), MPI_Comm_free(&between);
    MPI_Group_free(&group), MPI_Group_free(&low), MPI_Group_free(&high);
#endif
}

/* Both sides say that they are low, and must still agree on the order. */
static void family(MPI_Comm inter) {
    MPI_Comm copy, all = merged(inter, 0);
    MPI_Comm_dup(inter, &copy);
    talk(copy);
    use_every_way(all);
    MPI_Comm_free(&all), MPI_Comm_free(&copy);
    MPI_Comm_disconnect(&inter);
    CHECK(inter == MPI_COMM_NULL && parent_of() == MPI_COMM_NULL);
}

/* Rank 0 alone spawns a job, which then meets the ranks that have never heard of it. */
static void strangers(int is_child) {
    MPI_Comm inter = MPI_COMM_NULL, bridge = MPI_COMM_NULL, between, all;
    if (is_child || rank == 0)
        bridge = merged(inter = is_child ? parent_of() : spawn("strangers", 2, MPI_COMM_SELF), is_child);
    MPI_Intercomm_create(MPI_COMM_WORLD, 0, bridge, !is_child, 3, &between);
    if (inter != MPI_COMM_NULL)
        MPI_Comm_free(&bridge), MPI_Comm_disconnect(&inter);
    talk(between);
    /* The two together spawn a third job. */
    all = merged(between, is_child);
    family(spawn("family", 1, all));
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&between);
}

static int attribute(int key) {
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    return found ? *value : -1;
}

static void report_start(int argc, char **argv) {
    char text[512], directory[256], name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm parent = parent_of();
    MPI_Comm_get_name(parent, name, &length);
    CHECK(strcmp(name, "MPI_COMM_PARENT") == 0);
    length = sprintf(text, "%d in %s with %s", attribute(MPI_APPNUM), getcwd(directory, sizeof directory),
                     getenv("FLAVOUR") ? getenv("FLAVOUR") : "none");
    for (int i = 1; i < argc; i++)
        length += sprintf(text + length, " [%s]", argv[i]);
    MPI_Send(text, length + 1, MPI_CHAR, 0, 0, parent);
    MPI_Comm_disconnect(&parent);
}

static void expect_start(MPI_Comm children, int child, const char *want) {
    char text[512];
    MPI_Recv(text, sizeof text, MPI_CHAR, child, 0, children, MPI_STATUS_IGNORE);
    describe("%.100s is not %.100s", text, want);
    CHECK(strcmp(text, want) == 0);
}

/* The last rank is the root, and the others pass garbage. */
static void several_programs(void) {
    char *folder = strdup(self), *name = strrchr(folder, '/'), here[256], want[512];
    *name++ = '\0';
    char *commands[] = {self, name},
         **lists[] = {(char *[]){"start", "a b", "", "$x=%41\n\xff", NULL}, (char *[]){"start", NULL}};
    int counts[] = {1, 3}, codes[4] = {-1, -1, -1, -1};
    MPI_Info infos[] = {MPI_INFO_NULL, hint("path", folder)};
    MPI_Info_set(infos[1], "wdir", "/");
    MPI_Info_set(infos[1], "soft", "2,8:4:-2");
    MPI_Info_set(infos[1], "env", "FLAVOUR=mint");
    MPI_Comm children;
    if (rank == size - 1)
        MPI_Comm_spawn_multiple(2, commands, lists, counts, infos, rank, MPI_COMM_WORLD, &children, codes);
    else
        MPI_Comm_spawn_multiple(-1, (char **)8, (char ***)8, NULL, NULL, size - 1, MPI_COMM_WORLD, &children,
                                codes);
    CHECK_EQ(remote_size_of(children), 3);
    CHECK_ARRAY(codes, MPI_SUCCESS, MPI_SUCCESS, MPI_SUCCESS);
    CHECK_CLASS(codes[3], MPI_ERR_SPAWN);
    if (rank == 0) {
        sprintf(want, "0 in %s with none [start] [a b] [] [$x=%%41\n\xff]", getcwd(here, sizeof here));
        expect_start(children, 0, want);
        expect_start(children, 2, "1 in / with mint [start]");
        expect_start(children, 1, "1 in / with mint [start]");
    }
    MPI_Comm_disconnect(&children);
    MPI_Info_free(&infos[1]);
    free(folder);
}

static void refuse(char *command, int count, MPI_Info info, int class, const char *words) {
    MPI_Comm children = MPI_COMM_WORLD;
    char text[MPI_MAX_ERROR_STRING];
    int codes[2] = {0}, length;
    int code = MPI_Comm_spawn(command, MPI_ARGV_NULL, count, info, 0, MPI_COMM_WORLD, &children, codes);
    MPI_Error_string(code, text, &length);
    describe("%.200s", text);
    CHECK_CLASS(code, class);
    CHECK(children == MPI_COMM_NULL && strstr(text, words));
    if (class == MPI_ERR_SPAWN)
        CHECK_CLASS(codes[count - 1], MPI_ERR_SPAWN);
}

static void failures(void) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    refuse("./absent", 2, MPI_INFO_NULL, MPI_ERR_SPAWN, "cannot run ./absent: no such file");
    refuse("true", 2, MPI_INFO_NULL, MPI_ERR_SPAWN, "true has ended without calling MPI_Init");
    refuse("false", 1, MPI_INFO_NULL, MPI_ERR_SPAWN, "exited with status 1");
    refuse(self, 1, hint("wdir", "/absent"), MPI_ERR_SPAWN, "cannot start in /absent");
    refuse(self, 1, hint("host", "-oProxyCommand=x"), MPI_ERR_SPAWN, "is not a host name");
    refuse(self, 2, hint("soft", "3:9"), MPI_ERR_SPAWN, "allows no number");
    refuse(self, 2, hint("soft", "few"), MPI_ERR_INFO_VALUE, "soft");
    refuse(self, -1, MPI_INFO_NULL, MPI_ERR_ARG, "maxprocs");
    refuse(NULL, 1, MPI_INFO_NULL, MPI_ERR_ARG, "command");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    self = argv[0];
    if (argc == 1) {
        /* A receive that was posted before there was any network must still complete. */
        MPI_Request early;
        int from = -1;
        MPI_Irecv(&from, 1, MPI_INT, left, 1, MPI_COMM_WORLD, &early);
        talk(MPI_COMM_WORLD);
        CHECK(parent_of() == MPI_COMM_NULL);
        strangers(0);
        MPI_Send(&rank, 1, MPI_INT, right, 1, MPI_COMM_WORLD);
        MPI_Wait(&early, MPI_STATUS_IGNORE);
        CHECK_EQ(from, left);
        family(spawn("family", 3, MPI_COMM_WORLD));
        several_programs();
        failures();
        return finish_test();
    }
    if (strcmp(argv[1], "family") == 0)
        family(parent_of());
    else if (strcmp(argv[1], "strangers") == 0)
        strangers(1);
    else
        report_start(argc, argv);
    return MPI_Finalize();
}
