//go:build !race

package mem

func newChunk(size int) []byte { return mapPrivate(size) }
