//go:build !amd64 || race

package futex

import "sync/atomic"

// storeRelease stores value after every earlier access.
func storeRelease(word *uint32, value uint32) { atomic.StoreUint32(word, value) }
