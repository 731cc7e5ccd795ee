package sched

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/core/datatype"
	"dunlin/core/op"
	"dunlin/core/std"
	"dunlin/fabric/sys/mem"
)

func TestCombiningTakesAnyPiecesAndNoMoreThanFits(t *testing.T) {
	const n = 40
	buffer := func(values []int64) datatype.Buffer {
		return datatype.Buffer{Addr: mem.Addr(values), Count: n, Type: datatype.Predefined(std.INT64_T)}
	}
	for piece := 1; piece < 200; piece++ {
		arriving, own, want := make([]int64, n+3), make([]int64, n+1), make([]int64, n+1)
		for i := range int64(n) {
			arriving[i], own[i], want[i] = -i<<40, i, -i<<40+i
		}
		arriving[n] = 1
		result := own
		if piece%2 == 0 {
			result = make([]int64, n+1)
		}
		var r transfer
		r.Buffer = buffer(result)
		r.combineWith(op.Predefined(std.SUM), buffer(own))
		for data := range slices.Chunk(mem.Bytes(mem.Addr(arriving), 8*len(arriving)), piece) {
			r.Take(data)
		}
		require.Equal(t, want, result, "in pieces of %d", piece)
	}
}
