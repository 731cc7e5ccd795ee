/* Which thread has which resident. */
#define _GNU_SOURCE
#include "resident.h"
#include "fork.h"
#include "interrupt.h"
#include "page.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct frame_core core;

static struct resident no_resident = {.state = FRAME_RESIDENT_INSIDE | FRAME_RESIDENT_OUTSIDE};
PER_THREAD struct resident *current_resident = &no_resident;
PER_THREAD int calls_outside;

static PER_THREAD struct resident *idle_residents;
static PER_THREAD pid_t thread_id;
static PER_THREAD bool off_page;
static PER_THREAD void *signal_stack;

/* The pool is never empty, since only a resident can make another. */
static pthread_mutex_t pool_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct resident *pool, *all_residents;
static runner *default_runner = cross_to_core;
static pthread_key_t thread_key;

void lock_residents(void) { pthread_mutex_lock(&pool_lock); }

void unlock_residents(void) { pthread_mutex_unlock(&pool_lock); }

void reset_residents_lock(void) { pool_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; }

static void push(struct resident **list, struct resident *resident) {
    resident->next_idle = *list;
    *list = resident;
}

static struct resident *pop(struct resident **list) {
    struct resident *resident = *list;
    *list = resident->next_idle;
    return resident;
}

static void add_to_pool(struct resident *resident) {
    resident->run = default_runner;
    resident->slot = &resident->own_frame;
    resident->next_in_all = all_residents;
    __atomic_store_n(&all_residents, resident, __ATOMIC_RELEASE);
    push(&pool, resident);
}

void reroute_calls(runner *run) {
    default_runner = run;
    for (struct resident *r = __atomic_load_n(&all_residents, __ATOMIC_ACQUIRE); r != NULL;
         r = r->next_in_all)
        __atomic_store_n(&r->run, run, __ATOMIC_RELAXED);
}

/* Returns what the core leaves in the first argument. */
static int64_t manage(struct resident *resident, uint16_t function, int64_t first, int64_t second) {
    struct frame_call call = {.function = function, .args = {first, second}};
    set_state(resident, FRAME_RESIDENT_INSIDE);
    resident->run(resident, &call, core.manage);
    set_state(resident, FRAME_RESIDENT_IDLE);
    return call.args[0];
}

static struct resident *take_from_pool(uint16_t function, size_t handler_room) {
    lock_residents();
    struct resident *resident = pop(&pool);
    int64_t another = manage(resident, function, pool == NULL, (int64_t)handler_room);
    if (pool == NULL)
        add_to_pool((struct resident *)another);
    unlock_residents();
    return resident;
}

struct resident *borrow_resident(void) {
    struct resident *resident = take_from_pool(FRAME_BORROW, 0);
    resident->slot = &resident->own_frame;
    return resident;
}

void return_resident(struct resident *resident) {
    if (current_resident == resident) /* since a callback */
        current_resident = &no_resident;
    lock_residents();
    push(&pool, resident);
    unlock_residents();
}

/* Makes a resident, or no_resident, this thread's current one. */
static void make_current(struct resident *resident) {
    struct resident *last = current_resident;
    if (resident != &no_resident) {
        resident->call = off_page || page == NULL ? &resident->own_frame : resident->slot;
        resident->call->thread = (uintptr_t)thread_id;
        resident->call->holder = thread_id;
        resident->call->superseded = 0;
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    current_resident = resident;
    if (last != resident && !(last->state & FRAME_RESIDENT_INSIDE)) {
        last->call->superseded = 1;
        push(&idle_residents, last);
    }
}

void use_own_frames(bool own) {
    off_page = own;
    make_current(current_resident);
}

enum { SIGNAL_STACK_BYTES = 256 << 10 };

/* The fault handler needs one to report that the thread's own has run out. */
static void add_signal_stack(void) {
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    void *memory = mmap(NULL, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory != MAP_FAILED)
        sigaltstack(&(stack_t){.ss_sp = signal_stack = memory, .ss_size = SIGNAL_STACK_BYTES}, NULL);
}

static void remove_signal_stack(void) {
    stack_t stack;
    if (signal_stack == NULL || sigaltstack(NULL, &stack) != 0 ||
        (stack.ss_sp == signal_stack && sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0))
        return;
    munmap(signal_stack, SIGNAL_STACK_BYTES);
    signal_stack = NULL;
}

static void end_thread(UNUSED void *value) {
    sigset_t previous;
    block_signals(&previous);
    if (!(current_resident->state & FRAME_RESIDENT_INSIDE) && !forked)
        manage(current_resident, FRAME_THREAD_END, 0, 0);
    struct resident *last = current_resident;
    make_current(&no_resident);
    if (last != &no_resident)
        last->call->superseded = 0; /* the page keeps the thread's last call */
    while (idle_residents != NULL)
        return_resident(pop(&idle_residents));
    release_slots();
    free_proxies();
    remove_signal_stack();
    if (thread_id == getpid() && !forked)
        ((void (*)(void))core.outlive_main)();
    thread_id = 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void register_thread(void) {
    thread_id = gettid();
    pthread_setspecific(thread_key, &no_resident);
    add_signal_stack();
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* What a thread has for its stack, which a signal handler may count on. It is only reserved, but a limit on
 * memory counts that too. */
static size_t handler_room(void) {
    struct rlimit stack = {0};
    size_t most = 64 << 20;
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        most = thread_id == getpid() ? 2 << 20 : 0;
    getrlimit(RLIMIT_STACK, &stack);
    return stack.rlim_cur < most ? stack.rlim_cur : most;
}

static void start(void) {
    pthread_key_create(&thread_key, end_thread);
    const struct frame_link *link = start_core(&core);
    add_to_pool((struct resident *)core.first);
    manage(pool, FRAME_ATTACH, (intptr_t)link, 0);
}

/* This holds from before a resident is inside Go until after it has left, so that a signal handler never runs
 * Go on top of one that the runtime may have to wait for. */
static bool is_in_call(void) {
    struct resident *resident = current_resident;
    return resident != &no_resident && resident->state & FRAME_RESIDENT_INSIDE;
}

struct resident *find_resident(void) {
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    if (is_in_call() || (forked && !child_has_core))
        return find_proxy();
    /* Read once, since a signal handler may take it too. */
    struct resident *idle = __atomic_load_n(&idle_residents, __ATOMIC_RELAXED);
    if (idle != NULL) {
        idle_residents = idle->next_idle;
        make_current(idle);
        return idle;
    }
    int saved_errno = errno;
    sigset_t previous;
    block_signals(&previous);               /* the runtime's threads inherit this mask */
    if (current_resident == &no_resident) { /* or a handler has just done all this */
        struct frame_call *slot = claim_slot();
        pthread_once(&started, start);
        if (thread_id == 0)
            register_thread();
        struct resident *resident = take_from_pool(FRAME_ADOPT, handler_room());
        resident->slot = slot != NULL ? slot : &resident->own_frame;
        make_current(resident);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = saved_errno;
    return current_resident;
}

/* Every MPI callback takes only integers and addresses, and ignores any arguments too many. */
typedef int callback(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* Not inlined, since the compiler may assume that a function stays on one thread. */
static __attribute__((noinline)) void return_from_callback(struct resident *resident) {
    if (thread_id == 0)
        register_thread();
    make_current(resident);
    set_state(resident, FRAME_RESIDENT_INSIDE);
    calls_outside -= calls_outside > 0;
}

/* leave_core calls this on the program's stack. A fiber may come back from it on another thread. */
INTERNAL int run_callback(struct resident *resident, callback *function, const uintptr_t *a) {
    calls_outside++;
    set_state(resident, FRAME_RESIDENT_INSIDE | FRAME_RESIDENT_OUTSIDE);
    current_resident = &no_resident;
    int result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    return_from_callback(resident);
    return result;
}
