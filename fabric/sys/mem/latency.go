package mem

import (
	"slices"
	"sync"
)

// Far reports whether loading the word at addr, which another core has just written, takes nearly as
// long as a load from memory. That is so between sockets and between core complexes. A virtual machine
// hides which cores those are, and changes them, so only a clock can tell. On Intel's processors it cannot:
// there every such load is that slow, and streaming stores are slower still.
func Far(addr uintptr) bool {
	if OnIntel {
		return false
	}
	limit := farTicks()
	return timeLoad(addr) > limit
}

var farTicks = sync.OnceValue(func() uint64 {
	addr := StaticAddr(Static[uint64]())
	var cached, uncached [16]uint64
	for i := range cached {
		*At[uint64](addr) = 1
		cached[i] = timeLoad(addr)
		evict(addr)
		uncached[i] = timeLoad(addr)
	}
	return (slices.Min(cached[:]) + 2*slices.Min(uncached[:])) / 3
})
