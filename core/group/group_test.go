package group

import (
	"cmp"
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"dunlin/core/errs"
	"dunlin/core/std"
)

func init() { _ = flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")) }

const universe = 3 * scanLimit

// drawMembers covers all three ways to find a rank: evenly spaced, small and large groups.
func drawMembers(t *rapid.T) []Process {
	all := ascending(universe)
	stride := Process(rapid.IntRange(1, 3).Draw(t, "stride"))
	all = slices.DeleteFunc(all, func(p Process) bool { return p%stride != 0 })
	if rapid.Bool().Draw(t, "reversed") {
		slices.Reverse(all)
	}
	if rapid.Bool().Draw(t, "shuffled") {
		all = rapid.Permutation(all).Draw(t, "order")
	}
	all = all[rapid.IntRange(0, len(all)).Draw(t, "first"):]
	return all[:len(all)-rapid.IntRange(0, len(all)).Draw(t, "dropped")]
}

func rankIn(members []Process, p Process) int {
	if rank := slices.Index(members, p); rank >= 0 {
		return rank
	}
	return std.UNDEFINED
}

func split(members, by []Process) (inside, outside []Process) {
	for _, p := range members {
		if slices.Contains(by, p) {
			inside = append(inside, p)
		} else {
			outside = append(outside, p)
		}
	}
	return inside, outside
}

func requireMembers(t require.TestingT, want []Process, g *Group) {
	require.Equal(t, len(want), g.Size())
	require.True(t, slices.Equal(want, g.Members()), "want %v, got %v", want, g.Members())
	for p := Process(-1); p <= universe; p++ {
		require.Equal(t, rankIn(want, p), g.Rank(p))
	}
}

func TestSetOperationsAgainstLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawMembers(t), drawMembers(t)
		g, h := New(a), New(b)
		common, onlyA := split(a, b)
		_, onlyB := split(b, a)
		requireMembers(t, slices.Concat(a, onlyB), maker.Union(g, h))
		requireMembers(t, common, maker.Intersection(g, h))
		requireMembers(t, onlyA, maker.Difference(g, h))

		ranks, want := []int{std.PROC_NULL}, []int{std.PROC_NULL}
		for rank, p := range a {
			require.Equal(t, p, g.Process(rank))
			ranks, want = append(ranks, rank), append(want, rankIn(b, p))
		}
		got, err := g.TranslateRanks(slices.Clone(ranks), h)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestSubsetsAgainstLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := append(slices.Clone(drawMembers(t)), universe)
		rank := rapid.IntRange(0, len(members)-1)
		var ranges [][3]int
		var ranks []int
		var chosen []Process
		for range rapid.IntRange(0, 3).Draw(t, "ranges") {
			first, last, stride := rank.Draw(t, "first"), rank.Draw(t, "last"), rapid.IntRange(1, 9).Draw(t, "stride")
			if last < first {
				stride = -stride
			}
			ranges = append(ranges, [3]int{first, last, stride})
			for i := range (last-first)/stride + 1 {
				ranks, chosen = append(ranks, first+i*stride), append(chosen, members[first+i*stride])
			}
		}
		distinct, rest := split(members, chosen)
		expect := func(want []Process) func(*Group, error) {
			return func(got *Group, err error) {
				if len(distinct) < len(chosen) {
					require.Equal(t, std.ERR_RANK, errs.Class(err))
					return
				}
				require.NoError(t, err)
				requireMembers(t, want, got)
			}
		}
		g := New(members)
		expect(chosen)(maker.Incl(g, ranks))
		expect(chosen)(maker.RangeIncl(g, ranges))
		expect(rest)(maker.Excl(g, ranks))
		expect(rest)(maker.RangeExcl(g, ranges))
	})
}

func TestEvenlySpacedGroupsKeepNoList(t *testing.T) {
	column, err := maker.RangeIncl(Range(10_000), [][3]int{{9907, 0, -100}})
	require.NoError(t, err)
	assert.Nil(t, column.members)
	for _, hostOf := range []HostOf{func(p int) int { return p / 300 }, func(p int) int { return p % 7 }} {
		assert.Nil(t, New(column.Members()).Layout(hostOf).ranks)
	}
}

func TestCompare(t *testing.T) {
	assert.Equal(t, std.IDENT, Range(3).Compare(New([]Process{0, 1, 2})))
	assert.Equal(t, std.IDENT, Range(0).Compare(New(nil)))
	assert.Equal(t, std.SIMILAR, Range(3).Compare(New([]Process{2, 0, 1})))
	assert.Equal(t, std.UNEQUAL, Range(3).Compare(New([]Process{0, 1, 3})))
	assert.Equal(t, std.UNEQUAL, Range(3).Compare(Range(4)))
}

func TestOnlyComputedRanksHaveToExist(t *testing.T) {
	g, err := maker.RangeIncl(Range(4), [][3]int{{0, 5, 3}, {1, math.MaxInt, math.MaxInt}, {2, -1, math.MinInt}})
	require.NoError(t, err)
	requireMembers(t, []Process{0, 3, 1, 2}, g)
}

func TestBadArguments(t *testing.T) {
	refused := func(class int, message string) func(any, error) {
		return func(_ any, err error) {
			assert.Equal(t, class, errs.Class(err))
			assert.EqualError(t, err, message)
		}
	}
	g := Range(4)
	refused(std.ERR_RANK, "ranks: element 1 names rank 4, but the group has ranks 0 to 3")(maker.Incl(g, []int{0, 4}))
	refused(std.ERR_RANK, "ranks: element 1 names rank 2 a second time")(maker.Excl(g, []int{2, 2}))
	refused(std.ERR_RANK, "ranks1: element 0 names rank 0, but the group is empty")(Range(0).TranslateRanks([]int{0}, g))
	refused(std.ERR_ARG, "ranges: element 0 has a stride of 0")(maker.RangeIncl(g, [][3]int{{1, 1, 0}}))
	refused(std.ERR_ARG, "ranges: element 0 cannot get from 3 to 1 with a stride of 1")(maker.RangeExcl(g, [][3]int{{3, 1, 1}}))
	refused(std.ERR_RANK, "ranges: element 0 names rank 4, but the group has ranks 0 to 3")(
		maker.RangeIncl(g, [][3]int{{0, math.MaxInt, 1}}))
}

func TestAGroupMadeAgainHasTodaysLayout(t *testing.T) {
	for hosts := 1; hosts <= 3; hosts++ {
		l := maker.Union(Range(4), Range(6)).Layout(func(process int) int { return process % hosts })
		require.True(t, l == nil && hosts == 1 || l != nil && l.Hosts() == hosts)
	}
}

// maker serves all tests, so that it meets groups which differ little.
var maker Maker
