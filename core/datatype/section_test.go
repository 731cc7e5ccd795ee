package datatype

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func packed(b Buffer) []byte {
	data := make([]byte, b.Size())
	Copy(Bytes(data), b)
	return data
}

// A view must pack to what the datatype packs from a gap-free copy of the section.
func TestSectionViewAgreesWithACopy(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 0))
	memory := make([]byte, 1<<16)
	for i := range memory {
		memory[i] = byte(random.Uint32())
	}
	viewed := 0
	for range 2000 {
		s := Section{Addr: mem.Addr(memory[len(memory)/2:]), Element: 1 + random.Int64N(9)}
		offsets := []int64{int64(len(memory) / 2)}
		for range 1 + random.IntN(3) {
			count, stride, before := 1+random.Int64N(6), random.Int64N(600)-300, len(offsets)
			s.Counts, s.Strides = append(s.Counts, count), append(s.Strides, stride)
			for i := range int(count-1) * before {
				offsets = append(offsets, offsets[i]+stride)
			}
		}
		var flat []byte
		for _, offset := range offsets {
			flat = append(flat, memory[offset:][:s.Element]...)
		}
		require.Equal(t, flat, packed(s.Whole()))

		vector, err := Hvector(false, random.Int64N(4), 1+random.Int64N(3), random.Int64N(12), Predefined(std.SHORT))
		require.NoError(t, err)
		item, err := Struct(false, []int64{1, random.Int64N(3)}, []int64{random.Int64N(20), random.Int64N(20) - 1}, []*Type{vector, Predefined(std.INT)})
		require.NoError(t, err)
		want := Buffer{mem.Addr(flat), random.Int64N(4), item}
		view, err := s.View(want.Count, item)
		if offset, length := want.Span(); offset < 0 || offset+length > s.Size() {
			require.Error(t, err)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, packed(want), packed(view))
		require.Equal(t, item.Elements(want.Size()), view.Type.Elements(view.Size()))
		runtime.KeepAlive(flat)
		viewed++
	}
	runtime.KeepAlive(memory)
	require.Greater(t, viewed, 500)
}

func TestRememberedViewsAreTheSame(t *testing.T) {
	random, known := rand.New(rand.NewPCG(9, 0)), new(ViewCache)
	for range 5000 {
		s := Section{Addr: uintptr(random.Uint32()), Element: 4 << random.IntN(2),
			Counts: []int64{2 + random.Int64N(2), 2}, Strides: []int64{16, 100 + 4*random.Int64N(2)}}
		count, item := 3+random.Int64N(2), Predefined([]int{std.INT, std.SHORT}[random.IntN(2)])
		want := must(s.View(count, item))
		s.Cache = known
		got := must(s.View(count, item))
		require.Equal(t, want.AppendTo(nil), got.AppendTo(nil))
		require.Same(t, got.Type, must(s.View(count, item)).Type)
	}
}
