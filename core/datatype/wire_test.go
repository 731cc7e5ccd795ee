package datatype

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestABufferSurvivesTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawBuffer(t)
		if p.Size() == 0 {
			return
		}
		r := Reader{Rest: p.AppendTo(nil)}
		b := r.Buffer()
		require.Equal(t, Reader{Rest: []byte{}}, r)
		require.True(t, p.Type.Basic() == nil || p.Type.Basic() == b.Type.Basic())
		low, length := p.Span()
		theirLow, theirLength := b.Span()
		require.Equal(t, both(int64(p.Addr)+low, length), both(int64(b.Addr)+theirLow, theirLength))

		got := make([]byte, b.Size())
		Copy(Bytes(got), b)
		require.Equal(t, p.packed(), got)
		got = got[:0]
		for addr, length := range b.Runs {
			got = append(got, mem.Bytes(addr, int(length))...)
		}
		require.Equal(t, p.packed(), got)
	})
}

func TestUnnamedElementsKeepTheirRepresentation(t *testing.T) {
	pair := ValueIndex(Predefined(std.DOUBLE), Predefined(std.INT64_T))
	for sent, want := range map[*Type]*Type{must(F90Real(15, std.UNDEFINED)): Predefined(std.DOUBLE), pair: pair} {
		r := Reader{Rest: Buffer{4096, 3, sent}.AppendTo(nil)}
		require.Same(t, want, r.Buffer().Type.Basic())
	}
}

func FuzzReader(f *testing.F) {
	f.Add(Buffer{0, 2, must(Vector(Ordinary, 3, 1, 2, Predefined(std.DOUBLE_INT)))}.AppendTo(nil))
	f.Fuzz(func(t *testing.T, wire []byte) {
		r := Reader{Rest: wire}
		require.NotNil(t, r.Buffer().Type)
		require.True(t, r.Failed || len(r.Rest) < len(wire))
	})
}
