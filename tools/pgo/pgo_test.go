package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const listing = "0000000000001000 <dunlin/a.outer>:\n" +
	"    1000:\tcall   2000 <dunlin/a.middle>\n    1005:\tcall   *%rcx\n    1007:\tret\n\n" +
	"0000000000002000 <dunlin/a.middle>:\n" +
	"    2000:\tcall   3000 <dunlin/a.leaf>\n    2005:\tcall   4000 <runtime.memmove>\n    200a:\tret\n"

// The first sample is in a leaf with no frame, so it lacks middle.
const stacks = "\t3001 dunlin/a.leaf+0x1\n\t1005 dunlin/a.outer+0x5\n\n" +
	"\t4001 runtime.memmove+0x1\n\t200a dunlin/a.middle+0xa\n\t1005 dunlin/a.outer+0x5\n\n" +
	"\t5001 dunlin/a.method+0x1\n\t1007 dunlin/a.outer+0x7\n"

func TestCallsAreNamedForEveryFunctionThatTheyMayEndUpIn(t *testing.T) {
	outer, middle := function{"dunlin/a.outer", 10}, function{"dunlin/a.middle", 20}
	code := readListing(listing)
	for _, f := range []function{outer, middle} {
		for i, s := range code.sites[f.name] {
			s.within, s.line = []function{f}, f.start+1+i
		}
	}
	edges := edgesOf(code.weigh(stacks))
	require.Equal(t, map[edge]int64{
		{outer, 11, "dunlin/a.middle"}: 2, {outer, 12, "dunlin/a.method"}: 1,
		{middle, 21, "dunlin/a.leaf"}: 1, {outer, 21, "dunlin/a.leaf"}: 1,
	}, edges)
	require.NoError(t, encode(edges).CheckValid())
}

func FuzzToolsOutput(f *testing.F) {
	f.Add(listing, stacks)
	f.Fuzz(func(t *testing.T, listing, stacks string) {
		for c, weight := range readListing(listing).weigh(stacks) {
			require.True(t, isOurs(c.symbol) && isOurs(c.callee) && weight > 0)
		}
	})
}
