/* Usage: end HOW [RANK]. That rank, or else the last, ends in that way while the others wait for it.
 * The tests look up the lines that are marked with a name in brackets. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static const char *how;
static int *volatile nowhere;
static volatile int zero, depth;

static int is(const char *name) { return strcmp(how, name) == 0; }

static APART void use_stack(size_t bytes) {
    volatile char array[bytes];
    array[0] = 1; /* [array] */
    depth = array[0];
}

static APART void recurse(void) {
    volatile char array[100];
    array[0] = 1;
    if (++depth > 0)
        recurse();
    depth = array[0];
}

static void *overflow_thread(void *calls_mpi) {
    int size;
    if (calls_mpi)
        MPI_Type_size(MPI_INT, &size);
    recurse();
    return NULL;
}

static void *wait_in_thread(void *unused) {
    MPI_Probe(0, 77, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* [thread] */
    return unused;
}

static void in_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    pthread_create(&thread, &small, run, argument);
}

static void own_handler(int number) {
    (void)!write(STDOUT_FILENO, "own handler\n", 12);
    signal(number, SIG_DFL);
}

static void calls_then_faults(void *in, void *inout, int *length, MPI_Datatype *type) {
    (void)in, (void)inout;
    MPI_Type_size(*type, length);
    *nowhere = 1; /* [op] */
}

static void finalize(void) { MPI_Finalize(); }

static APART void fail(void) {
    int value = 0, other;
    MPI_Op op;
    if (is("null") || is("handler-before") || is("handler-after") || is("handler-restored"))
        *nowhere = 1; /* [null] */
    if (is("divide"))
        depth = depth / zero; /* [divide] */
    if (is("trap"))
        __builtin_trap();
    if (is("bus"))
        *(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0) = 1;
    if (is("assert"))
        abort(); /* [assert] */
    if (is("bad-stack"))
        __asm__ volatile("mov $8, %rsp; mov $8, %rbp; ud2");
    if (is("recursion"))
        recurse();
    if (is("thread") || is("mpi-thread"))
        in_thread(overflow_thread, is("thread") ? NULL : &value), pause();
    if (is("buffer"))
        MPI_Send((void *)0x10000, 8, MPI_INT, 0, 5, MPI_COMM_WORLD); /* [buffer] */
    if (is("op")) {
        MPI_Op_create(calls_then_faults, 1, &op);
        MPI_Reduce_local(&value, &other, 1, MPI_INT, op); /* [reduce] */
    }
    if (is("plugin"))
        ((void (*)(void))dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "plugin_dies"))();
    if (is("kill"))
        raise(SIGKILL);
    while (is("memory"))
        memset(mmap(NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
               ++depth < 1024 ? 1 << 20 : 0);
    if (is("exit"))
        exit(3); /* [exit] */
    if (is("abort"))
        MPI_Abort(MPI_COMM_WORLD, 7); /* [abort] */
    if (is("fatal"))
        MPI_Send(&value, 1, MPI_INT, 999, 0, MPI_COMM_WORLD); /* [fatal] */
    if (is("hang-threads"))
        in_thread(wait_in_thread, NULL), MPI_Probe(0, 78, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    while (is("poll"))
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &value, MPI_STATUS_IGNORE), usleep(1000); /* [poll] */
    if (is("hang"))
        pause();
}

int main(int argc, char **argv) {
    int rank, size, value = 0;
    MPI_Comm named;
    how = argv[1];
    if (is("early") && atoi(getenv("PMI_RANK")) == 1)
        use_stack(64 << 20);
    if (is("handler-before"))
        signal(SIGSEGV, own_handler);
    if (is("finalize-at-exit"))
        atexit(finalize);
    MPI_Init_thread(&argc, &argv, strstr(how, "thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &value);
    if (is("handler-after"))
        signal(SIGSEGV, own_handler);
    if (is("handler-restored"))
        signal(SIGSEGV, signal(SIGSEGV, own_handler));
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &named);
    MPI_Comm_set_name(named, "grid");
    int culprit = argc > 2 ? atoi(argv[2]) : size - 1;
    for (int i = 0; i < 3; i++) /* a repeated call takes the shortest path */
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, named); /* [allreduce] */
    if (is("array"))
        use_stack(4 << 20);
    if (is("finalize-at-exit"))
        return 0;
    if (rank == culprit) {
        fail();
        if (is("return"))
            return 0;
    }
    MPI_Recv(&value, 1, MPI_INT, culprit, 9, named, MPI_STATUS_IGNORE); /* [recv] */
    return 99;
}
