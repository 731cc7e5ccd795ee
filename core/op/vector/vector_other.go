//go:build !amd64

package vector

var hasAVX2, hasAVX512 = false, false

func reduceAVX2(kernel, uintptr, uintptr, uintptr, int) {}

func reduceAVX512(kernel, uintptr, uintptr, uintptr, int) {}
