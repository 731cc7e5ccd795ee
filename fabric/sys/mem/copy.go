package mem

import "unsafe"

// vectorCopyFrom is the size from which the built-in copy may use a string instruction. Those are
// ten times slower than a plain loop when the other core has just touched the memory.
const vectorCopyFrom = 512

// Copy copies like the built-in copy, for slices that do not overlap.
func Copy(dst, src []byte) int {
	if n := min(len(dst), len(src)); n >= vectorCopyFrom && HasVectors {
		vectorCopy(&dst[0], &src[0], n)
		return n
	}
	return copy(dst, src)
}

// Stream copies src to dst, which is as long, with stores that bypass the caches.
func Stream(dst, src []byte) {
	head := min(int(-Addr(dst)%cacheLine), len(dst))
	body := (len(dst) - head) &^ (2*cacheLine - 1)
	if body == 0 || !HasVectors {
		copy(dst, src)
		return
	}
	copy(dst[:head], src)
	vectorStream(&dst[head], &src[head], body)
	copy(dst[head+body:], src[head+body:])
}

// FetchFrom is the least data that gains from Fetch.
const FetchFrom = 4 * cacheLine

// Fetch starts to load all of data, which another core has written. The second-level cache can wait for
// several times as many lines at once as a copy's own loads can.
func Fetch(data []byte) {
	if len(data) >= FetchFrom {
		prefetchLines(&data[0], len(data))
	}
}

// StreamPadded is Stream for a dst whose last cache line may be overwritten to its end. It needs at least two lines.
func StreamPadded(dst, src []byte) {
	if !HasVectors {
		copy(dst, src)
		return
	}
	var last [cacheLine]byte
	head := int(-Addr(dst) % cacheLine)
	body := (len(dst) - head - 1) &^ (cacheLine - 1)
	copy(last[:], src[head+body:])
	streamLines(&dst[head], &src[head], body, &last)
	copy(dst[:head], src) // its line comes from the reader while the others drain
	fenceStores()
}

// Drain is Copy for a src that another core has just written. Each block is on its way while the last is copied.
func Drain(dst, src []byte) {
	const block = 4 << 10
	src = src[:min(len(dst), len(src))]
	Fetch(src[:min(len(src), block)])
	for len(src) > block {
		Fetch(src[block:min(len(src), 2*block)])
		Copy(dst, src[:block])
		dst, src = dst[block:], src[block:]
	}
	Copy(dst, src)
}

// CopyWords copies 8 to 16 bytes, which takes less time than a call does.
func CopyWords(dst, src unsafe.Pointer, n int) {
	first, last := *(*[8]byte)(src), *(*[8]byte)(unsafe.Add(src, n-8))
	*(*[8]byte)(dst), *(*[8]byte)(unsafe.Add(dst, n-8)) = first, last
}
