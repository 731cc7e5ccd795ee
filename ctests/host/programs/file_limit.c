/* The soft limit on open files stays at its argument: select() breaks with a higher one. */
#include "host.h"

#include <sys/resource.h>

int main(int argc, char **argv) {
    struct rlimit limit;
    start_test(&argc, &argv);
    work_the_core(1);
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    CHECK_EQ(limit.rlim_cur, atoi(argv[1]));
    CHECK(limit.rlim_max > limit.rlim_cur + 1);
    return finish_test();
}
