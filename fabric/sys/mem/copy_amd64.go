package mem

import "golang.org/x/sys/cpu"

// HasVectors is set where there is AVX2.
var HasVectors = cpu.X86.HasAVX2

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

// streamLines is vectorStream for a positive multiple of 64, and then for one more line. It needs fenceStores.
//
//go:noescape
func streamLines(dst, src *byte, n int, last *[cacheLine]byte)

// fenceStores orders streaming stores before any that follow.
func fenceStores()

// Claim starts to take the lines of n > 0 bytes from other cores, to write them.
func Claim(addr uintptr, n int)

// Demote pushes the lines of n > 0 bytes out to the shared cache. It needs Demotes.
func Demote(addr uintptr, n int)

// Pause passes the time between two polls of a word that another core will write.
func Pause()

// prefetchLines needs n > 0.
//
//go:noescape
func prefetchLines(data *byte, n int)

// timeLoad returns the clock's ticks.
func timeLoad(addr uintptr) uint64

// evict takes a line out of every cache.
func evict(addr uintptr)

var hasMaskedStores = cpu.X86.HasAVX512F

// These need a positive multiple of 32 packed bytes.

func packAlternate(dst, src uintptr, size, bytes int64)

func unpackAlternate(dst, src uintptr, size, bytes int64)
