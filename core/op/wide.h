// Arithmetic on the floating-point formats that Go lacks: the x87's and IEEE binary128.
#ifndef DUNLIN_OP_WIDE_H
#define DUNLIN_OP_WIDE_H

#include <stddef.h>
#include <stdint.h>

enum wide_op { WIDE_SUM, WIDE_PROD, WIDE_MIN, WIDE_MAX, WIDE_COMPLEX_PROD };

// These take n real numbers, of which a complex number is two.
void dunlin_reduce_extended(enum wide_op op, uintptr_t in, uintptr_t inout, size_t n);
void dunlin_reduce_quad(enum wide_op op, uintptr_t in, uintptr_t inout, size_t n);

// These return -1, 0 or 1, and put NaN first.
int dunlin_compare_extended(uintptr_t a, uintptr_t b);
int dunlin_compare_quad(uintptr_t a, uintptr_t b);

#endif
