//go:build !amd64

package futex

import "golang.org/x/sys/unix"

// CurrentThread returns a number that changes if the caller moves to another of the C library's threads.
func CurrentThread() uintptr { return uintptr(unix.Gettid()) }
