package mem

// Copy copies like the built-in copy, for slices that do not overlap.
func Copy(dst, src []byte) int { return copy(dst, src) }
