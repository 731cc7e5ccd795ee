package op

// #include "wide.h"
import "C"

import "dunlin/core/std"

func wideOp(id int) uint32 {
	switch id {
	case std.SUM:
		return C.WIDE_SUM
	case std.PROD:
		return C.WIDE_PROD
	case std.MIN:
		return C.WIDE_MIN
	}
	return C.WIDE_MAX
}

func wideComplexOp(id int) uint32 {
	if id == std.SUM {
		return C.WIDE_SUM
	}
	return C.WIDE_COMPLEX_PROD
}

func reduceExtended(id int, in, inout uintptr, n int) {
	C.dunlin_reduce_extended(wideOp(id), C.uintptr_t(in), C.uintptr_t(inout), C.size_t(n))
}

func reduceComplexExtended(id int, in, inout uintptr, n int) {
	C.dunlin_reduce_extended(wideComplexOp(id), C.uintptr_t(in), C.uintptr_t(inout), C.size_t(2*n))
}

func reduceQuads(id int, in, inout uintptr, n int) {
	C.dunlin_reduce_quad(wideOp(id), C.uintptr_t(in), C.uintptr_t(inout), C.size_t(n))
}

func reduceComplexQuads(id int, in, inout uintptr, n int) {
	C.dunlin_reduce_quad(wideComplexOp(id), C.uintptr_t(in), C.uintptr_t(inout), C.size_t(2*n))
}

func compareExtended(a, b uintptr) int {
	return int(C.dunlin_compare_extended(C.uintptr_t(a), C.uintptr_t(b)))
}

func compareQuads(a, b uintptr) int {
	return int(C.dunlin_compare_quad(C.uintptr_t(a), C.uintptr_t(b)))
}
