/* Records on the diagnosis page how a rank ends, and then lets it end just as it would have. */
#define _GNU_SOURCE
#include "ending.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

extern void *__libc_stack_end;

static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction displaced[NSIG];
static pid_t rank_pid; /* a forked child inherits the handler */

/* Runs `dunlin explain` on the page, if no launcher will report this rank's end. */
static void explain(void) {
    static char path[PATH_MAX + 16];
    if (!page->header.explains)
        return;
    strcpy(stpcpy(path, library_folder), "/../bin/dunlin");
    pid_t child = vfork();
    if (child == 0) {
        dup2(page_file, STDIN_FILENO);
        execve(path, (char *[]){"dunlin", "explain", NULL}, (char *[]){NULL});
        _exit(1);
    }
    if (child > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

/* All from the stack pointer to the stack's top should be valid, so a fault there means that the stack has
 * run out. Returns the bytes in use if so. The last test tells that from a coroutine's bad pointer. */
static uintptr_t overflow(uintptr_t address, uintptr_t sp) {
    enum { PAGE = 4096, PROBE = 64 << 10 };
    uintptr_t top = gettid() == getpid() ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
    unsigned char resident;
    bool in_stack = sp < top && address < top && address + PROBE >= sp;
    if (!in_stack || (address > sp + PROBE && mincore((void *)(sp & -(uintptr_t)PAGE), 1, &resident) == 0))
        return 0;
    return top - (address < sp ? address : sp);
}

static void note_fault(const siginfo_t *info, const greg_t *registers) {
    struct diag_fault fault = {.signal = info->si_signo, .code = info->si_code};
    if (info->si_code <= 0)
        fault.sender = info->si_pid;
    else
        fault.address = (uintptr_t)info->si_addr;
    if (info->si_signo == SIGSEGV && info->si_code > 0)
        fault.overflow = overflow(fault.address, (uintptr_t)registers[REG_RSP]);
    open_page();
    if (page == NULL)
        return;
    page->header.fault = fault;
    page->header.ending_thread = gettid();
    page->header.ending = DIAG_FAULTED;
    update_maps_and_limits();
    note_trace((void *)registers[REG_RIP]);
    explain();
}

/* Once the displaced action is back, the faulting instruction runs again. So the kernel, a core dump and
 * gfortran's backtrace see the program's own fault. */
static void on_fault(int number, siginfo_t *info, void *context) {
    static pthread_mutex_t noting = PTHREAD_MUTEX_INITIALIZER; /* only taken here, with signals blocked */
    static bool noted;
    int saved_errno = errno;
    struct sigaction current;
    sigaction(number, NULL, &current);
    /* A program that has saved this handler with signal() calls it, or puts it back, with one argument. */
    bool has_info = current.sa_flags & SA_SIGINFO;
    if (getpid() == rank_pid && has_info) {
        pthread_mutex_lock(&noting);
        if (!noted)
            note_fault(info, ((ucontext_t *)context)->uc_mcontext.gregs);
        noted = true;
        pthread_mutex_unlock(&noting);
    }
    sigaction(number, &displaced[number], NULL);
    if (!has_info)
        raise(number);
    else if (info->si_code <= 0 || (number == SIGBUS && info->si_code == BUS_MCEERR_AO))
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info); /* no instruction caused it */
    errno = saved_errno;
}

/* gfortran's handler has no stack of its own, so it never learns of an overflow. Any other handler is the
 * program's business: it may handle the fault and carry on. */
static bool may_displace(const struct sigaction *action) {
    Dl_info owner;
    return action->sa_handler == SIG_DFL ||
           (dladdr((void *)action->sa_handler, &owner) && strstr(owner.dli_fname, "libgfortran") != NULL);
}

static bool watch_faults(void) {
    const char *wanted = getenv("DUNLIN_FAULT_HANDLER");
    if (wanted != NULL && strcmp(wanted, "0") == 0)
        return false;
    struct sigaction ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&ours.sa_mask);
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++) {
        struct sigaction current;
        if (sigaction(FAULTS[i], NULL, &current) == 0 && may_displace(&current))
            sigaction(FAULTS[i], &ours, &displaced[FAULTS[i]]);
    }
    return true;
}

static bool exits_early(void) {
    return page != NULL && page->header.phase == DIAG_RUNNING && page->header.ending == 0;
}

/* A later exit handler may yet call MPI_Finalize, so this only notes where exit was called. */
static void note_exit(void) {
    sigset_t previous;
    if (!exits_early())
        return;
    block_signals(&previous);
    update_maps_and_limits();
    note_trace(NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

__attribute__((destructor)) static void report_early_exit(void) {
    if (!exits_early())
        return;
    page->header.ending_thread = gettid();
    page->header.ending = DIAG_EXITED;
    explain();
}

/* main's own arrays can overflow the stack before any MPI call. From that call on, each calling thread has
 * an alternate stack (resident.c). */
__attribute__((constructor)) static void watch_from_load(void) {
    static char room[256 << 10];
    stack_t current;
    rank_pid = getpid();
    if (rank_from_launcher() >= 0 && watch_faults() && sigaltstack(NULL, &current) == 0 &&
        current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
}

void watch_for_ending(void) {
    static bool exit_is_watched;
    rank_pid = getpid();
    if (page == NULL || page->header.rank < 0)
        return;
    watch_faults();
    if (!exit_is_watched) {
        load_unwinder();
        exit_is_watched = atexit(note_exit) == 0;
    }
}
