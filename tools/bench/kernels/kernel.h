#ifndef KERNEL_H
#define KERNEL_H
#include <mpi.h>
#include <stddef.h>

#define WORLD MPI_COMM_WORLD

/* A kernel is timed in batches of steps. Every batch sends fresh data, and checks what arrived once
 * the clock has stopped. */
struct kernel {
    const char *name;
    const struct fixture *fixture;
    void (*step)(void);
    int operations; /* in one step */

    /* For a fixture that holds doubles. */
    int blocks;              /* in each buffer */
    double (*expected)(int); /* what an element of `in` should hold afterwards */
};

/* What a family of kernels works on. */
struct fixture {
    void (*open)(const struct kernel *);
    void (*refresh)(const struct kernel *); /* before each batch */
    int (*intact)(const struct kernel *);   /* after each batch */
    void (*close)(void);
    int averaged; /* interruptions are what it measures, so no batch is set aside */
};

/* Each list ends with a kernel that has no name. */
extern const struct kernel message_kernels[], sweep_kernels[], window_kernels[], file_kernels[],
    noise_kernels[];

extern int rank, size, partner;
extern int bytes, batch; /* of the current case */

_Noreturn void fail(const char *problem, const char *subject);
void *allocate(size_t length);

double largest_resident_set(void); /* of any rank, in bytes */

struct timing {
    double seconds;  /* for one operation, on the slowest rank */
    long operations; /* in all batches */
};
struct timing time_kernel(const struct kernel *k, double budget);

/* Two buffers that hold blocks of `count` doubles. */
enum { BLOCK_PER_RANK = 0, UNTOUCHED = -1 };
extern const struct fixture doubles;
extern int count;
extern double *out, *in;
double datum(int owner, int index);
double sum_of_all(int index);
void open_doubles(const struct kernel *k);
void refresh_doubles(const struct kernel *k);
int doubles_intact(const struct kernel *k);
void close_doubles(void);

#endif
