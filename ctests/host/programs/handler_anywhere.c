/* A signal handler asks for its rank at each instruction of the front end in turn, while a call makes
 * callbacks that make calls. One run in single steps lists the instructions, and then each gets a breakpoint.
 */
#define _GNU_SOURCE
#include "host.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100, BREAKPOINT = 0xcc };

static uint8_t *code, *code_end, *trace[4096], *volatile target, replaced;
static volatile int traced, passes, handled;
static volatile bool gave_up;
static MPI_Op nesting;

static void on_step(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint8_t *next = (uint8_t *)registers[REG_RIP];
    if (next[0] == 0x0f && next[1] == 0x05) /* a system call might block the signal, which is fatal */
        gave_up = true, registers[REG_EFL] &= ~TRAP_FLAG;
    else if (next >= code && next < code_end && traced < (int)LENGTH(trace))
        trace[traced++] = next;
}

static void on_breakpoint(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (registers[REG_EFL] & TRAP_FLAG) {
        *target = BREAKPOINT, registers[REG_EFL] &= ~TRAP_FLAG;
        return;
    }
    *target = replaced, registers[REG_RIP]--;
    if (passes-- > 0) {
        registers[REG_EFL] |= TRAP_FLAG;
        return;
    }
    CHECK_EQ(rank_in(MPI_COMM_WORLD), rank);
    handled++;
}

static int find_code(struct dl_phdr_info *object, size_t size, void *function) {
    (void)size;
    for (int i = 0; i < object->dlpi_phnum && code == NULL; i++) {
        uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        uintptr_t end = start + object->dlpi_phdr[i].p_memsz;
        if (object->dlpi_phdr[i].p_type == PT_LOAD && start <= (uintptr_t)function &&
            (uintptr_t)function < end)
            code = (uint8_t *)(start & -4096), code_end = (uint8_t *)end;
    }
    return 0;
}

static void add_one_by_one(void *in, void *inout, int *count, MPI_Datatype *type) {
    long less = *(long *)in - 1;
    if (less > 0)
        MPI_Reduce_local(&less, inout, *count, *type, nesting);
    *(long *)inout += size_of(MPI_COMM_SELF);
}

static __attribute__((noinline)) void add_two(int flag) {
    long two = 2, total = 10;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | (unsigned)flag);
    MPI_Reduce_local(&two, &total, 1, MPI_LONG, nesting);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~(uint64_t)TRAP_FLAG);
    CHECK_EQ(total, 12);
}

/* After its first call, a new thread has just as many residents as the second needs. */
static void *run(void *unused) {
    add_two(0);
    if (target == NULL) {
        add_two(TRAP_FLAG);
        return unused;
    }
    replaced = *target, *target = BREAKPOINT;
    add_two(0);
    *target = replaced;
    return unused;
}

static void run_thread(void (*handler)(int, siginfo_t *, void *)) {
    pthread_t thread;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    CHECK_EQ(pthread_create(&thread, NULL, run, NULL), 0);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    dl_iterate_phdr(find_code, dlsym(RTLD_DEFAULT, "PMPI_Reduce_local"));
    CHECK_EQ(mprotect(code, (size_t)(code_end - code), PROT_READ | PROT_WRITE | PROT_EXEC), 0);
    MPI_Op_create(add_one_by_one, 1, &nesting);
    do {
        traced = 0, gave_up = false;
        run_thread(on_step);
    } while (gave_up);
    for (int i = 0; i < traced; i++) {
        snprintf(current_case, sizeof current_case, "offset %#tx", trace[i] - code);
        target = trace[i], passes = 0;
        for (int earlier = 0; earlier < i; earlier++)
            passes += trace[earlier] == target;
        run_thread(on_breakpoint);
    }
    CHECK(handled > 100);
    return finish_test();
}
