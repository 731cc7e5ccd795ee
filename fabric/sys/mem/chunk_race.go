//go:build race

package mem

var chunks [][]byte

// The race detector is blind outside Go's heap, where it would miss that the process's lock orders anything.
func newChunk(size int) []byte {
	chunks = append(chunks, make([]byte, size))
	return chunks[len(chunks)-1]
}
