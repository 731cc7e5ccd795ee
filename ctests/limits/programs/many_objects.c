/* Makes, uses and frees 1,000 objects of each kind, and then 100,000. Callgrind counts the instructions. */
#include "limits.h"

#include <stdint.h>
#include <valgrind/callgrind.h>

enum { FEW = 1000, MANY = 100 * FEW };

static int numbers[MANY];
static char memory[2 * MANY];
static MPI_Datatype types[MANY];
static MPI_Comm comms[MANY];
static MPI_Request requests[MANY];

#define EACH(i) for (int i = 0; i < n; i++)
#define SHUFFLED(i) (int)((i)*7919LL % n)

static void attributes(int n) {
    MPI_Comm original, copy;
    MPI_Comm_dup(MPI_COMM_SELF, &original);
    EACH(i) MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &numbers[i], NULL);
    EACH(i) MPI_Comm_set_attr(original, numbers[i], &memory[i]);
    MPI_Comm_dup(original, &copy);
    EACH(i) {
        char *value;
        int found, at = SHUFFLED(i);
        MPI_Comm_get_attr(copy, numbers[at], &value, &found);
        CHECK(found && value == &memory[at]);
        MPI_Comm_delete_attr(copy, numbers[at]);
    }
    MPI_Comm_free(&copy);
    MPI_Comm_free(&original);
    EACH(i) MPI_Comm_free_keyval(&numbers[i]);
}

static void info_keys(int n) {
    char key[MPI_MAX_INFO_KEY], value[16];
    int found;
    MPI_Info original, copy;
    MPI_Info_create(&original);
    EACH(i) {
        snprintf(key, sizeof key, "%d", SHUFFLED(i));
        MPI_Info_set(original, key, key);
    }
    MPI_Info_dup(original, &copy);
    EACH(i) {
        MPI_Info_get_nthkey(original, i, key);
        CHECK_EQ(atoi(key), SHUFFLED(i));
        MPI_Info_get(copy, key, sizeof value - 1, value, &found);
        CHECK(found && strcmp(key, value) == 0);
        MPI_Info_get_nthkey(copy, 0, key);
        CHECK_EQ(atoi(key), SHUFFLED(i));
        MPI_Info_delete(copy, key);
    }
    MPI_Info_free(&copy);
    MPI_Info_free(&original);
}

static void regions(int n) {
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    EACH(i) MPI_Win_attach(win, &memory[2 * (n - 1 - i)], 1);
    EACH(i) MPI_Win_attach(win, &memory[2 * i + 1], 0);
    MPI_Win_lock_all(0, win);
    EACH(i) MPI_Put(&(char){(char)n}, 1, MPI_CHAR, 0, (MPI_Aint)&memory[2 * i], 1, MPI_CHAR, win);
    MPI_Win_unlock_all(win);
    EACH(i) CHECK_EQ(memory[2 * i], (char)n);
    EACH(i) MPI_Win_detach(win, &memory[2 * i]);
    EACH(i) MPI_Win_detach(win, &memory[2 * SHUFFLED(i) + 1]);
    MPI_Win_free(&win);
}

static void error_classes(int n) {
    EACH(i) MPI_Add_error_class(&numbers[i]);
    EACH(i) MPI_Add_error_code(MPI_ERR_OTHER, &((int *)types)[i]);
    EACH(i) MPI_Remove_error_class(numbers[SHUFFLED(i)]);
    EACH(i) MPI_Remove_error_code(((int *)types)[i]);
}

static void datatypes(int n) {
    EACH(i) {
        MPI_Type_vector(2, 1, i + 2, MPI_INT, &types[i]);
        MPI_Type_commit(&types[i]);
        MPI_Type_set_name(types[i], "strided");
    }
    EACH(i) MPI_Type_free(&types[SHUFFLED(i)]);
}

static void communicators(int n) {
    EACH(i) {
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
        MPI_Barrier(comms[i]);
        CHECK_EQ(size_of(comms[i]), 1);
    }
    EACH(i) MPI_Comm_free(&comms[SHUFFLED(i)]);
}

static void windows(int n) {
    static MPI_Win wins[MANY];
    n /= 10;
    EACH(i) MPI_Win_create(&memory[i], 1, 1, MPI_INFO_NULL, MPI_COMM_SELF, &wins[i]);
    EACH(i) MPI_Win_fence(0, wins[i]);
    EACH(i) MPI_Win_free(&wins[SHUFFLED(i)]);
}

static void buffered_sends(int n) {
    static char buffer[MANY * (MPI_BSEND_OVERHEAD + sizeof(int))];
    void *detached;
    int value;
    MPI_Buffer_attach(buffer, sizeof buffer);
    EACH(i) MPI_Bsend(&i, 1, MPI_INT, 0, i, MPI_COMM_SELF);
    EACH(i) {
        MPI_Recv(&value, 1, MPI_INT, 0, SHUFFLED(i), MPI_COMM_SELF, MPI_STATUS_IGNORE);
        CHECK_EQ(value, SHUFFLED(i));
    }
    MPI_Buffer_detach(&detached, &value);
}

static void persistent_collectives(int n) {
    EACH(i) MPI_Barrier_init(MPI_COMM_SELF, MPI_INFO_NULL, &requests[i]);
    MPI_Startall(n, requests);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
    EACH(i) MPI_Request_free(&requests[SHUFFLED(i)]);
}

static void partitioned_pairs(int n) {
    n /= 2;
    EACH(i) {
        MPI_Psend_init(&memory[i], 1, 1, MPI_CHAR, 0, i, MPI_COMM_SELF, MPI_INFO_NULL, &requests[2 * i]);
        MPI_Precv_init(&memory[n + i], 1, 1, MPI_CHAR, 0, i, MPI_COMM_SELF, MPI_INFO_NULL,
                       &requests[2 * i + 1]);
    }
    MPI_Startall(2 * n, requests);
    EACH(i) MPI_Pready(0, requests[2 * i]);
    MPI_Waitall(2 * n, requests, MPI_STATUSES_IGNORE);
    n *= 2;
    EACH(i) MPI_Request_free(&requests[SHUFFLED(i)]);
}

static void cancelled_receives(int n) {
    EACH(i) MPI_Irecv(&numbers[i], 1, MPI_INT, 0, i % 3, MPI_COMM_SELF, &requests[i]);
    EACH(i) MPI_Cancel(&requests[SHUFFLED(i)]);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
}

static void cancelled_sends(int n) {
    EACH(i) MPI_Issend(&numbers[i], 1, MPI_INT, 0, i % 3, MPI_COMM_SELF, &requests[i]);
    EACH(i) MPI_Cancel(&requests[SHUFFLED(i)]);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
}

static void count(const char *name, void (*work)(int), int n) {
    describe("%d %s", n, name);
    CALLGRIND_ZERO_STATS;
    work(n);
    CALLGRIND_DUMP_STATS_AT(current_case);
}

int main(int argc, char **argv) {
    start_test(&argc, &argv);
#define KIND(work)                                                                                           \
    { #work, work }
    const struct {
        const char *name;
        void (*work)(int);
    } kinds[] = {KIND(attributes),        KIND(info_keys),          KIND(regions),
                 KIND(error_classes),     KIND(datatypes),          KIND(communicators),
                 KIND(windows),           KIND(buffered_sends),     KIND(persistent_collectives),
                 KIND(partitioned_pairs), KIND(cancelled_receives), KIND(cancelled_sends)};
    for (int i = 0; i < LENGTH(kinds); i++) {
        if (argc > 1 && strcmp(argv[1], kinds[i].name) != 0)
            continue;
        /* Set-up or a garbage collection can double so short a count. The test takes the least. */
        for (int repeat = 0; repeat < 4; repeat++)
            count(kinds[i].name, kinds[i].work, FEW);
        count(kinds[i].name, kinds[i].work, MANY);
    }
    return finish_test();
}
