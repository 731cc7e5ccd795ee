package mem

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

// Fetch starts to load all of data, which another core has written. The second-level cache can wait for
// several times as many lines at once as a copy's own loads can.
func Fetch(data []byte) {
	if len(data) >= 4*cacheLine {
		prefetchLines(&data[0], len(data))
	}
}
