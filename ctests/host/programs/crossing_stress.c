/* Threads come and go, and make calls from fibers, callbacks and signal handlers, with every floating-point
 * trap on, while the core's garbage keeps its collector at work. All results are checked.
 *
 * Usage: crossing_stress SEED SECONDS [always|later], where the last says when membarrier is refused. */
#define _GNU_SOURCE
#include "deny.h"
#include "host.h"

#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>
#include <ucontext.h>

enum { WORKERS = 6, FIBERS = 3, FIBER_STACK = 48 << 10, TEXT = 250 };

/* Each abandoned call keeps a resident for good, so there are only so many. */
enum { MOST_ABANDONED = 24 };

static atomic_long steps, abandoned;
static atomic_bool stopping;
static MPI_Op checked_sum;
static int callback_key;

/* What a callback does besides its job. */
enum antic { NOTHING, NEST, YIELD, SCRIBBLE, JUMP, EXIT };

/* One flow of control, which is a thread or a fiber. */
struct flow {
    unsigned seed;
    enum antic antic;
    char *caller_frame;
    jmp_buf escape;
    ucontext_t context, *scheduler;
    bool done, patient;
};

/* Fibers change threads, so the compiler must not keep a thread's variable's address. */
static __attribute__((noinline)) struct flow **own_flow(void) {
    static __thread struct flow *flow;
    __asm__ volatile("");
    return &flow;
}

static int draw(struct flow *flow, int choices) { return rand_r(&flow->seed) % choices; }

static void write_text(char *text, unsigned seed) {
    for (int i = 0; i < TEXT - 1; i++)
        text[i] = (char)('a' + (seed + (unsigned)i * 7) % 26);
    text[TEXT - 1] = '\0';
}

/* Objects that outlive many others must keep their contents. */
static void churn(unsigned seed, int rounds) {
    char want[TEXT], got[TEXT];
    int flag, length = TEXT;
    MPI_Info kept, brief;
    MPI_Info_create(&kept);
    write_text(want, seed);
    MPI_Info_set(kept, "kept", want);
    for (int i = 0; i < rounds; i++) {
        MPI_Info_dup(kept, &brief);
        write_text(got, seed + (unsigned)i + 1);
        MPI_Info_set(brief, "brief", got);
        MPI_Info_free(&brief);
    }
    MPI_Info_get_string(kept, "kept", &length, got, &flag);
    CHECK(flag && strcmp(got, want) == 0);
    MPI_Info_free(&kept);
}

/* One call that leaves a megabyte behind. */
static void make_large_garbage(void) {
    enum { BLOCKS = 100000 };
    static MPI_Aint displacements[BLOCKS];
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(BLOCKS, 0, displacements, MPI_CHAR, &type);
    MPI_Type_free(&type);
}

static long long count_collections(void) {
    static MPI_T_pvar_handle handle;
    static MPI_T_pvar_session session;
    long long value;
    int index, count;
    if (handle == 0) {
        MPI_T_init_thread(MPI_THREAD_MULTIPLE, &count);
        MPI_T_pvar_session_create(&session);
        CHECK_EQ(MPI_T_pvar_get_index("heap_collections", MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS);
        MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
        MPI_T_pvar_start(session, handle);
    }
    CHECK_EQ(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    return value;
}

/* The first may have begun already, and only the end of the third shows that the second has swept. */
static void await_collections(void) {
    for (long long end = count_collections() + 3; count_collections() < end;)
        make_large_garbage();
}

static void yield(struct flow *flow) {
    if (flow->scheduler != NULL)
        CHECK_EQ(swapcontext(&flow->context, flow->scheduler), 0);
    *own_flow() = flow;
}

/* Coroutines that share one stack move a suspended call's frames away, and later back. */
static __attribute__((noinline)) void scribble(struct flow *flow) {
    char *from = (char *)__builtin_frame_address(0) + 16;
    size_t size = (size_t)(flow->caller_frame - from);
    char *kept = allocate(size);
    memcpy(kept, from, size);
    memset(from, 0x5a, size);
    churn(flow->seed, 2000);
    if (flow->patient)
        await_collections();
    memcpy(from, kept, size);
    free(kept);
}

static void step(struct flow *flow);

static void play(void) {
    struct flow *flow = *own_flow();
    enum antic antic = flow->antic;
    flow->antic = NOTHING;
    CHECK_EQ(fegetexcept(), FE_ALL_EXCEPT);
    if (antic == NEST)
        step(flow);
    else if (antic == YIELD)
        yield(flow);
    else if (antic == SCRIBBLE)
        scribble(flow);
    else if (antic == JUMP)
        longjmp(flow->escape, 1);
    else if (antic == EXIT)
        pthread_exit(NULL);
}

static void sum(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)type;
    play();
    for (int i = 0; i < *count; i++)
        ((long *)inout)[i] += ((long *)in)[i];
}

static int copy_attribute(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag) {
    (void)comm, (void)key, (void)state;
    play();
    *(char **)out = (char *)in + 1, *flag = 1;
    return MPI_SUCCESS;
}

static void choose_antic(struct flow *flow) {
    static const enum antic usual[] = {NOTHING, NOTHING, NEST, NEST, YIELD, YIELD, YIELD, SCRIBBLE};
    flow->antic = usual[draw(flow, LENGTH(usual))];
}

static __attribute__((noinline)) void reduce_locally(struct flow *flow) {
    long in[3] = {draw(flow, 1000), 2, 3}, inout[3] = {10, 20, 30}, first = in[0];
    flow->caller_frame = __builtin_frame_address(0);
    MPI_Reduce_local(in, inout, 3, MPI_LONG, checked_sum);
    CHECK_ARRAY(inout, first + 10, 22, 33);
}

/* The new communicator and its attributes are known only to Go's frames while the callback runs. */
static __attribute__((noinline)) void copy_communicator(struct flow *flow, MPI_Comm comm) {
    MPI_Comm copy;
    char *value;
    int flag;
    intptr_t number = draw(flow, 1 << 20);
    MPI_Comm_set_attr(comm, callback_key, (void *)number);
    flow->caller_frame = __builtin_frame_address(0);
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_get_attr(copy, callback_key, &value, &flag);
    CHECK(flag && (intptr_t)value == number + 1 && size_of(copy) == 1);
    MPI_Comm_free(&copy);
}

/* Packing so deep a type needs more stack than a call starts with. */
static void go_deep(struct flow *flow) {
    enum { DEEPEST = 3000 };
    static const int lengths[] = {1, 1};
    int depth = 1 + draw(flow, draw(flow, 8) == 0 ? DEEPEST : 100), position = 0;
    char *data = allocate(4 * DEEPEST), *packed = data + 2 * DEEPEST + 2;
    MPI_Datatype type = MPI_CHAR;
    for (int i = 0; i < depth; i++) {
        MPI_Datatype inner = type;
        MPI_Type_create_struct(2, lengths, (MPI_Aint[]){0, 2}, (MPI_Datatype[]){MPI_BYTE, inner}, &type);
        if (i > 0)
            MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    for (int i = 0; i <= 2 * depth; i++)
        data[i] = (char)(i / 2);
    MPI_Pack(data, 1, type, packed, depth + 1, &position, MPI_COMM_SELF);
    for (int i = 0; i <= depth; i++)
        CHECK_EQ(packed[i], (char)i);
    MPI_Type_free(&type);
    free(data);
}

/* Flags are the program's too. */
static void add_doubles(void) {
    static const double third = 1.0 / 3, want = 1 + 1.0 / 3;
    double total = 1;
    MPI_Reduce_local(&third, &total, 1, MPI_DOUBLE, MPI_SUM);
    CHECK(memcmp(&total, &want, sizeof want) == 0);
}

static MPI_Comm own_communicator(void) {
    static atomic_uint tags;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Comm_group(MPI_COMM_SELF, &group);
    MPI_Comm_create_group(MPI_COMM_SELF, group, (int)(tags++ % 30000), &comm);
    MPI_Group_free(&group);
    return comm;
}

static void step(struct flow *flow) {
    switch (draw(flow, 8)) {
    case 0:
        churn(flow->seed, 300);
        break;
    case 1:
    case 2:
        choose_antic(flow);
        reduce_locally(flow);
        break;
    case 3: {
        MPI_Comm comm = own_communicator();
        choose_antic(flow);
        copy_communicator(flow, comm);
        MPI_Comm_free(&comm);
        break;
    }
    case 4:
        go_deep(flow);
        break;
    case 5:
        add_doubles();
        break;
    case 6:
        for (int i = 0; i < 2000; i++)
            CHECK_EQ(rank_in(MPI_COMM_WORLD), rank);
        break;
    default:
        if (draw(flow, 30) == 0) /* long enough for the runtime to take the thread for idle */
            nanosleep(&(struct timespec){.tv_nsec = 25000000}, NULL);
    }
    CHECK_EQ(fegetexcept(), FE_ALL_EXCEPT);
    CHECK_EQ(fetestexcept(FE_ALL_EXCEPT), 0);
    steps++;
}

static void run_fiber(void) {
    struct flow *flow = *own_flow();
    for (int i = 0; i < 20; i++)
        step(flow);
    flow->done = true;
    setcontext(flow->scheduler);
}

/* A worker's fibers outlast its threads, and so come back from callbacks on other ones. */
struct worker {
    struct flow own, fibers[FIBERS];
    char stacks[FIBERS][FIBER_STACK];
    int tag;
};

static void resume_fiber(struct worker *worker, int i) {
    struct flow *fiber = &worker->fibers[i];
    ucontext_t scheduler;
    if (fiber->done) {
        getcontext(&fiber->context);
        fiber->context.uc_stack = (stack_t){.ss_sp = worker->stacks[i], .ss_size = FIBER_STACK};
        sigaddset(&fiber->context.uc_sigmask, SIGUSR1); /* its handler needs more room */
        makecontext(&fiber->context, run_fiber, 0);
        fiber->done = false;
    }
    sigset_t large, previous;
    sigemptyset(&large), sigaddset(&large, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &large, &previous);
    fiber->scheduler = &scheduler, *own_flow() = fiber;
    CHECK_EQ(swapcontext(&scheduler, &fiber->context), 0);
    *own_flow() = &worker->own;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void abandon_call(struct flow *flow) {
    flow->antic = draw(flow, 2) ? JUMP : EXIT;
    if (setjmp(flow->escape) == 0)
        reduce_locally(flow), CHECK(false);
}

static void on_large_signal(int number) {
    volatile char frame[1 << 20];
    for (int i = sizeof frame - 1; i >= 0; i -= 4096)
        frame[i] = (char)number;
}

static void *run_thread(void *argument) {
    struct worker *worker = argument;
    struct flow *flow = *own_flow() = &worker->own;
    sigset_t large;
    sigemptyset(&large), sigaddset(&large, SIGUSR1);
    pthread_sigmask(SIG_UNBLOCK, &large, NULL);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    for (int left = draw(flow, 60); left > 0; left--) {
        if (draw(flow, 2))
            step(flow);
        else
            resume_fiber(worker, draw(flow, FIBERS));
    }
    if (draw(flow, 10) == 0 && abandoned++ < MOST_ABANDONED)
        abandon_call(flow);
    return NULL;
}

/* Between threads a worker meets its counterpart on the next rank, and so also sleeps in MPI. */
static void *run_worker(void *argument) {
    struct worker *worker = argument;
    for (long round = 0, go_on = 1; go_on; round++) {
        pthread_t thread;
        CHECK_EQ(pthread_create(&thread, NULL, run_thread, worker), 0);
        pthread_join(thread, NULL);
        long out[2] = {round + rank, !stopping}, in[2];
        MPI_Sendrecv(out, 2, MPI_LONG, right, worker->tag, in, 2, MPI_LONG, left, worker->tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        CHECK_EQ(in[0], round + left);
        go_on = in[1] && out[1];
    }
    *own_flow() = &worker->own;
    feenableexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < FIBERS; i++)
        while (!worker->fibers[i].done)
            resume_fiber(worker, i);
    return NULL;
}

/* Leaves nothing to chance: whole collections pass while a callback has the frames above it scribbled over.
 * The runtime notices if they free an object that later ones find in use. */
static void collect_in_callback(void) {
    struct flow flow = {.antic = SCRIBBLE, .patient = true};
    *own_flow() = &flow;
    feenableexcept(FE_ALL_EXCEPT);
    copy_communicator(&flow, MPI_COMM_SELF);
    await_collections();
    fedisableexcept(FE_ALL_EXCEPT);
    MPI_Comm_delete_attr(MPI_COMM_SELF, callback_key);
}

static void fork_and_ask(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(rank_in(MPI_COMM_WORLD) != rank);
    CHECK_EQ(await_child(child), 0);
}

int main(int argc, char **argv) {
    static struct worker workers[WORKERS];
    pthread_t threads[WORKERS];
    const char *refusal = argc > 3 ? argv[3] : "never";
    int provided, seconds = atoi(argv[2]);
    sigset_t large;
    sigemptyset(&large), sigaddset(&large, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &large, NULL);
    signal(SIGUSR1, on_large_signal);
    CHECK(strcmp(refusal, "always") != 0 || deny_system_call(SYS_membarrier));
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    find_place();
    CHECK(size <= 2);
    snprintf(current_case, sizeof current_case, "seed %s", argv[1]);
    MPI_Op_create(sum, 1, &checked_sum);
    MPI_Comm_create_keyval(copy_attribute, MPI_COMM_NULL_DELETE_FN, &callback_key, NULL);
    collect_in_callback();

    unsigned seed = (unsigned)(atoi(argv[1]) * 2 + rank);
    for (int i = 0; i < WORKERS; i++) {
        workers[i].tag = i, workers[i].own.seed = (unsigned)rand_r(&seed);
        for (int j = 0; j < FIBERS; j++)
            workers[i].fibers[j] = (struct flow){.seed = (unsigned)rand_r(&seed), .done = true};
        CHECK_EQ(pthread_create(&threads[i], NULL, run_worker, &workers[i]), 0);
    }
    /* A tick takes under a second on a loaded machine, and a minute if it waits for the runtime's monitor. */
    enum { FEWEST_COLLECTIONS = 150, LONGEST_TICK_SECONDS = 20 };
    double end = MPI_Wtime() + seconds;
    for (long tick = 1; MPI_Wtime() < end || count_collections() < FEWEST_COLLECTIONS; tick++) {
        double began = MPI_Wtime();
        usleep(200);
        kill(getpid(), SIGUSR1);
        make_large_garbage();
        if (tick % 200 == 0)
            fork_and_ask();
        if (tick == 100 && strcmp(refusal, "later") == 0)
            CHECK(deny_system_call(SYS_membarrier));
        CHECK(MPI_Wtime() - began < LONGEST_TICK_SECONDS);
    }
    stopping = true;
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    if (rank == 0)
        printf("%ld steps and %lld collections, with %ld KiB resident\n", steps, count_collections(),
               own_status("VmRSS:"));
    return finish_test();
}
