/* The program's floating-point mode holds in all of its own code, and in none of the library's. */
#include "host.h"

#include <float.h>
#include <math.h>
#include <pmmintrin.h>

enum { TRAPS = _MM_MASK_INVALID | _MM_MASK_DIV_ZERO | _MM_MASK_OVERFLOW | _MM_MASK_UNDERFLOW };

static const unsigned ODD_MODE =
    (_MM_MASK_MASK & ~TRAPS) | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON | _MM_ROUND_TOWARD_ZERO;

static unsigned mode_in_op;

static void note_mode(void *in, void *inout, int *length, MPI_Datatype *type) {
    (void)in, (void)inout, (void)length, (void)type;
    make_garbage();
    mode_in_op = _mm_getcsr();
}

/* It compares bits, since arithmetic here would be in the odd mode. */
static void check_sum(double a, double b, double want) {
    MPI_Reduce_local(&a, &b, 1, MPI_DOUBLE, MPI_SUM);
    CHECK_EQ(memcmp(&b, &want, sizeof want), 0);
}

int main(int argc, char **argv) {
    int in = 0, out = 0;
    MPI_Op op;
    _mm_setcsr(ODD_MODE);
    start_test(&argc, &argv);
    work_the_core(5);
    check_sum(DBL_MAX, DBL_MAX, INFINITY);
    check_sum(0x1p-1074, 0x1p-1074, 0x1p-1073);
    check_sum(1, 0x1.8p-53, 1 + 0x1p-52);
    CHECK_EQ(_mm_getcsr(), ODD_MODE); /* which has no exception flag set */

    MPI_Op_create(note_mode, 1, &op);
    MPI_Reduce_local(&in, &out, 1, MPI_INT, op);
    CHECK_EQ(mode_in_op, ODD_MODE);
    finish_test();
    CHECK_EQ(_mm_getcsr(), ODD_MODE);
    return 0;
}
