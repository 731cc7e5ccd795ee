/* One-sided transfers, synchronisation and atomics. Each rank works on its partner's window, which
 * has a copy of `out` to get from, and then room to put into. */
#include "wide.h"
#include <string.h>
#define FAMILY "windows"

enum { SOURCE = 0, TARGET = LARGEST, LENGTH = 2 * LARGEST };

static MPI_Win window;
static double *base;
static long turn; /* steps so far in this batch */

static void allocate(void) {
    MPI_Win_allocate(LENGTH * sizeof *base, sizeof *base, MPI_INFO_NULL, WORLD, &base, &window);
}

static void create(void) {
    static double memory[LENGTH];
    MPI_Win_create(base = memory, sizeof memory, sizeof *base, MPI_INFO_NULL, WORLD, &window);
}

static void free_window(void) { MPI_Win_free(&window); }

static void fill(void) {
    turn = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    memcpy(base + SOURCE, out, LARGEST * sizeof *base);
    memset(base + TARGET, 0, LARGEST * sizeof *base);
    MPI_Win_unlock(rank, window);
    MPI_Barrier(WORLD);
}

/* What was put goes where the case's expectation is checked. */
static void read_back(void) {
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
    for (int i = 0; i < LARGEST; i++)
        if (base[TARGET + i] != 0 || (i < n && in[i] == UNTOUCHED))
            in[i] = base[TARGET + i];
    MPI_Win_unlock(rank, window);
}

static void fill_and_lock(void) { fill(), MPI_Win_lock_all(0, window); }
static void unlock_and_read(void) { MPI_Win_unlock_all(window), read_back(); }
static void fill_and_fence(void) { fill(), MPI_Win_fence(MPI_MODE_NOPRECEDE, window); }
static void fence_and_read(void) { MPI_Win_fence(MPI_MODE_NOSUCCEED, window), read_back(); }

#define FIXTURES(how)                                                                                        \
    static const struct fixture how##_plain = {how, free_window, fill, read_back},                           \
                                how##_locked = {how, free_window, fill_and_lock, unlock_and_read},           \
                                how##_fenced = {how, free_window, fill_and_fence, fence_and_read};
FIXTURES(allocate)
FIXTURES(create)

/* Each case runs on memory from MPI_Win_allocate and on the program's own. */
#define BOTH(title, goal, expected, epoch, ...)                                                              \
    CASE(title, goal, expected, &allocate_##epoch) { __VA_ARGS__; }                                          \
    CASE(title ", in Win_create", goal, expected, &create_##epoch) { __VA_ARGS__; }

#define AT(place) partner, place, n, MPI_DOUBLE
static void put(void) { MPI_Put(out, n, MPI_DOUBLE, AT(TARGET), window); }
static void get(void) { MPI_Get(in, n, MPI_DOUBLE, AT(SOURCE), window); }
static void accumulate(MPI_Op op) { MPI_Accumulate(out, n, MPI_DOUBLE, AT(TARGET), op, window); }
static void flush(void) { MPI_Win_flush(partner, window); }
static void fence(void) { MPI_Win_fence(0, window); }
static void lock(int kind) { MPI_Win_lock(kind, partner, 0, window); }
static void unlock(void) { MPI_Win_unlock(partner, window); }
static void await(void) { MPI_Wait(requests, NO_STATUS); }

static void post_and_start(void) { MPI_Win_post(others, 0, window), MPI_Win_start(others, 0, window); }
static void complete_and_wait(void) { MPI_Win_complete(window), MPI_Win_wait(window); }

static double accumulated(int i) { return i < n ? (double)steps * datum(partner, i) : UNTOUCHED; }

static void expect_earlier_sum(const double *fetched) {
    expect(fetched[n - 1] == (double)turn++ * out[n - 1]);
}

static void fetch_and_add(void) {
    double fetched = UNTOUCHED;
    MPI_Fetch_and_op(out, &fetched, MPI_DOUBLE, partner, TARGET, MPI_SUM, window);
    flush();
    expect_earlier_sum(&fetched);
}

static void get_and_add(void) {
    static double fetched[LARGEST];
    MPI_Get_accumulate(out, n, MPI_DOUBLE, fetched, n, MPI_DOUBLE, AT(TARGET), MPI_SUM, window);
    flush();
    expect_earlier_sum(fetched);
}

static void count_by_adding(void) {
    long one = 1, fetched = UNTOUCHED;
    MPI_Fetch_and_op(&one, &fetched, MPI_LONG, partner, TARGET, MPI_SUM, window);
    flush();
    expect(fetched == turn++);
}

static void count_by_swapping(void) {
    long next = turn + 1, fetched = UNTOUCHED;
    MPI_Compare_and_swap(&next, &turn, &fetched, MPI_LONG, partner, TARGET, window);
    flush();
    expect(fetched == turn++);
}

static void read_atomically(void) {
    MPI_Fetch_and_op(out, in, MPI_DOUBLE, partner, SOURCE, MPI_NO_OP, window);
    flush();
}

BOTH("Put, Win_flush", MOVES(FOUR_SIZES), partners_data, locked, put(), flush())
BOTH("Get, Win_flush", MOVES(FOUR_SIZES), partners_data, locked, get(), flush())
BOTH("Put, Win_flush_local", MOVES(ONE_SIZE), partners_data, locked, put(),
     MPI_Win_flush_local(partner, window))
BOTH("Put, Win_flush_all", MOVES(ONE_SIZE), partners_data, locked, put(), MPI_Win_flush_all(window))
BOTH("Rput, Wait", MOVES(TWO_SIZES), partners_data, locked,
     MPI_Rput(out, n, MPI_DOUBLE, AT(TARGET), window, requests), await())
BOTH("Rget, Wait", MOVES(TWO_SIZES), partners_data, locked,
     MPI_Rget(in, n, MPI_DOUBLE, AT(SOURCE), window, requests), await())
BOTH("Accumulate SUM, Win_flush", MOVES("104,2048"), accumulated, locked, accumulate(MPI_SUM), flush())
BOTH("Get_accumulate SUM, Win_flush", MOVES("104,2048"), accumulated, locked, get_and_add())

BOTH("Win_fence", MOVES(NO_DATA), partners_data, fenced, fence())
BOTH("Put, Win_fence", MOVES(TWO_SIZES), partners_data, fenced, put(), fence())
BOTH("Get, Win_fence", MOVES(TWO_SIZES), partners_data, fenced, get(), fence())
BOTH("Accumulate, Win_fence", MOVES(TWO_SIZES), accumulated, fenced, accumulate(MPI_SUM), fence())
BOTH("post, start, Put, complete, wait", MOVES(TWO_SIZES), partners_data, plain, post_and_start(), put(),
     complete_and_wait())
BOTH("exclusive Win_lock, Put, Win_unlock", MOVES(TWO_SIZES), partners_data, plain, lock(MPI_LOCK_EXCLUSIVE),
     put(), unlock())
BOTH("shared Win_lock, Get, Win_unlock", MOVES(TWO_SIZES), partners_data, plain, lock(MPI_LOCK_SHARED), get(),
     unlock())
BOTH("Win_lock_all, Put, Win_unlock_all", MOVES(ONE_SIZE), partners_data, plain, MPI_Win_lock_all(0, window),
     put(), MPI_Win_unlock_all(window))

BOTH("Win_sync", LOCAL, partners_data, locked, MPI_Win_sync(window))
BOTH("Win_flush with nothing to do", LOCAL, partners_data, locked, flush())
BOTH("atomic Accumulate SUM", LOCAL_AT(ONE_SIZE), accumulated, locked, accumulate(MPI_SUM), flush())
BOTH("atomic Accumulate REPLACE", LOCAL_AT(ONE_SIZE), partners_data, locked, accumulate(MPI_REPLACE), flush())
BOTH("atomic Get_accumulate SUM", LOCAL_AT(ONE_SIZE), accumulated, locked, get_and_add())
BOTH("atomic Fetch_and_op SUM of DOUBLE", LOCAL_AT(ONE_SIZE), accumulated, locked, fetch_and_add())
BOTH("atomic Fetch_and_op SUM of LONG", LOCAL_AT(ONE_SIZE), 0, locked, count_by_adding())
BOTH("atomic Fetch_and_op NO_OP", LOCAL_AT(ONE_SIZE), partners_data, locked, read_atomically())
BOTH("atomic Compare_and_swap", LOCAL_AT(ONE_SIZE), 0, locked, count_by_swapping())

CASE("Win_get_attr", LOCAL, .fixture = &allocate_plain) {
    void *value = NULL;
    int found;
    MPI_Win_get_attr(window, MPI_WIN_BASE, &value, &found);
    expect(found && value == base);
}
