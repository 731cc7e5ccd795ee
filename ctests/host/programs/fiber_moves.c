/* A fiber leaves one thread in a callback, and comes back on another while the first is in a long call.
 * Its own call must wait for the lock, although the thread on which it began has the bias. */
#include "host.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 128 << 10, COUNT = 8 << 20, CALLS_FOR_BIAS = 5000 };

static ucontext_t first, second, fiber;
static volatile int *sums;

static int leave_thread(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    CHECK_EQ(swapcontext(&fiber, &first), 0);
    return MPI_SUCCESS;
}

static void run_fiber(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave_thread, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_delete_attr(MPI_COMM_SELF, key);
    CHECK_EQ(sums[COUNT - 1], 1); /* MPI_Reduce_local keeps the lock to its end */
    MPI_Comm_free_keyval(&key);
}

static void *resume_fiber(void *unused) {
    while (sums[0] == 0)
        continue;
    CHECK_EQ(swapcontext(&second, &fiber), 0);
    return unused;
}

int main(int argc, char **argv) {
    int provided, bytes;
    pthread_t thread;
    /* Or there would be no bias in the first 200 ms. */
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    int *ones = calloc(2 * COUNT, sizeof *ones);
    CHECK(ones != NULL);
    ones[0] = ones[COUNT - 1] = 1;
    sums = ones + COUNT;

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = allocate(STACK_BYTES), .ss_size = STACK_BYTES};
    fiber.uc_link = &second;
    makecontext(&fiber, run_fiber, 0);
    CHECK_EQ(swapcontext(&first, &fiber), 0);

    CHECK_EQ(pthread_create(&thread, NULL, resume_fiber, NULL), 0);
    for (int i = 0; i < CALLS_FOR_BIAS; i++)
        MPI_Pack_size(1, MPI_INT, MPI_COMM_SELF, &bytes);
    MPI_Reduce_local(ones, ones + COUNT, COUNT, MPI_INT, MPI_SUM);
    pthread_join(thread, NULL);
    return finish_test();
}
