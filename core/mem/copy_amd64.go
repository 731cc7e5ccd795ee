package mem

import "golang.org/x/sys/cpu"

var hasVectorCopy = cpu.X86.HasAVX2

// vectorCopy needs n >= 160.
//
//go:noescape
func vectorCopy(dst, src *byte, n int)

// vectorStream needs dst on a cache line, and n a positive multiple of 128.
//
//go:noescape
func vectorStream(dst, src *byte, n int)

// Prefetch starts to load the cache line at addr.
func Prefetch(addr uintptr)
