// Package group implements MPI's ordered sets of processes. A Group never changes once it is made.
package group

import (
	"cmp"
	"slices"
	"sync/atomic"

	"dunlin/core/errs"
	"dunlin/core/std"
)

// A Process is an index into a rank's table of peers.
type Process = int32

// A Group gives each of its processes a rank.
type Group struct {
	size int
	// Evenly spaced members, as in a world or a row or column of a grid, need no list.
	first, stride Process
	members       []Process

	byProcess atomic.Pointer[[]int32] // the ranks of a large, irregular group, once it has been searched
	layout    atomic.Pointer[Layout]  // nil until needed
}

// scanLimit is the size up to which a scan beats an index.
const scanLimit = 32

// New returns the group of some distinct processes, in rank order.
func New(members []Process) *Group {
	var b builder
	for _, p := range members {
		if b.add(p); len(b.members) > 0 {
			b.size, b.members = len(members), members
			break
		}
	}
	return (*Maker)(nil).finish(&b)
}

// Range returns the group of processes 0 to n-1.
func Range(n int) *Group { return &Group{size: n, stride: 1} }

func ascending(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

// Size returns the number of members.
func (g *Group) Size() int { return g.size }

// Members returns a new list of the processes in rank order.
func (g *Group) Members() []Process {
	members := make([]Process, g.size)
	for rank := range members {
		members[rank] = g.Process(rank)
	}
	return members
}

// Process returns the member with a rank, which must be valid.
func (g *Group) Process(rank int) Process {
	if g.members != nil {
		return g.members[rank]
	}
	return g.first + Process(rank)*g.stride
}

// Rank returns the rank of p, or std.UNDEFINED if it is not a member.
func (g *Group) Rank(p Process) int {
	var rank int
	switch {
	case g.members == nil && g.stride == 1:
		if rank = int(p) - int(g.first); g.hasRank(rank) {
			return rank
		}
	case g.members == nil:
		rank = int((p - g.first) / g.stride)
	case g.Size() <= scanLimit:
		rank = slices.Index(g.members, p)
	default:
		rank = g.search(p)
	}
	if !g.hasRank(rank) || g.Process(rank) != p {
		return std.UNDEFINED
	}
	return rank
}

func (g *Group) search(p Process) int {
	if g.byProcess.Load() == nil {
		ranks := ascending(g.Size())
		slices.SortFunc(ranks, func(a, b int32) int { return cmp.Compare(g.members[a], g.members[b]) })
		g.byProcess.Store(&ranks)
	}
	ranks := *g.byProcess.Load()
	i, found := slices.BinarySearchFunc(ranks, p, func(rank int32, p Process) int {
		return cmp.Compare(g.members[rank], p)
	})
	if !found {
		return std.UNDEFINED
	}
	return int(ranks[i])
}

// Below reports whether every member's number is less than n.
func (g *Group) Below(n int) bool {
	if g.members != nil {
		return int(slices.Max(g.members)) < n
	}
	return g.size == 0 || int(max(g.first, g.Process(g.size-1))) < n
}

// Contains reports whether p is a member.
func (g *Group) Contains(p Process) bool { return g.Rank(p) != std.UNDEFINED }

func (g *Group) hasRank(rank int) bool { return uint(rank) < uint(g.size) }

// Compare returns std.IDENT, std.SIMILAR or std.UNEQUAL.
func (g *Group) Compare(other *Group) int {
	switch {
	case g.size != other.size:
		return std.UNEQUAL
	case g == other || g.first == other.first && g.stride == other.stride && slices.Equal(g.members, other.members):
		return std.IDENT
	}
	for rank := range g.size {
		if !other.Contains(g.Process(rank)) {
			return std.UNEQUAL
		}
	}
	return std.SIMILAR
}

// TranslateRanks replaces ranks of g by those that the members have in other, or std.UNDEFINED for
// those that have none. std.PROC_NULL stays as it is.
func (g *Group) TranslateRanks(ranks []int, other *Group) ([]int, error) {
	for i, rank := range ranks {
		if g.hasRank(rank) {
			ranks[i] = other.Rank(g.Process(rank))
		} else if rank != std.PROC_NULL {
			return nil, g.errNoRank("ranks1", i, rank)
		}
	}
	return ranks, nil
}

func (g *Group) errNoRank(name string, element, rank int) error {
	if g.Size() == 0 {
		return errs.Arg(std.ERR_RANK, name, "element %d names rank %d, but the group is empty", element, rank)
	}
	return errs.Arg(std.ERR_RANK, name, "element %d names rank %d, but the group has ranks 0 to %d",
		element, rank, g.Size()-1)
}

// Union is Maker.Union.
func (g *Group) Union(other *Group) *Group { return (*Maker)(nil).Union(g, other) }

// Intersection is Maker.Intersection.
func (g *Group) Intersection(other *Group) *Group { return (*Maker)(nil).Intersection(g, other) }
