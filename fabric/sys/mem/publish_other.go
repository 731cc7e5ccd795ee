//go:build !amd64

package mem

import "sync/atomic"

// Publish stores value so that whoever sees it also sees every earlier store.
func Publish(addr *uint64, value uint64) { atomic.StoreUint64(addr, value) }
