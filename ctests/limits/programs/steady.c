/* Traffic that repeats makes no garbage. The argument names the counter of the fabric that must carry it. */
#include "limits.h"

enum { LARGEST = 1 << 20, MOST_RANKS = 16, WINDOW = 20 };

static const MPI_Comm world = MPI_COMM_WORLD;
static double *out, *in;
static int count, counts[MOST_RANKS], displacements[MOST_RANKS], offsets[MOST_RANKS];
static MPI_Datatype strided, types[MOST_RANKS];
static MPI_Request requests[2 * WINDOW], persistent[3];
static MPI_Comm ring;
static MPI_Group neighbours;
static MPI_Win win;
static MPI_Op user_op;

#define OUT out, count, MPI_DOUBLE
#define IN in, count, MPI_DOUBLE
#define THERE right, 0, count, MPI_DOUBLE
#define REDUCED out, in, count, MPI_DOUBLE

static void wait_for(int n) { MPI_Waitall(n, requests, MPI_STATUSES_IGNORE); }

static void sends(void) {
    MPI_Sendrecv(OUT, right, 0, IN, left, 0, world, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(IN, right, 0, MPI_ANY_SOURCE, 0, world, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, count, strided, right, 1, in, count, strided, left, 1, world, MPI_STATUS_IGNORE);
    MPI_Irecv(IN, left, 2, world, requests);
    MPI_Ssend(OUT, right, 2, world);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Bsend(OUT, right, 3, world);
    MPI_Recv(IN, left, 3, world, MPI_STATUS_IGNORE);
    MPI_Startall(2, persistent);
    MPI_Waitall(2, persistent, MPI_STATUSES_IGNORE);
}

static void probes(void) {
    MPI_Message message;
    MPI_Status status;
    MPI_Isend(OUT, right, 4, world, requests);
    for (int found = 0; !found;)
        MPI_Iprobe(left, 4, world, &found, &status);
    MPI_Mprobe(left, 4, world, &message, &status);
    MPI_Mrecv(in, count_of(&status, MPI_DOUBLE), MPI_DOUBLE, &message, &status);
    wait_for(1);
}

static void completions(void) {
    int part = count / WINDOW, indices[2 * WINDOW], done;
    for (int i = 0; i < WINDOW; i++) {
        MPI_Irecv(in + i * part, part, MPI_DOUBLE, left, 10 + i, world, &requests[i]);
        MPI_Isend(out, part, MPI_DOUBLE, right, 9 + WINDOW - i, world, &requests[WINDOW + i]);
    }
    MPI_Waitany(2 * WINDOW, requests, indices, MPI_STATUS_IGNORE);
    MPI_Testany(2 * WINDOW, requests, indices, &done, MPI_STATUS_IGNORE);
    MPI_Waitsome(2 * WINDOW, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Testsome(2 * WINDOW, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Testall(2 * WINDOW, requests, &done, MPI_STATUSES_IGNORE);
    wait_for(2 * WINDOW);
}

static void rooted(void) {
    MPI_Bcast(IN, 0, world);
    MPI_Reduce(REDUCED, MPI_SUM, 1, world);
    MPI_Gather(OUT, IN, 0, world);
    MPI_Scatter(OUT, IN, 0, world);
}

static void reductions(void) {
    MPI_Allreduce(REDUCED, MPI_SUM, world);
    MPI_Allreduce(MPI_IN_PLACE, IN, user_op, world);
    MPI_Reduce_scatter_block(REDUCED, MPI_MAX, world);
    MPI_Scan(REDUCED, MPI_SUM, world);
    MPI_Exscan(REDUCED, MPI_SUM, world);
}

static void exchanges(void) {
    MPI_Barrier(world);
    MPI_Allgather(OUT, IN, world);
    MPI_Alltoall(OUT, IN, world);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DOUBLE, IN, world);
}

static void vectors(void) {
    MPI_Gatherv(OUT, in, counts, displacements, MPI_DOUBLE, 0, world);
    MPI_Scatterv(out, counts, displacements, MPI_DOUBLE, IN, 0, world);
    MPI_Allgatherv(OUT, in, counts, displacements, MPI_DOUBLE, world);
    MPI_Alltoallv(out, counts, displacements, MPI_DOUBLE, in, counts, displacements, MPI_DOUBLE, world);
    MPI_Alltoallw(out, counts, offsets, types, in, counts, offsets, types, world);
    MPI_Reduce_scatter(out, in, counts, MPI_DOUBLE, MPI_SUM, world);
}

static void neighbourhoods(void) {
    MPI_Neighbor_allgather(OUT, IN, ring);
    MPI_Neighbor_alltoall(OUT, IN, ring);
    MPI_Neighbor_alltoallv(out, counts, displacements, MPI_DOUBLE, in, counts, displacements, MPI_DOUBLE,
                           ring);
}

static void nonblocking(void) {
    MPI_Iallreduce(REDUCED, MPI_SUM, world, requests);
    MPI_Ibarrier(world, requests + 1);
    wait_for(2);
    MPI_Start(persistent + 2);
    MPI_Wait(persistent + 2, MPI_STATUS_IGNORE);
}

static void fences(void) {
    MPI_Win_fence(0, win);
    MPI_Put(OUT, THERE, win);
    MPI_Win_fence(0, win);
    MPI_Get(IN, right, 0, count, strided, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void posts(void) {
    MPI_Win_post(neighbours, 0, win);
    MPI_Win_start(neighbours, 0, win);
    MPI_Accumulate(OUT, THERE, MPI_SUM, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
}

static void locks(void) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win);
    MPI_Rget(IN, THERE, win, requests);
    wait_for(1);
    MPI_Win_unlock(right, win);
    MPI_Win_lock_all(0, win);
    MPI_Get_accumulate(OUT, IN, THERE, MPI_SUM, win);
    MPI_Win_flush(right, win);
    MPI_Fetch_and_op(out, in, MPI_DOUBLE, right, 0, MPI_SUM, win);
    MPI_Compare_and_swap(out, out + 1, in + 1, MPI_INT64_T, right, LARGEST / 4, win);
    MPI_Win_unlock_all(win);
    MPI_Barrier(world);
}

static void keep_second(void *first, void *second, int *length, MPI_Datatype *type) {
    (void)first, (void)second, (void)length, (void)type;
}

static MPI_T_pvar_session session;

static MPI_T_pvar_handle start_counter(const char *name, int var_class) {
    MPI_T_pvar_handle handle;
    int index, values;
    CHECK_EQ(MPI_T_pvar_get_index(name, var_class, &index), MPI_SUCCESS);
    CHECK_EQ(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &values), MPI_SUCCESS);
    CHECK_EQ(MPI_T_pvar_start(session, handle), MPI_SUCCESS);
    return handle;
}

static unsigned long long take(MPI_T_pvar_handle counter) {
    unsigned long long value;
    CHECK_EQ(MPI_T_pvar_readreset(session, counter, &value), MPI_SUCCESS);
    return value;
}

/* Pools grow to what the order of events has needed so far, so a warm-up has no fixed length. */
static void measure(const char *name, void (*traffic)(void), MPI_T_pvar_handle allocations) {
    enum { TRIES = 30, REPEATS = 3 };
    unsigned long long most = 1;
    for (int try = 0; try < TRIES && most > 0; try++) {
        take(allocations);
        for (int i = 0; i < REPEATS; i++)
            traffic();
        most = take(allocations);
        MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_UNSIGNED_LONG_LONG, MPI_MAX, world);
    }
    if (most > 0 && rank == 0)
        printf("%s of %d doubles allocates %g objects each time\n", name, count, (double)most / REPEATS);
}

#define MEASURE(traffic) measure(#traffic, traffic, allocations)

static void measure_all(MPI_T_pvar_handle allocations) {
    for (int i = 0; i < size; i++)
        counts[i] = count, displacements[i] = i * count, offsets[i] = 8 * i * count, types[i] = MPI_DOUBLE;
    MPI_Send_init(OUT, right, 5, world, persistent);
    MPI_Recv_init(IN, left, 5, world, persistent + 1);
    MPI_Allreduce_init(REDUCED, MPI_SUM, world, MPI_INFO_NULL, persistent + 2);
    MEASURE(sends), MEASURE(probes), MEASURE(completions);
    MEASURE(rooted), MEASURE(reductions), MEASURE(exchanges), MEASURE(vectors), MEASURE(neighbourhoods);
    MEASURE(nonblocking), MEASURE(fences), MEASURE(posts), MEASURE(locks);
    for (int i = 0; i < LENGTH(persistent); i++)
        MPI_Request_free(persistent + i);
}

int main(int argc, char **argv) {
    int provided;
    MPI_Group all;
    start_test(&argc, &argv);
    CHECK(size >= 3 && size <= MOST_RANKS);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle allocations = start_counter("heap_allocations", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle carried = start_counter(argv[1], MPI_T_PVAR_CLASS_AGGREGATE);

    out = allocate((size_t)size * LARGEST), in = allocate((size_t)size * LARGEST);
    MPI_Buffer_attach(allocate(8 * LARGEST), 8 * LARGEST);
    MPI_Type_create_resized(MPI_DOUBLE, 0, 16, &strided);
    MPI_Type_commit(&strided);
    MPI_Op_create(keep_second, 0, &user_op);
    MPI_Cart_create(world, 1, &size, &(int){1}, 0, &ring);
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 2, (int[]){left, right}, &neighbours);
    MPI_Win_create(allocate(3 * LARGEST), 3 * LARGEST, 8, MPI_INFO_NULL, world, &win);
    CHECK(take(allocations) > 0);

    const int sizes[] = {0, 1, 125, 2500, 8192, LARGEST / 8 - 1};
    for (int i = 0; i < LENGTH(sizes); i++)
        count = sizes[i], measure_all(allocations);
    CHECK(take(carried) > LARGEST);
    MPI_Win_free(&win);
    MPI_T_finalize();
    return finish_test();
}
