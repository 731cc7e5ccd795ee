/* A child forked after MPI_Init gets errors from calls that communicate, not a hang, and leaves the rank
 * unharmed. */
#include "host.h"

#include <unistd.h>

static void be_the_child(void) {
    int value = 0;
    CHECK_EQ(MPI_Send(&value, 1, MPI_INT, right, 0, MPI_COMM_WORLD), MPI_ERR_OTHER);
    CHECK_EQ(MPI_Barrier(MPI_COMM_WORLD), MPI_ERR_OTHER);
    exit(0);
}

static void run_commands(void) {
    char line[16];
    CHECK_EQ(WEXITSTATUS(system("exit 7")), 7);
    FILE *pipe = popen("echo piped", "r");
    CHECK(pipe != NULL && fgets(line, sizeof line, pipe) != NULL);
    CHECK_EQ(strcmp(line, "piped\n"), 0);
    CHECK_EQ(pclose(pipe), 0);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    work_the_core(1); /* the child's send would now find its ring ready */
    pid_t child = fork();
    if (child == 0)
        be_the_child();
    CHECK_EQ(await_child(child), 0);
    for (int round = 0; round < 5; round++) {
        run_commands();
        work_the_core(1);
    }
    return finish_test();
}
