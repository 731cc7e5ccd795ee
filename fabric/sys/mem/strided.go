package mem

// CopyStrided copies as many of count values of size bytes as suit vector instructions, and returns their
// number. It may read the gaps between them, and writes to none. Only every other value is worth it: at
// wider strides a plain loop is as fast.
func CopyStrided(dst, dstStride, src, srcStride uintptr, size, count int64) int64 {
	if count <= 8 || size != 4 && size != 8 {
		return 0
	}
	count = (count - 1) &^ 7 // the last value has no gap after it
	switch packed := uintptr(size); {
	case dstStride == packed && srcStride == 2*packed && HasVectors:
		packAlternate(dst, src, size, size*count)
	case srcStride == packed && dstStride == 2*packed && hasMaskedStores:
		unpackAlternate(dst, src, size, size*count)
	default:
		return 0
	}
	return count
}
