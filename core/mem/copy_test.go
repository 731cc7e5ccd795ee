package mem

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestCopyAgreesWithTheBuiltIn(t *testing.T) {
	source := make([]byte, 4096)
	_, _ = rand.NewChaCha8([32]byte{}).Read(source)
	for length := vectorCopyFrom - 2; length < vectorCopyFrom+260; length++ {
		for offset := range 33 {
			got, want := make([]byte, length+200), make([]byte, length+200)
			from := source[offset*7%32:][:length]
			if Copy(got[offset:], from) != copy(want[offset:], from) || !bytes.Equal(got, want) {
				t.Fatalf("wrong copy of %d bytes to offset %d", length, offset)
			}
			clear(got)
			if Stream(got[offset:][:length], from); !bytes.Equal(got, want) {
				t.Fatalf("wrong stream of %d bytes to offset %d", length, offset)
			}
		}
	}
}
