package mem

import "golang.org/x/sys/cpu"

var hasVectorCopy = cpu.X86.HasAVX2

// vectorCopy needs n >= 160.
//
//go:noescape
func vectorCopy(dst, src *byte, n int)
