/* The two ways across the border with the program, which keep each side in its own floating-point mode. */
#include <stdint.h>
#include <xmmintrin.h>

/* Go needs floating-point traps off, rounding to nearest, and denormals kept. */
enum { MXCSR_DEFAULT = 0x1f80, MXCSR_STATUS_FLAGS = 0x3f };

static __thread unsigned program_mxcsr __attribute__((tls_model("initial-exec"))) = MXCSR_DEFAULT;

void call_core(uintptr_t call); /* in backtrace_amd64.S */

static void leave_program(void) {
    program_mxcsr = _mm_getcsr();
    if ((program_mxcsr & ~MXCSR_STATUS_FLAGS) != MXCSR_DEFAULT)
        _mm_setcsr(MXCSR_DEFAULT);
}

/* Flags too: gfortran reports those that are set when the program stops. */
static void resume_program(void) {
    if (_mm_getcsr() != program_mxcsr)
        _mm_setcsr(program_mxcsr);
}

/* A front end's way in: it runs the frame.Call at the address. */
void DunlinEnter(uintptr_t call) {
    leave_program();
    call_core(call);
    resume_program();
}

/* Every MPI callback takes only integers and addresses, and ignores any arguments too many. */
typedef int callback(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

__attribute__((visibility("hidden"))) int call_program(uintptr_t function, uintptr_t a, uintptr_t b,
                                                       uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f,
                                                       uintptr_t g) {
    resume_program();
    int result = ((callback *)function)(a, b, c, d, e, f, g);
    leave_program();
    return result;
}
