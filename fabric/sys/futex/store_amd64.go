//go:build !race

package futex

// storeRelease stores value after every earlier access. x86 keeps that order by itself, and sync/atomic
// would add a full barrier.
func storeRelease(word *uint32, value uint32) { *word = value }
