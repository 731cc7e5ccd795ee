package vector

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2
	hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW
)

// These need a positive multiple of Unit.

func reduceAVX2(k kernel, left, right, out uintptr, bytes int)

func reduceAVX512(k kernel, left, right, out uintptr, bytes int)
