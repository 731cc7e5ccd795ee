/* Crashes in the place that its first argument names. With a second, it has a handler for that. */
#include "host.h"

#include <signal.h>
#include <unistd.h>

static int *volatile nowhere = (int *)0x10000;

static void on_fault(int number, siginfo_t *info, void *context) {
    (void)context;
    _exit(number == SIGSEGV && info->si_addr == nowhere ? 42 : 1);
}

static void faulty_op(void *in, void *inout, int *length, MPI_Datatype *type) {
    (void)in, (void)inout, (void)type;
    *nowhere = *length;
}

int main(int argc, char **argv) {
    int in = 1, out = 2;
    MPI_Op op;
    if (argc > 2)
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    start_test(&argc, &argv);
    MPI_Op_create(faulty_op, 1, &op);
    if (strcmp(argv[1], "op") == 0)
        MPI_Reduce_local(&in, &out, 1, MPI_INT, op);
    else if (strcmp(argv[1], "core") == 0)
        MPI_Reduce_local(nowhere, &out, 1, MPI_INT, MPI_SUM);
    else
        *nowhere = 1;
    return finish_test();
}
