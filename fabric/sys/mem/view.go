// Package mem is the core's access to raw memory: views of the program's buffers, which enter
// Go as integers, a copy tuned for shared memory, and scratch space.
package mem

import "unsafe"

// FirstAddress is the lowest address that a program's data can have. Null pointers and MPI's sentinels lie below it.
const FirstAddress = 4096

// At returns the T at addr. Addresses stay integers until they are used, because MPI's
// sentinels, such as (void *)1, abort the runtime when it finds them in a pointer.
func At[T any](addr uintptr) *T {
	return *(**T)(unsafe.Pointer(&addr))
}

// Slice returns the n values of type T at addr. With n = 0, addr may be anything.
func Slice[T any](addr uintptr, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice(At[T](addr), n)
}

// Bytes returns the n bytes at addr.
func Bytes(addr uintptr, n int) []byte { return Slice[byte](addr, n) }

// Addr returns the address of a slice's first element. It moves the slice to the heap, where it
// stays put; the caller keeps it alive for as long as the address is in use.
func Addr[T any](s []T) uintptr {
	if never {
		escaped = unsafe.Pointer(unsafe.SliceData(s))
	}
	return uintptr(unsafe.Pointer(unsafe.SliceData(s)))
}

// The compiler cannot tell that never stays false, so what may be stored in escaped escapes.
var (
	never   bool
	escaped unsafe.Pointer //nolint:unused // only the store matters
)

// Integer returns the signed integer of 4 or 8 bytes at addr.
func Integer(addr, width uintptr) int64 {
	if width == 4 {
		return int64(*At[int32](addr))
	}
	return *At[int64](addr)
}
