package datatype

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestTheZeroBufferIsEmpty(t *testing.T) {
	var b Buffer
	var c Cursor
	c.Reset(b.Slice(0, 0))
	Copy(b, Bytes([]byte{1}))
	run, ok := b.Contiguous()
	assert.True(t, ok && len(run) == 0)
	assert.Equal(t, both(0, 0), both(b.Span()))
	assert.Zero(t, c.Pack(make([]byte, 1))+c.Unpack(make([]byte, 1)))
}

func TestAbsoluteAddressesFromBottom(t *testing.T) {
	first, second := []byte("dun"), []byte("lin")
	scattered := must(Hindexed(form, list{3, 3}, list{int64(mem.Addr(first)), int64(mem.Addr(second))}, char))
	Copy(Buffer{Count: 1, Type: scattered}, Bytes([]byte("curlew")))
	assert.Equal(t, "cur lew", string(first)+" "+string(second))
}

func TestEveryBlockSizeAcrossSeveralStages(t *testing.T) {
	const blocks = 203
	for size := int64(1); size <= 2*longRun; size++ {
		src, dst := make([]byte, blocks*(size+1)), make([]byte, blocks*(size+3))
		want := make([]byte, len(dst))
		for i := range src {
			src[i] = byte(i%251 + 1)
		}
		for i := range int64(blocks) {
			copy(want[i*(size+3):][:size], src[i*(size+1):])
		}
		Copy(Buffer{mem.Addr(dst), 1, must(Vector(form, blocks, size, size+3, char))},
			Buffer{mem.Addr(src), 1, must(Vector(form, blocks, size, size+1, char))})
		runtime.KeepAlive(src)
		require.Equal(t, want, dst, "blocks of %d", size)
	}
}

// layouts returns typical buffers that lie in the 256 KiB at addr.
func layouts(addr uintptr) map[string]Buffer {
	squares := make(list, 4096)
	for i := range squares {
		squares[i] = int64(4*i + i*i%3)
	}
	return map[string]Buffer{
		"8 bytes":    {addr, 1, double},
		"stride 2":   {addr, 1, must(Vector(form, 8192, 1, 2, double))},
		"indexed":    {addr, 1, must(IndexedBlock(form, 1, squares, double))},
		"structures": {addr, 8192, Predefined(std.SHORT_INT)},
		"box":        {addr, 1, must(Subarray(form, list{32, 32, 32}, list{30, 30, 2}, list{1, 1, 1}, std.ORDER_C, double))},
	}
}

func TestMovingDataAllocatesNothing(t *testing.T) {
	memory, other, packed := make([]byte, 256<<10), make([]byte, 256<<10), make([]byte, 1000)
	for name, b := range layouts(mem.Addr(memory)) {
		assert.Zero(t, testing.AllocsPerRun(20, func() {
			var c Cursor
			for c.Reset(b); c.Remaining() > 0; {
				c.Pack(packed)
				c.Unpack(packed)
			}
			Copy(Buffer{mem.Addr(other), b.Count, b.Type}, b)
		}), name)
	}
	runtime.KeepAlive(memory)
}

func BenchmarkPackAndUnpack(b *testing.B) {
	memory, packed := make([]byte, 256<<10), make([]byte, 64<<10)
	for name, buffer := range layouts(mem.Addr(memory)) {
		b.Run(name, func(b *testing.B) {
			var c Cursor
			for b.Loop() {
				c.Reset(buffer)
				c.Pack(packed)
				c.Reset(buffer)
				c.Unpack(packed)
			}
		})
	}
	runtime.KeepAlive(memory)
}
