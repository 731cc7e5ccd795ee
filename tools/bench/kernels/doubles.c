/* The buffers of every kernel that moves doubles. */
#include "kernel.h"
#include <stdlib.h>

int count;
double *out, *in;
static int length;

double datum(int owner, int index) { return index + 7.0 * batch + 0.5 * owner; }
double sum_of_all(int index) { return size * (datum(0, index) + datum(size - 1, index)) / 2; }

void open_doubles(const struct kernel *k) {
    if (bytes % sizeof(double) != 0)
        fail("not a whole number of doubles", k->name);
    count = bytes / sizeof(double);
    length = count * (k->blocks == BLOCK_PER_RANK ? size : k->blocks);
    out = allocate(length * sizeof *out);
    in = allocate(length * sizeof *in);
}

void refresh_doubles(const struct kernel *k) {
    (void)k;
    for (int i = 0; i < length; i++) {
        out[i] = datum(rank, i);
        in[i] = UNTOUCHED;
    }
}

int doubles_intact(const struct kernel *k) {
    for (int i = 0; i < length; i++)
        if (in[i] != k->expected(i))
            return 0;
    return 1;
}

void close_doubles(void) {
    free(in);
    free(out);
}

const struct fixture doubles = {open_doubles, refresh_doubles, doubles_intact, close_doubles, 0};
