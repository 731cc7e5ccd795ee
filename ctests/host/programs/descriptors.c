/* The library takes no standard descriptor that the program has closed, and keeps few of its own. */
#include "host.h"

#include <fcntl.h>
#include <unistd.h>

static int open_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++)
        count += fcntl(descriptor, F_GETFD) != -1;
    return count;
}

int main(int argc, char **argv) {
    close(STDIN_FILENO);
    int before = open_descriptors();
    start_test(&argc, &argv);
    work_the_core(4);
    CHECK_EQ(fcntl(STDIN_FILENO, F_GETFD), -1);
    CHECK(open_descriptors() <= before + 4); /* the launcher's, the page, and two for the runtime's timers */
    return finish_test();
}
