package mem

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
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

func TestStridedCopyAgreesWithALoop(t *testing.T) {
	source := make([]byte, 2048)
	_, _ = rand.NewChaCha8([32]byte{}).Read(source)
	for _, shape := range [][3]int{{4, 4, 8}, {4, 8, 4}, {8, 8, 16}, {8, 16, 8}, {8, 8, 24}, {2, 2, 4}} {
		size, to, from := shape[0], shape[1], shape[2]
		for count := range 50 {
			got := bytes.Repeat([]byte{0xff}, len(source))
			want := bytes.Clone(got)
			done := int(CopyStrided(Addr(got[1:]), uintptr(to), Addr(source[3:]), uintptr(from), int64(size), int64(count)))
			for i := range done {
				copy(want[1+i*to:][:size], source[3+i*from:])
			}
			if !bytes.Equal(got, want) || done > 0 && done >= count {
				t.Fatalf("wrong copy of %d of %d values with size and strides %v", done, count, shape)
			}
		}
	}
}

func TestStreamPaddedWritesOnlyItsOwnLines(t *testing.T) {
	const guard = 0xee
	src := make([]byte, 9000)
	for i := range src {
		src[i] = byte(i % 199)
	}
	for size := 2 * cacheLine; size < len(src); size += 1 + size/50 {
		for _, offset := range []int{0, 24, 40} {
			memory := bytes.Repeat([]byte{guard}, size+5*cacheLine)
			start := cacheLine + int(-Addr(memory)%cacheLine) + offset
			StreamPadded(memory[start:start+size], src[:size])
			drained := make([]byte, size)
			Drain(drained, memory[start:])
			require.Equal(t, src[:size], drained)
			require.EqualValues(t, guard, memory[start-1])
			require.EqualValues(t, guard, memory[start-offset+(offset+size+cacheLine-1)&^(cacheLine-1)])
		}
	}
}
