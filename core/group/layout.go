package group

import (
	"cmp"
	"slices"
)

// HostOf returns a number that the processes of one host share.
type HostOf = func(process int) int

// A Layout is how a group lies on several hosts. They are numbered from 0 in the order of their
// lowest ranks, and a rank's place counts the lower ranks on its host. Host order lists the ranks by
// host, and then by place.
type Layout struct {
	// Fewest and Most are the numbers of ranks on the emptiest and the fullest host.
	Fewest, Most int

	starts []int32 // each host's first position in host order, and the end
	// The two usual placements need no table of ranks.
	blocked, cyclic bool
	ranks           []int32 // by position
	positions       []int32 // by rank
}

// Layout returns the group's layout, or nil if it is within one host. The first call works it out.
func (g *Group) Layout(hostOf HostOf) *Layout {
	l := g.layout.Load()
	if l == nil {
		g.layout.CompareAndSwap(nil, cmp.Or(newLayout(g.size, func(rank int) int { return hostOf(int(g.Process(rank))) }), oneHost))
		l = g.layout.Load()
	}
	if l == oneHost {
		return nil
	}
	return l
}

var oneHost = new(Layout)

func newLayout(size int, hostOf func(rank int) int) *Layout {
	elsewhere := 1
	for elsewhere < size && hostOf(elsewhere) == hostOf(0) {
		elsewhere++
	}
	if elsewhere >= size {
		return nil
	}
	l := &Layout{blocked: true, cyclic: true}
	numbers := map[int]int{}
	var sizes []int32
	var host, previous int
	for rank := range size {
		if name := hostOf(rank); rank == 0 || name != previous {
			var known bool
			if host, known = numbers[name]; !known {
				host = len(sizes)
				numbers[name], sizes = host, append(sizes, 0)
				l.cyclic = l.cyclic && host == rank
			}
			previous = name
		}
		sizes[host]++
		l.blocked = l.blocked && host == len(sizes)-1
		l.cyclic = l.cyclic && host == rank%len(sizes)
	}
	l.Fewest, l.Most, l.starts = int(slices.Min(sizes)), int(slices.Max(sizes)), make([]int32, len(sizes)+1)
	for host, n := range sizes {
		l.starts[host+1] = l.starts[host] + n
	}
	if !l.blocked && !l.cyclic {
		l.ranks, l.positions = make([]int32, size), make([]int32, size)
		next := slices.Clone(l.starts)
		for rank := range size {
			position := &next[numbers[hostOf(rank)]]
			l.ranks[*position], l.positions[rank] = int32(rank), *position
			*position++
		}
	}
	return l
}

// Hosts returns the number of hosts.
func (l *Layout) Hosts() int { return len(l.starts) - 1 }

// Blocked reports whether host order is rank order.
func (l *Layout) Blocked() bool { return l.blocked }

// Start returns the position in host order of a host's first rank.
func (l *Layout) Start(host int) int { return int(l.starts[host]) }

// Size returns the number of ranks on a host.
func (l *Layout) Size(host int) int { return int(l.starts[host+1] - l.starts[host]) }

// Rank returns the rank at a place on a host.
func (l *Layout) Rank(host, place int) int {
	switch {
	case l.blocked:
		return l.Start(host) + place
	case l.cyclic:
		return place*l.Hosts() + host
	}
	return int(l.ranks[l.Start(host)+place])
}

// Locate is the inverse of Rank.
func (l *Layout) Locate(rank int) (host, place int) {
	if l.cyclic {
		return rank % l.Hosts(), rank / l.Hosts()
	}
	position := int32(rank)
	if !l.blocked {
		position = l.positions[rank]
	}
	host, first := slices.BinarySearch(l.starts, position)
	if !first {
		host--
	}
	return host, int(position) - l.Start(host)
}
