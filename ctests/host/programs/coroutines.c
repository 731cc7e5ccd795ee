/* One thread calls MPI from stacks of its own making, as user-level thread packages do. */
#include "host.h"

#include <ucontext.h>

enum { ROUNDS = 4, STACK_BYTES = 128 * 1024 };

static ucontext_t scheduler, tasks[3];
static int turns;

static void task(int self) {
    for (;; turns++) {
        work_the_core(1);
        swapcontext(&tasks[self], &scheduler);
    }
}

static void create(int self) {
    getcontext(&tasks[self]);
    tasks[self].uc_stack = (stack_t){.ss_sp = allocate(STACK_BYTES), .ss_size = STACK_BYTES};
    makecontext(&tasks[self], (void (*)(void))task, 1, self);
}

static void resume(int self) { CHECK_EQ(swapcontext(&scheduler, &tasks[self]), 0); }

int main(int argc, char **argv) {
    start_test(&argc, &argv);
    for (int i = 0; i < LENGTH(tasks); i++)
        create(i);
    for (int turn = 0; turn < ROUNDS * LENGTH(tasks); turn++) {
        resume(turn % LENGTH(tasks));
        exchange_messages(MPI_COMM_WORLD);
    }
    CHECK_EQ(turns, (ROUNDS - 1) * LENGTH(tasks));
    return finish_test();
}
