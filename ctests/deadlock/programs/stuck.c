/* Runs the scenario that is named. A comment on a call marks it for the test, which looks for its line. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, other, cells[100000];
static char *program;

static void receive(int source, int tag) {
    MPI_Recv(cells, 1, MPI_INT, source, tag, WORLD, IGNORE); /* receive */
}

static void head_to_head(void) { MPI_Send(cells, 100000, MPI_INT, other, 7, WORLD); /* send */ }

static void ring(void) { receive((rank + 1) % size, 3); }

static void wildcard(void) { receive(MPI_ANY_SOURCE, MPI_ANY_TAG); }

/* The first messages need no request, and must be counted all the same. */
static void wrong_tag(void) {
    for (int i = 0; i < 100; i++)
        MPI_Sendrecv(cells, 1, MPI_INT, other, 0, cells + 1, 1, MPI_INT, other, 0, WORLD, IGNORE);
    if (rank == 1)
        MPI_Send(cells, 1, MPI_INT, 0, 5, WORLD);
    else
        receive(1, 6);
}

static void wrong_communicator(void) {
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    if (rank == 1)
        MPI_Ssend(cells, 1, MPI_INT, 1, 5, reversed); /* ssend */
    else
        receive(1, 5);
}

static void absent_from_barrier(void) {
    if (rank == size - 1)
        MPI_Probe(0, 1, WORLD, IGNORE); /* probe */
    MPI_Barrier(WORLD);                 /* barrier */
}

static void wait_any(void) {
    MPI_Request requests[2];
    int index;
    if (rank > 0)
        return;
    MPI_Irecv(cells, 1, MPI_INT, 1, 1, WORLD, &requests[0]);
    MPI_Irecv(cells + 1, 1, MPI_INT, 2, 2, WORLD, &requests[1]);
    MPI_Waitany(2, requests, &index, IGNORE); /* waitany */
}

static void bystander(void) {
    while (rank == 0)
        pause();
    receive(3 - rank, 0);
}

static void detach(void) {
    void *buffer;
    int bytes;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(cells, 100000, MPI_INT, other, 7, WORLD);
    MPI_Buffer_detach(&buffer, &bytes); /* detach */
}

static void unready(void) {
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(cells, 2, 1, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(cells, 2, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready(0, request);
    MPI_Wait(&request, IGNORE); /* partitions */
}

static MPI_Win window(void) {
    MPI_Win win;
    int *base;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_set_name(win, "grid");
    return win;
}

static void take(int target, MPI_Win win) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
    MPI_Put(cells, 1, MPI_INT, target, 0, 1, MPI_INT, win);
    MPI_Win_flush(target, win);
}

static void lock_order(void) {
    MPI_Win win = window();
    take(rank, win);
    MPI_Barrier(WORLD);
    take(other, win);
}

static void no_post(void) {
    MPI_Win win = window();
    MPI_Group all, peer;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &other, &peer);
    if (rank == 0) {
        MPI_Win_start(peer, 0, win);
        MPI_Win_complete(win); /* complete */
    }
    MPI_Win_fence(0, win); /* fence */
}

static void *receive_in_thread(void *unused) {
    MPI_Recv(cells + 1, 1, MPI_INT, other, 9, WORLD, IGNORE); /* thread */
    return unused;
}

static void *send_late(void *unused) {
    sleep(8);
    MPI_Send(cells + 1, 1, MPI_INT, other, 0, WORLD);
    return unused;
}

static void receive_beside(void *(*run)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
    receive(other, 0);
    pthread_join(thread, NULL);
}

static void threads_all_stuck(void) { receive_beside(receive_in_thread); }

static void threads_many_stuck(void) {
    pthread_t thread;
    MPI_Send(cells, 1, MPI_INT, other, 5, WORLD);
    for (int i = 0; i < 100; i++)
        pthread_create(&thread, NULL, receive_in_thread, NULL);
    receive(other, 0);
}

static void threads_late(void) { receive_beside(send_late); }

/* Every rank waits for rank 0, each in its own way. */
static void slow(void) {
    if (rank == 0) {
        sleep(6);
        MPI_Send(cells, 1, MPI_INT, size - 1, 0, WORLD);
    } else if (rank > 1) {
        receive(rank % 2 ? MPI_ANY_SOURCE : rank + 1, 0);
        if (rank > 2)
            MPI_Ssend(cells, 1, MPI_INT, rank - 1, 0, WORLD);
    }
}

static void polling(void) {
    int found;
    for (double end = MPI_Wtime() + 6; rank == 1 && MPI_Wtime() < end; usleep(1000))
        MPI_Iprobe(0, 0, WORLD, &found, IGNORE);
    if (rank == 1)
        MPI_Send(cells, 1, MPI_INT, 0, 0, WORLD);
    else
        receive(1, 0);
}

static int query(void *state, MPI_Status *status) {
    (void)state;
    return MPI_Status_set_cancelled(status, 0);
}

static int release(void *state) { return state != NULL; }

static int cancel(void *state, int complete) { return state != NULL && complete; }

static void *complete_late(void *request) {
    sleep(6);
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

static void threads_generalized(void) {
    MPI_Request request, same;
    pthread_t thread;
    MPI_Grequest_start(query, release, cancel, NULL, &request);
    same = request;
    pthread_create(&thread, NULL, complete_late, &same);
    MPI_Wait(&request, IGNORE);
    pthread_join(thread, NULL);
}

/* The child's rank 0 is slow, and must not be taken for this job's. */
static void other_job(void) {
    MPI_Comm bridge;
    MPI_Comm_get_parent(&bridge);
    if (bridge != MPI_COMM_NULL) {
        sleep(6);
        MPI_Send(cells, 1, MPI_INT, 1, 0, bridge);
        return;
    }
    MPI_Comm_spawn(program, (char *[]){"other_job", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &bridge,
                   MPI_ERRCODES_IGNORE);
    if (rank == 1) {
        MPI_Recv(cells, 1, MPI_INT, 0, 0, bridge, IGNORE);
        MPI_Send(cells, 1, MPI_INT, 0, 0, WORLD);
    } else {
        receive(1, 0);
    }
}

static void open_port(void) {
    char port[MPI_MAX_PORT_NAME];
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    ring();
}

#define SCENARIO(name)                                                                                       \
    { #name, name }

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(head_to_head),
                     SCENARIO(ring),
                     SCENARIO(wildcard),
                     SCENARIO(wrong_tag),
                     SCENARIO(wrong_communicator),
                     SCENARIO(absent_from_barrier),
                     SCENARIO(wait_any),
                     SCENARIO(bystander),
                     SCENARIO(detach),
                     SCENARIO(unready),
                     SCENARIO(lock_order),
                     SCENARIO(no_post),
                     SCENARIO(threads_all_stuck),
                     SCENARIO(threads_many_stuck),
                     SCENARIO(threads_late),
                     SCENARIO(threads_generalized),
                     SCENARIO(other_job),
                     SCENARIO(open_port),
                     SCENARIO(slow),
                     SCENARIO(polling)};
    int level = strncmp(argv[1], "threads", 7) == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    other = rank ^ 1, program = argv[0];
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    MPI_Finalize(); /* finalize */
    puts("finished");
    return 0;
}
