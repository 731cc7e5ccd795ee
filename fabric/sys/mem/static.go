package mem

import (
	"sync"
	"unsafe"
)

const (
	cacheLine   = 64
	staticChunk = 256 << 10
)

var static struct {
	sync.Mutex
	unused []byte
}

// Static returns a zeroed T outside Go's heap, on a cache line of its own, for state that C or the
// kernel also uses. T must hold no Go pointers. It lasts as long as the process.
func Static[T any]() *T {
	var zero *T
	size := (int(unsafe.Sizeof(*zero)) + cacheLine - 1) &^ (cacheLine - 1)
	static.Lock()
	defer static.Unlock()
	if len(static.unused) < size {
		static.unused = newChunk(max(size, staticChunk))
	}
	value := At[T](Addr(static.unused))
	static.unused = static.unused[size:]
	return value
}

// StaticAddr returns the address of a value that lives outside Go's heap.
func StaticAddr[T any](value *T) uintptr { return uintptr(unsafe.Pointer(value)) }
