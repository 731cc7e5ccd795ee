/* Arguments for garbage.c, drawn from a seed. Each is good or, one time in four, bad. */
#pragma once

#include "../../standard/check.h"

#include <limits.h>

#define ONE_OF(...) ((const int[]){__VA_ARGS__})[random() % LENGTH(((const int[]){__VA_ARGS__}))]

/* For the call in hand: the error classes that its bad arguments have, and whether it has an argument
 * that may be good or bad. */
static unsigned long long expected_classes;
static int may_fail;

static struct handles {
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Group group;
    MPI_Op op;
    MPI_Info info;
} live, freed;

static inline int choose(int good, int bad, int error_class) {
    if (random() % 4 != 0)
        return good;
    expected_classes |= 1ULL << error_class % 64;
    return bad;
}

/* Noise, near misses, and live handles of another kind. */
static inline int garbage(int good, int other_kind) {
    int noise = (int)(random() ^ random() << 16) | 1 << 21; /* no table gets that long */
    return ONE_OF(0, 1, -1, INT_MAX, INT_MIN, noise, noise, good ^ 1 << 21, ~good, other_kind);
}

static inline int handle(int good, int null, int stale, int other_kind, int error_class) {
    int bad = garbage(good, other_kind);
    return choose(good, ONE_OF(bad, bad, bad, null, stale), error_class);
}

static inline int negative(void) { return ONE_OF(-4, -100, INT_MIN, INT_MIN + 1, -4 - (int)(random() / 2)); }

static inline int out_of_range(void) { return ONE_OF(negative(), 1, 2, 4096, INT_MAX); }

/* Any integer at all, where the right answer would take a model of the call. */
static inline int wild(void) {
    may_fail = 1;
    return ONE_OF(0, 1, 1, 2, 2, 3, -1, 65536, INT_MAX, INT_MAX - 1, negative(), (int)random());
}

#define ANY wild()
#define ANY_SIZE ((MPI_Count)((unsigned long)wild() << ONE_OF(0, 0, 3, 31, 32)))
#define ANY_PAIR ((int[]){ANY, ANY})
#define COMM handle(live.comm, MPI_COMM_NULL, freed.comm, live.group, MPI_ERR_COMM)
#define TYPE handle(live.type, MPI_DATATYPE_NULL, freed.type, live.comm, MPI_ERR_TYPE)
/* The null handle has a name. */
#define TYPE_TO_NAME handle(live.type, freed.type, freed.type, live.comm, MPI_ERR_TYPE)
#define GROUP handle(live.group, MPI_GROUP_NULL, freed.group, MPI_COMM_WORLD, MPI_ERR_GROUP)
#define OP handle(live.op, MPI_OP_NULL, freed.op, MPI_INT, MPI_ERR_OP)
#define INFO handle(live.info, freed.info, freed.info, live.op, MPI_ERR_INFO)
#define HANDLER choose(MPI_ERRORS_RETURN, garbage(MPI_ERRORS_RETURN, live.op), MPI_ERR_ARG)
#define KEYVAL choose(MPI_TAG_UB, garbage(MPI_TAG_UB, live.comm), MPI_ERR_KEYVAL)
#define REQUEST choose(MPI_REQUEST_NULL, garbage(MPI_REQUEST_NULL, live.type), MPI_ERR_REQUEST)
#define COUNT choose(2, negative(), MPI_ERR_COUNT)
#define TAG choose(0, negative(), MPI_ERR_TAG)
#define PEER choose(MPI_PROC_NULL, out_of_range(), MPI_ERR_RANK)
#define RANK choose(0, out_of_range(), MPI_ERR_RANK)
#define ROOT choose(0, out_of_range(), MPI_ERR_ROOT)

#define TRY(call) (expected_classes = 0, may_fail = 0, judge(call, #call))
#define OUT out, COUNT, TYPE
#define IN in, COUNT, TYPE

static int in[64], out[64], result, other, third, calls, failures;
static char text[MPI_MAX_ERROR_STRING + MPI_MAX_INFO_VAL];
static MPI_Aint bounds[2];
static MPI_Count large;
static MPI_Status status;

static void judge(int code, const char *call) {
    int error_class = class_of(code);
    describe("call %d, %s, gave class %d", ++calls, call, error_class);
    failures += code != MPI_SUCCESS;
    if (code == MPI_SUCCESS)
        CHECK_EQ(expected_classes, 0);
    else if (!may_fail)
        CHECK(expected_classes >> error_class % 64 & 1);
}
