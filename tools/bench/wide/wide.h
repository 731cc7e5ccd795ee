#ifndef WIDE_H
#define WIDE_H
#include <mpi.h>

#define WORLD MPI_COMM_WORLD
#define NO_STATUS MPI_STATUS_IGNORE
#define NO_STATUSES MPI_STATUSES_IGNORE

/* Open MPI 5 has the calls of MPI 4.0 that are used here, though it claims only 3.1. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAVE_MPI_4
#endif

/* How a case is judged, and at which sizes it runs. */
#define LOCAL .goal = "local", .sizes = "0"
#define LOCAL_AT(list) .goal = "local", .sizes = list
#define MOVES(list) .goal = "moves", .sizes = list
#define NO_DATA "0"
#define ONE_SIZE "8"
#define TWO_SIZES "8,1000"
#define FOUR_SIZES "8,104,520,2048"

typedef void hook(void);

/* What some cases work on. Any hook may be null. */
struct fixture {
    hook *open, *close;     /* around the case */
    hook *prepare, *finish; /* around each batch, off the clock */
};

struct wide_case {
    const char *name;
    hook *step;
    const char *goal, *sizes;
    double (*expected)(int); /* each element of `in` after a batch; if null, the case checks for itself */
    const struct fixture *fixture;
    hook *open; /* after the fixture's. What it leaves in `requests` is freed for it */
    struct wide_case *next;
};
void enter(struct wide_case *);

/* CASE(name, fields...) { one step } adds a case to the file's FAMILY. */
#define CASE(...) NUMBERED_CASE(__COUNTER__, __VA_ARGS__)
#define NUMBERED_CASE(number, ...) DEFINE_CASE(number, __VA_ARGS__)
#define DEFINE_CASE(number, title, ...)                                                                      \
    static hook step_##number;                                                                               \
    __attribute__((constructor)) static void enter_##number(void) {                                          \
        static struct wide_case c = {.name = FAMILY ": " title, .step = step_##number, __VA_ARGS__};         \
        enter(&c);                                                                                           \
    }                                                                                                        \
    static void step_##number(void)

enum { LARGEST = 256, STREAM = 16, ROOM = STREAM * LARGEST + 8, UNTOUCHED = -1, TAG = 7 };

extern int rank, partner;
extern int bytes, n; /* of the current case, in bytes and in doubles */
extern long steps;   /* in the current batch */
extern double *out, *in;
extern MPI_Request requests[2 * STREAM];

/* These last as long as the job. In the two topologies, each rank's neighbour is its partner. */
extern MPI_Comm duplicate, ring, graph;
extern MPI_Group everyone, others;

extern long wrong;
static inline void expect(int holds) { wrong += !holds; }

/* Before each batch `out` holds fresh data, and `in` is UNTOUCHED. */
double datum(int owner, int index);
double own_data(int index);
double partners_data(int index);
double sums(int index);

/* With this fixture, `in` starts as a copy of the first n elements of `out`. */
extern const struct fixture in_place;

#endif
