package sched

import (
	"dunlin/core/datatype"
	"dunlin/core/p2p"
)

// A Team is the ranks that an algorithm runs over, numbered from 0, and the schedule to write into.
// Messages between two ranks match in the order written.
type Team struct {
	*Schedule
	Rank, Size int // Rank means nothing in a remote team

	channel p2p.Channel
	ranks   []int32 // the communicator's rank for each member; nil if the same
}

// Local returns this rank's group of the communicator.
func (s *Schedule) Local() Team {
	return Team{Schedule: s, Rank: int(s.context.Rank), Size: s.context.Local.Group.Size(), channel: p2p.LocalCollective}
}

// Remote returns the other group of an intercommunicator.
func (s *Schedule) Remote() Team {
	return Team{Schedule: s, Size: s.context.Remote.Group.Size(), channel: p2p.Collective}
}

// Subset returns some of a communicator's ranks, of which this one is ranks[own]. They make a new
// communicator without the others, so their messages have a channel of their own.
func (s *Schedule) Subset(ranks []int32, own int) Team {
	return Team{Schedule: s, Rank: own, Size: len(ranks), channel: p2p.Creation, ranks: ranks}
}

// Send starts to send b to a member.
func (t Team) Send(b datatype.Buffer, to int) {
	if !t.mute {
		t.steps = append(t.steps, step{action: send, channel: t.channel, rank: t.commRank(to), src: b})
	}
}

// Receive starts to receive b from a member.
func (t Team) Receive(b datatype.Buffer, from int) {
	t.steps = append(t.steps, step{action: receive, channel: t.channel, rank: t.commRank(from), dst: b})
}

func (t Team) commRank(member int) int32 {
	if t.ranks == nil {
		return int32(member)
	}
	return t.ranks[member]
}
