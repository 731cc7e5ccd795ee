package datatype

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dunlin/core/std"
)

func both(a, b int64) [2]int64 { return [2]int64{a, b} }

func TestBoundsFollowTheTypeMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawType(t)
		low, high := s.model.data().span()
		require.EqualValues(t, len(s.model.offsets()), s.Size())
		require.Equal(t, both(s.model.bounds()), both(s.Extent()))
		require.Equal(t, both(low, high-low), both(s.TrueExtent()))
		if s.Dense() {
			require.True(t, gapFree(s.model.block(3, 0).offsets()))
		}
	})
}

func TestBufferViewsFollowTheTypeMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawBuffer(t)
		low, high := p.model.span()
		require.Equal(t, both(low, high-low), both(p.Span()))
		if run, ok := p.Contiguous(); ok {
			require.True(t, gapFree(p.offsets))
			require.Equal(t, p.packed(), append([]byte{}, run...))
		}
		first := between(t, 0, p.Count, "first")
		rest := p.Slice(first, p.Count-first)
		got := make([]byte, rest.Size())
		Copy(Bytes(got), rest)
		require.Equal(t, p.packed()[first*p.Type.Size():], got)
	})
}

// inPieces passes all of packed to move, cut at random places.
func inPieces(t *rapid.T, packed []byte, c *Cursor, move func([]byte) int) {
	done := 0
	cuts := rapid.SliceOfN(rapid.IntRange(0, len(packed)), 0, 8).Draw(t, "cuts")
	slices.Sort(cuts)
	for _, cut := range append(cuts, len(packed)) {
		require.Equal(t, cut-done, move(packed[done:cut]))
		require.EqualValues(t, len(packed)-cut, c.Remaining())
		done = cut
	}
	require.Zero(t, move(make([]byte, 8)))
}

func TestPackResumesAtAnyByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawBuffer(t)
		want, got := p.packed(), make([]byte, p.Size())
		var c Cursor
		c.Reset(p.Buffer)
		inPieces(t, got, &c, c.Pack)
		require.Equal(t, want, got)

		position := between(t, 0, p.Size(), "position")
		c.SetPosition(position)
		require.Equal(t, want[position:], got[:c.Pack(got)])
		runtime.KeepAlive(p.memory)
	})
}

func TestUnpackResumesAtAnyByteAndTouchesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawReceiver(t)
		packed := noise(t, len(p.offsets))
		want := p.afterUnpacking(packed)
		var c Cursor
		c.Reset(p.Buffer)
		inPieces(t, packed, &c, c.Unpack)
		require.Equal(t, want, p.memory)
	})
}

func TestCopyBetweenAnyTwoLayouts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dst, src := drawReceiver(t), drawBuffer(t)
		want := dst.afterUnpacking(src.packed())
		Copy(dst.Buffer, src.Buffer)
		require.Equal(t, want, dst.memory)
		runtime.KeepAlive(src.memory)
	})
}

func TestElementsCountTheTypeMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawType(t)
		elements := s.model.block(3, 0).data()
		n := between(t, 0, int64(len(elements)), "elements")
		size := int64(len(elements[:n].offsets()))
		require.Equal(t, n, s.Elements(size))
		require.Equal(t, size, must(s.SizeOfElements(n)))
		if n > 0 && elements[n-1].size() > 1 {
			require.EqualValues(t, std.UNDEFINED, s.Elements(size-1))
		}
		if perItem := int64(len(elements) / 3); n == 0 || n%perItem == 0 {
			require.Equal(t, n/max(perItem, 1), s.Count(size))
		} else {
			require.EqualValues(t, std.UNDEFINED, s.Count(size))
		}
	})
}

func TestExternal32FollowsTheTypeMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawReceiver(t)
		want := []byte{}
		for _, e := range p.model {
			native, n := p.memory[p.origin+e.at:][:modelScalars[e.id].size], modelScalars[e.id].external
			for i := range native[n:] { // make it fit
				native[n:][i] = extension(Predefined(e.id).kind, native[n-1])
			}
			value := slices.Clone(native[:n])
			slices.Reverse(value)
			if e.id == std.COMPLEX { // the real part stays first
				value = slices.Concat(value[4:], value[:4])
			}
			want = append(want, value...)
		}
		got := make([]byte, p.Count*p.Type.ExternalSize())
		require.EqualValues(t, len(want), must(PackExternal(got, p.Buffer)))
		require.Equal(t, want, got)

		other := noise(t, len(want))
		require.EqualValues(t, len(want), must(UnpackExternal(p.Buffer, other)))
		must(PackExternal(got, p.Buffer))
		require.Equal(t, other, got)
		runtime.KeepAlive(p.memory)
	})
}

func TestATypeBuiltAgainKeepsNothingOfItsPast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		used := new(Type)
		for range 4 {
			want := drawType(t).Type
			if r := &want.recipe; !want.IsPredefined() {
				d := used.describe(r.combiner, r.form, nil, 0, 0, 0, 0).with(r.numbers)
				used.recipe.types = append(used.recipe.types[:0], r.types...)
				require.True(t, d.Repeats(want))
				require.Equal(t, want.Hash(), used.Hash())
				must(d.Build())
				require.Equal(t, want.shape, used.shape)
				summary := func(t *Type) []any {
					return []any{t.lb, t.extent, t.dense, t.solid, t.fewItems, t.basic, t.elements, t.externalSize, t.Digest(t.size)}
				}
				require.Equal(t, summary(want), summary(used))
			}
		}
	})
}

func TestRepeatedArgumentsGiveTheSameType(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		used, member := new(Type), new(Type)
		for range 20 {
			must(member.AsContiguous(form, between(t, 1, 2, "member"), char).Build())
			old, count := rapid.SampledFrom([]*Type{double, double, member}).Draw(t, "old"), between(t, 2, 3, "count")
			describe := rapid.SampledFrom([]func(*Type, Form, int64, int64, int64, *Type) Draft{(*Type).AsVector, (*Type).AsHvector}).Draw(t, "constructor")
			if draft := describe(used, form, count, 1, 16, old); rapid.Bool().Draw(t, "built") {
				require.Equal(t, must(describe(new(Type), form, count, 1, 16, old).Build()).shape, must(draft.Build()).shape)
			}
		}
	})
}
