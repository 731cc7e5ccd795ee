/* Makes, uses and frees as many windows of each flavor as the argument says, and reports by how much the
 * process grew after the first few hundred. Then it holds more windows at once than it may have descriptors.
 */
#include "onesided.h"
#include <sys/resource.h>
#include <sys/stat.h>

enum { WARM_UP = 200, DESCRIPTORS = 128, AT_ONCE = 150 };

struct usage {
    double megabytes;
    int mappings, descriptors;
};

static struct usage usage(void) {
    struct usage u = {0};
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file != NULL && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    u.megabytes = pages * sysconf(_SC_PAGESIZE) / 1e6;

    CHECK((file = fopen("/proc/self/maps", "r")) != NULL);
    for (int c; (c = getc(file)) != EOF;)
        u.mappings += c == '\n';
    fclose(file);

    /* A file in memory keeps its pages though nothing maps them. */
    struct stat status;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        if (fstat(descriptor, &status) == 0)
            u.descriptors++, u.megabytes += status.st_blocks * 512 / 1e6;
    return u;
}

static void use(struct window *w, int turn) {
    long out = turn + 1;
    begin_epoch(w, turn % EPOCHS);
    MPI_Put(&out, 1, MPI_LONG, LONG_AT(w, w->next, 0), w->win);
    end_epoch(w, turn % EPOCHS);
    CHECK_EQ(*(long *)w->base, out);
}

static void churn(int windows) {
    for (int turn = 0; turn < windows; turn++)
        for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
            struct window w = open_window_on(MPI_COMM_WORLD, flavor, (1 + turn % 7) * 512);
            use(&w, turn);
            close_window(&w);
        }
}

int main(int argc, char **argv) {
    static struct window held[AT_ONCE * FLAVORS];
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}), 0);
    start_test(&argc, &argv);
    churn(WARM_UP);
    struct usage before = usage();
    churn(atoi(argv[1]));
    struct usage after = usage();
    report("MB", after.megabytes - before.megabytes);
    report("mappings", after.mappings - before.mappings);
    report("descriptors", after.descriptors - before.descriptors);

    for (int i = 0; i < LENGTH(held); i++)
        held[i] = open_window_on(MPI_COMM_WORLD, i % FLAVORS, sizeof(long));
    for (int i = 0; i < LENGTH(held); i++) {
        use(&held[i], i / FLAVORS);
        close_window(&held[i]);
    }
    return finish_test();
}
