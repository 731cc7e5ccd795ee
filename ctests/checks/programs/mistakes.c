/* Makes the mistake that its argument names. The tests find each call's line by the comment on it. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define BIG 100000

static int rank, size, last, in[BIG], out[BIG];
static const char *name;

static int is(const char *wanted) { return strcmp(name, wanted) == 0; }

static void expect(int holds) {
    if (!holds) {
        fprintf(stderr, "wrong result in %s\n", name);
        MPI_Abort(WORLD, 9);
    }
}

static int class_of(int code) {
    MPI_Error_class(code, &code);
    return code;
}

static void collectives(void) {
    MPI_Request request;
    MPI_Comm comm;
    if (is("two-roots"))
        MPI_Bcast(in, 1, MPI_INT, last ? rank : 0, WORLD); /* two-roots */
    for (int i = 0; is("two-roots-for-long") && i < 5000; i++)
        MPI_Bcast(in, 1, MPI_INT, rank, WORLD); /* two-roots-for-long */
    if (is("short"))
        MPI_Bcast(in, last ? 5 : 3, MPI_INT, 0, WORLD); /* short */
    if (is("long"))
        MPI_Bcast(in, last ? 3 : BIG, MPI_INT, 0, WORLD); /* long */
    if (is("empty") || is("empty-then-more") || is("empty-then-many"))
        MPI_Bcast(in, last ? 0 : 3, MPI_INT, 0, WORLD); /* empty */
    for (int i = 0; is("empty-then-many") && i < 100; i++)
        MPI_Bcast(in, 0, MPI_INT, 0, WORLD);
    if (is("empty-then-more") || is("empty-then-many"))
        MPI_Bcast(in, 3, MPI_INT, 0, WORLD);
    if (is("no-room"))
        MPI_Gatherv(out, 1, MPI_INT, in, (int[]){1, 0}, (int[]){0, 1}, MPI_INT, 0, WORLD); /* no-room */
    if (is("no-root") && last)
        MPI_Bcast(in, 1, MPI_INT, 0, WORLD); /* no-root */
    if (is("op"))
        MPI_Allreduce(out, in, 1, MPI_INT, last ? MPI_MAX : MPI_SUM, WORLD); /* op */
    if (is("type"))
        MPI_Allreduce(out, in, 1, last ? MPI_FLOAT : MPI_INT, MPI_SUM, WORLD); /* type */
    if (is("call") && last)
        MPI_Barrier(WORLD); /* call last */
    if (is("call") && !last)
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD); /* call */
    if (is("finalize") && !last)
        MPI_Barrier(WORLD); /* finalize */
    if (is("accept") && !last)
        MPI_Comm_accept("", MPI_INFO_NULL, 0, WORLD, &comm); /* accept */
    if (is("dup-split") && last)
        MPI_Comm_split(WORLD, 0, 0, &comm); /* dup-split last */
    if (is("dup-split") && !last)
        MPI_Comm_dup(WORLD, &comm); /* dup-split */
    if (is("immediate")) {
        MPI_Ireduce(out, in, 2, MPI_INT, last ? MPI_MIN : MPI_SUM, 0, WORLD, &request); /* immediate */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (is("persistent")) {
        MPI_Bcast_init(in, 1, MPI_INT, rank, WORLD, MPI_INFO_NULL, &request); /* persistent */
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (is("persistent-empty")) {
        MPI_Bcast_init(in, last ? 0 : 3, MPI_INT, 0, WORLD, MPI_INFO_NULL, &request); /* persistent-empty */
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (is("left-out") || is("freed")) {
        MPI_Comm_dup(WORLD, &comm);
        MPI_Comm_set_name(comm, "rows");
        if (!last)
            MPI_Barrier(comm); /* left-out */
        if (is("freed"))
            MPI_Comm_free(&comm);
    }
    if (is("returned")) {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        expect(class_of(MPI_Bcast(in, last ? 5 : 3, MPI_INT, 0, WORLD)) == (last ? MPI_ERR_COUNT : 0));
        expect(class_of(MPI_Bcast(in, last ? 2 : 3, MPI_INT, 0, WORLD)) == (last ? MPI_ERR_TRUNCATE : 0));
        expect(class_of(MPI_Allreduce(out, in, 1, MPI_INT, last ? MPI_MAX : MPI_SUM, WORLD)) == MPI_ERR_OP);
    }
}

/* Only the tenth round is wrong, and by then these calls run kept schedules. */
static void late_collectives(void) {
    for (int round = 1; strncmp(name, "late-", 5) == 0 && round <= 20; round++) {
        int wrong = last && round == 10, block = wrong && is("late-size") ? 1 : 2;
        MPI_Bcast(in, 1, MPI_INT, wrong && is("late-roots") ? rank : 0, WORLD); /* late-roots */
        if (!(wrong && is("late-call")))
            MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, WORLD);    /* late-call */
        MPI_Alltoall(out, block, MPI_INT, in, block, MPI_INT, WORLD); /* late-size */
    }
}

static void windows_and_files(void) {
    MPI_Win win;
    MPI_File file;
    if (is("fence")) {
        MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &win);
        if (!last)
            MPI_Win_fence(0, win); /* fence */
        MPI_Win_free(&win);        /* fence last */
    }
    if (is("read-all")) {
        MPI_File_open(WORLD, "/proc/self/exe", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
        if (!last)
            MPI_File_read_all(file, in, 1, MPI_INT, MPI_STATUS_IGNORE); /* read-all */
        MPI_File_close(&file);                                          /* read-all last */
    }
}

static void add(void *left, void *right, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)right)[i] += ((int *)left)[i];
}

/* What real programs get away with. */
static void harmless(void) {
    MPI_Op own;
    out[0] = in[0] = rank + 1;
    MPI_Bcast(in, last ? 4 : 1, last ? MPI_BYTE : MPI_INT, 0, WORLD); /* bytes */
    expect(in[0] == 1);
    MPI_Allreduce(out, in, 1, last ? MPI_UNSIGNED : MPI_INT32_T, MPI_SUM, WORLD);
    expect(in[0] == size * (size + 1) / 2);
    MPI_Op_create(add, 1, &own);
    MPI_Allreduce(out, in, 1, MPI_INT, last ? own : MPI_SUM, WORLD);
    expect(in[0] == size * (size + 1) / 2);
    MPI_Op_free(&own);
}

static void spare_room(void) {
    int counts[size], places[size];
    for (int i = 0; i < size; i++)
        counts[i] = 1, places[i] = i, out[i] = i;
    for (int i = 0; i < 3; i++)
        MPI_Scatterv(out, counts, places, MPI_INT, in, 10, MPI_INT, 0, WORLD); /* spare-room */
    expect(in[0] == rank);
}

static void *receive(void *unused) {
    MPI_Recv(in, 1, MPI_INT, 1, 7, WORLD, MPI_STATUS_IGNORE); /* blocked */
    return unused;
}

static void *hammer(void *unused) {
    for (int value = 0;;)
        MPI_Sendrecv(&value, 1, MPI_INT, 0, 0, in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return unused;
}

static void *take_turns(void *unused) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 200; i++) {
        pthread_mutex_lock(&turn);
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
        pthread_mutex_unlock(&turn);
        MPI_Comm_rank(WORLD, &(int){0});
    }
    return unused;
}

static void threads(void) {
    pthread_t other;
    if (is("turns")) {
        pthread_create(&other, NULL, take_turns, NULL);
        take_turns(NULL);
        pthread_join(other, NULL);
    }
    if (is("hammer") && rank == 0) {
        pthread_create(&other, NULL, hammer, NULL);
        hammer(NULL);
    }
    if ((is("overlap") || is("queries")) && rank == 0) {
        pthread_create(&other, NULL, receive, NULL);
        for (int i = 0; i < 100; i++, usleep(3000)) {
            MPI_Datatype type;
            MPI_Comm_size(WORLD, &size);
            MPI_Type_contiguous(2, MPI_INT, &type);
            MPI_Type_free(&type);
            if (is("overlap"))
                MPI_Send(out, 1, MPI_INT, 1, 8, WORLD), i = 0; /* overlap */
        }
        pthread_join(other, NULL);
    }
    if (is("queries") && rank == 1) {
        usleep(400000);
        MPI_Send(out, 1, MPI_INT, 0, 7, WORLD);
    }
    while (is("overlap") && rank == 1)
        pause();
}

static MPI_Datatype record(MPI_Datatype first, MPI_Datatype second) {
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &type);
    MPI_Type_commit(&type);
    return type;
}

static void thorough(void) {
    MPI_Request requests[2];
    MPI_Datatype type = is("records") ? record(last ? MPI_FLOAT : MPI_INT, last ? MPI_INT : MPI_FLOAT)
                        : last        ? MPI_FLOAT
                                      : MPI_INT;
    if ((is("signature") || is("records")) && rank == 0)
        MPI_Send(out, 4, type, size - 1, 3, WORLD); /* signature */
    if ((is("signature") || is("records")) && last)
        MPI_Recv(in, 6, type, 0, 3, WORLD, MPI_STATUS_IGNORE); /* signature last */
    if (is("bcast-signature"))
        MPI_Bcast(in, 4, type, 0, WORLD); /* bcast-signature */
    if (is("overlapping") && last) {
        MPI_Irecv(in, 4, MPI_INT, 0, 1, WORLD, &requests[0]);     /* overlapping */
        MPI_Isend(in + 3, 4, MPI_INT, 0, 2, WORLD, &requests[1]); /* overlapping last */
    }
    if (is("modified") && last) {
        MPI_Isend(out, 4, MPI_INT, 0, 1, WORLD, requests); /* modified */
        out[2]++;
        MPI_Wait(requests, MPI_STATUS_IGNORE); /* modified last */
    }
    if (is("modified-collective")) {
        MPI_Iallreduce(out, in, 4, MPI_INT, MPI_SUM, WORLD, requests); /* modified-collective */
        out[2] += last;
        MPI_Wait(requests, MPI_STATUS_IGNORE); /* modified-collective last */
    }
    if (is("leaks")) {
        MPI_Comm comm;
        for (int i = 0; i < 3000; i++)
            MPI_Type_contiguous(2, MPI_INT, &type);          /* leaked type */
        MPI_Comm_dup(WORLD, &comm);                          /* leaked comm */
        MPI_Irecv(in, 1, MPI_INT, 0, 1, WORLD, requests);    /* leaked request */
        MPI_Send(out, 2, MPI_INT, size - 1 - rank, 2, comm); /* leaked message */
    }
}

/* Correct, though it looks like what DUNLIN_CHECK is after. */
static void correct(void) {
    MPI_Request requests[4];
    MPI_Datatype column, mixed = record(MPI_INT, MPI_DOUBLE);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Type_vector(8, 1, 2, MPI_INT, &column);
    MPI_Type_commit(&column);
    for (int i = 0; i < 20; i++) {
        in[2] = out[0] = rank + i;
        MPI_Irecv(in + 1, 1, column, previous, 0, WORLD, &requests[0]);
        MPI_Isend(in, 1, column, next, 0, WORLD, &requests[1]);
        MPI_Isend(in, 1, MPI_2INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
        MPI_Isend(out, 1, MPI_INT, next, 1, WORLD, &requests[3]);
        MPI_Recv(in + 100, 2, mixed, previous, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Waitall(4, requests, (MPI_Status[4]){0});
        expect(in[3] == previous + i && in[100] == previous + i);
        MPI_Sendrecv(out, 1, MPI_2INT, next, 2, in, 2, MPI_INT, previous, 2, WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, in, 1, MPI_INT, MPI_MIN, WORLD);
        expect(in[0] == i);
    }
    MPI_Type_free(&column);
    MPI_Type_free(&mixed);
}

static void relay(void) {
    for (int i = 0; i < 1000; i++) {
        if (rank > 0)
            MPI_Recv(in, 128, MPI_INT, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
        if (!last)
            MPI_Send(in, 128, MPI_INT, rank + 1, 0, WORLD); /* relay */
    }
}

int main(int argc, char **argv) {
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    name = argv[1], last = rank == size - 1;
    for (int i = 0; i < 3; i++) { /* so that the wrong call repeats an earlier one */
        MPI_Barrier(WORLD);
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_MAX, WORLD);
        MPI_Allreduce(out, in, 1, MPI_FLOAT, MPI_SUM, WORLD);
        int pair = (rank ^ 1) < size ? rank ^ 1 : rank;
        MPI_Sendrecv(out, 1, MPI_INT, pair, 0, in, 1, MPI_INT, pair, 0, WORLD, MPI_STATUS_IGNORE);
    }
    collectives();
    late_collectives();
    windows_and_files();
    threads();
    thorough();
    if (is("harmless"))
        harmless();
    if (is("spare-room"))
        spare_room();
    if (is("correct"))
        correct();
    if (is("relay"))
        relay();
    MPI_Finalize(); /* finalize last */
    if (rank == 0)
        puts("finished");
    return 0;
}
