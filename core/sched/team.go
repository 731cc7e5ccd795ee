package sched

import (
	"dunlin/core/datatype"
	"dunlin/core/group"
	"dunlin/core/p2p"
)

// A Team is the ranks that an algorithm runs over, numbered from 0, and the schedule to write into.
// Messages between two ranks match in the order written.
type Team struct {
	*Schedule
	Rank, Size int // Rank means nothing in a remote team
	view
}

// A view says who a team's members are. It is one word, because the compiler keeps a struct in
// registers only up to four, and teams are passed on at every step.
type view struct {
	channel uint8
	part    part
	at      int32 // the part's host or place
}

const subsetChannel = uint8(p2p.Creation)

// A part says which of a group's ranks are in a team.
type part uint8

const (
	whole part = iota
	oneHost
	onePerHost
)

// Local returns this rank's group of the communicator.
func (s *Schedule) Local() Team {
	return Team{Schedule: s, Rank: int(s.context.Rank), Size: s.context.Local.Group.Size(), view: view{channel: uint8(p2p.LocalCollective)}}
}

// Remote returns the other group of an intercommunicator.
func (s *Schedule) Remote() Team {
	return Team{Schedule: s, Size: s.context.Remote.Group.Size(), view: view{channel: uint8(p2p.Collective)}}
}

// Subset returns some of a communicator's ranks, of which this one is ranks[own]. They make a new
// communicator without the others, so their messages have a channel of their own.
// A schedule has at most one subset.
func (s *Schedule) Subset(ranks []int32, own int) Team {
	s.subset = ranks
	return Team{Schedule: s, Rank: own, Size: len(ranks), view: view{channel: subsetChannel}}
}

// SetLayout says how the local team, or the subset, lies on the hosts. Without it they are on one.
func (s *Schedule) SetLayout(l *group.Layout) { s.layout = l }

// Networked reports whether the team spans hosts.
func (t Team) Networked() bool { return t.layout != nil && t.part != oneHost }

// Layout returns the team's layout, if it spans hosts and has several ranks on some. Otherwise it is nil.
func (t Team) Layout() *group.Layout {
	if t.layout == nil || t.part != whole || t.layout.Most == 1 {
		return nil
	}
	return t.layout
}

// Within returns the ranks on this one's host, numbered by place. The team must have a Layout.
func (t Team) Within() Team {
	host, place := t.layout.Locate(t.Rank)
	return Team{Schedule: t.Schedule, Rank: place, Size: t.layout.Size(host), view: view{t.channel, oneHost, int32(host)}}
}

// Across returns the rank at a place on each host, numbered by host. On a host with too few ranks
// the count starts over. Only those ranks may send and receive in it. The team must have a Layout.
func (t Team) Across(place int) Team {
	host, _ := t.layout.Locate(t.Rank)
	return Team{Schedule: t.Schedule, Rank: host, Size: t.layout.Hosts(), view: view{t.channel, onePerHost, int32(place)}}
}

// Send starts to send b to a member.
func (t Team) Send(b datatype.Buffer, to int) { t.transfer(send, to).src = b }

// Swap starts to send one buffer to a member, and to receive another from it.
func (t Team) Swap(out, in datatype.Buffer, with int) {
	st := t.transfer(send, with)
	st.src, st.mutual = out, true
	t.Receive(in, with)
}

// Receive starts to receive b from a member.
func (t Team) Receive(b datatype.Buffer, from int) { t.transfer(receive, from).dst = b }

func (t Team) transfer(a action, member int) *step {
	st := t.add(a)
	st.channel, st.rank = t.channel, t.commRank(member)
	return st
}

func (t Team) commRank(member int) int32 {
	if t.part == whole && t.channel != subsetChannel { // kept apart, to be inlined
		return int32(member)
	}
	return t.translate(member)
}

func (t Team) translate(member int) int32 {
	switch t.part {
	case oneHost:
		member = t.layout.Rank(int(t.at), member)
	case onePerHost:
		member = t.layout.Rank(member, int(t.at)%t.layout.Size(member))
	}
	if t.channel == subsetChannel {
		return t.subset[member]
	}
	return int32(member)
}
