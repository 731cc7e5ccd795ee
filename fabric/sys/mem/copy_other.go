//go:build !amd64

package mem

import "unsafe"

// HasVectors is set where there is AVX2.
const HasVectors = false

func vectorCopy(dst, src *byte, n int) { copy(unsafe.Slice(dst, n), unsafe.Slice(src, n)) }

func vectorStream(dst, src *byte, n int) { vectorCopy(dst, src, n) }

// Prefetch starts to load the cache line at addr, where the processor has a way to.
func Prefetch(uintptr) {}

func streamLines(_, _ *byte, _ int, _ *[cacheLine]byte) {}

func fenceStores() {}

// Claim starts to take the lines of n bytes from other cores, where the processor has a way to.
func Claim(uintptr, int) {}

// Demote pushes the lines of n bytes out to the shared cache, where the processor has a way to.
func Demote(uintptr, int) {}

// Pause passes the time between two polls of a word that another core will write.
func Pause() {}

func prefetchLines(*byte, int) {}

func timeLoad(uintptr) uint64 { return 0 }

func evict(uintptr) {}

const hasMaskedStores = false

func packAlternate(_, _ uintptr, _, _ int64) {}

func unpackAlternate(_, _ uintptr, _, _ int64) {}

// OnIntel is set on Intel's processors.
const OnIntel = false

// These tune the use of caches, which has been done only for amd64.
const (
	Demotes           = false
	SlowBetweenCaches = true
	Reclaims          = false
)
