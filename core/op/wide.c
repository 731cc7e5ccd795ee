#include "wide.h"

// The program's buffers, and packed data, may have any alignment.
typedef long double extended __attribute__((aligned(1)));
#ifdef __x86_64__
typedef __float128 quad __attribute__((aligned(1)));
#else
typedef long double quad __attribute__((aligned(1)));
#endif

// MIN and MAX treat NaN and signed zeros as the Go loops do.
#define DEFINE_ARITHMETIC(T)                                                                                 \
    void dunlin_reduce_##T(enum wide_op op, uintptr_t in, uintptr_t inout, size_t n) {                       \
        const T *a = (const T *)in;                                                                          \
        T *b = (T *)inout;                                                                                   \
        for (size_t i = 0; i < n; i++) {                                                                     \
            T x = a[i], y = b[i];                                                                            \
            if (op == WIDE_SUM) {                                                                            \
                b[i] = x + y;                                                                                \
            } else if (op == WIDE_PROD) {                                                                    \
                b[i] = x * y;                                                                                \
            } else if (op == WIDE_COMPLEX_PROD) {                                                            \
                T xi = a[i + 1], yi = b[i + 1];                                                              \
                b[i] = x * y - xi * yi;                                                                      \
                b[++i] = x * yi + xi * y;                                                                    \
            } else if (__builtin_isunordered(x, y)) {                                                        \
                b[i] = __builtin_isnan(x) ? x : y;                                                           \
            } else if ((x == y ? __builtin_signbit(x) != 0 : x < y) == (op == WIDE_MIN)) {                   \
                b[i] = x;                                                                                    \
            }                                                                                                \
        }                                                                                                    \
    }                                                                                                        \
                                                                                                             \
    int dunlin_compare_##T(uintptr_t a, uintptr_t b) {                                                       \
        T x = *(const T *)a, y = *(const T *)b;                                                              \
        if (__builtin_isunordered(x, y))                                                                     \
            return !__builtin_isnan(x) - !__builtin_isnan(y);                                                \
        return (x > y) - (x < y);                                                                            \
    }

DEFINE_ARITHMETIC(extended)
DEFINE_ARITHMETIC(quad)
