package p2p

import (
	"fmt"
	"slices"

	"dunlin/core/deadlock"
	"dunlin/core/group"
	"dunlin/core/match"
	"dunlin/fabric/sys/settings"
)

// Needs collects what a long wait is waiting for. Whatever a wait leaves out can only hide a deadlock,
// except that one with Any must list everything that could end it. A wait that lists only transfers and
// messages may sleep until one of those has ended or come.
type Needs struct {
	// Any is set if one need is enough.
	Any bool

	engine   *Engine
	sleeper  *sleeper // if set, the needs become its events, or are unknown
	needs    []deadlock.Need
	known    map[needKey]bool
	unknown  bool
	receives []Address // of the program's
	hints    []string
}

// Of the needs that only the same ranks can meet, one stands for all.
type needKey struct {
	members  *group.Group
	rank     int32
	internal bool
	offered  bool
}

const mostTexts, mostHints = 32, 2

// Unknown adds something that may happen whatever the other ranks do.
func (n *Needs) Unknown() { n.unknown = true }

// Hint adds a line to any report about the wait.
func (n *Needs) Hint(format string, args ...any) {
	n.hints = append(n.hints, fmt.Sprintf(format, args...))
}

// Transfer adds a send or receive, unless it is done.
func (n *Needs) Transfer(r *Request) {
	offered := r.state == awaiting && n.engine.offerable(r)
	switch {
	case r.Done():
	case n.sleeper != nil:
		n.await(event{request: r})
	case r.Context == nil || r.Channel == PointToPoint && r.state != posted && r.state != awaiting:
		n.Unknown() // it is under way
	case r.internal():
		n.add(r.Address, deadlock.Need{Internal: true, Offered: offered}, nil)
	case r.state == posted:
		n.Message(r.Address)
	default:
		small := offered && r.size <= EagerLimit
		n.add(r.Address, deadlock.Need{Internal: small, Offered: offered}, func() string {
			why := "MPI need not buffer a send"
			switch {
			case r.Synchronous:
				why = "the send is synchronous"
			case n.engine.config.Budget == 0:
				why += ", and none is buffered with " + settings.UnexpectedMiB.Name + "=0: unset that to get past this"
			case !offered:
				why += fmt.Sprintf(", and Dunlin buffers up to %d bytes; with %s=1 it buffers any size", BufferedLimit, settings.Tolerate.Name)
			case small:
				why = "it has no room left for unexpected messages"
			}
			return fmt.Sprintf("%s to receive %d bytes with tag %d on %s (%s)", n.who(r.Address), r.size, r.Tag, n.engine.watch.Label(r.Context), why)
		})
	}
}

// Transfers adds the sends and receives whose watchers are wanted.
func (n *Needs) Transfers(wanted func(Watcher) bool) {
	if n.sleeper != nil {
		n.Unknown() // the wait may not need them all
		return
	}
	found := false
	for r := range n.engine.unfinished {
		if wanted(r.Watcher) {
			n.Transfer(r)
			found = true
		}
	}
	n.unknown = n.unknown || !found
}

// Message adds the arrival of a message of the program's.
func (n *Needs) Message(a Address) {
	if n.sleeper != nil {
		n.await(event{queues: a.Context.queuesOf(a.Channel), source: a.Rank, tag: a.Tag})
		return
	}
	if len(n.receives) < mostTexts {
		n.receives = append(n.receives, a)
	}
	n.add(a, deadlock.Need{}, func() string {
		tag := "any tag"
		if a.Tag != match.AnyTag {
			tag = fmt.Sprint("tag ", a.Tag)
		}
		return fmt.Sprintf("a message from %s with %s on %s", n.who(a), tag, n.engine.watch.Label(a.Context))
	})
}

// Progress adds something that needs the progress of a rank of a context, or of any one of them.
// In the text, %s stands for the rank and then for the context.
func (n *Needs) Progress(c *Context, rank int32, text string) {
	a := Address{Context: c, Rank: rank}
	n.add(a, deadlock.Need{Internal: true}, func() string { return fmt.Sprintf(text, n.who(a), n.engine.watch.Label(c)) })
}

func (n *Needs) add(a Address, need deadlock.Need, text func() string) {
	if n.sleeper != nil {
		n.Unknown()
		return
	}
	key := needKey{a.Context.members(a.Channel).Group, a.Rank, need.Internal, need.Offered}
	if n.known[key] {
		return
	}
	if n.known == nil {
		n.known = map[needKey]bool{}
	}
	need.From = a.partners()
	if text != nil && len(n.needs) < mostTexts {
		need.Text = text()
	}
	n.known[key], n.needs = true, append(n.needs, need)
}

// list returns no needs for a wait that may end by itself, which is how a proof takes that.
func (n *Needs) list() []deadlock.Need {
	if n.Any && (n.unknown || len(n.needs) == 0) {
		n.Any, n.needs = false, nil
	}
	return n.needs
}

// allHints adds the messages that differ from a receive in just one of source, tag and communicator.
func (n *Needs) allHints() []string {
	const mostLooked = 1000
	hints, looked := slices.Clone(n.hints), 0
	for _, c := range n.engine.contexts.objects {
		if c == nil || c.Listener != nil || c.queues[PointToPoint] == nil {
			continue
		}
		for m := range c.queues[PointToPoint].Messages {
			if looked++; looked > mostLooked || len(hints) >= mostHints {
				break
			}
			if difference := n.nearestMiss(c, m); difference != "" {
				from := Address{Context: c, Rank: m.source}
				hints = append(hints, fmt.Sprintf("has a message that fits but for its %s: %d bytes from %s with tag %d on %s",
					difference, m.size, n.who(from), m.tag, n.engine.watch.Label(c)))
			}
		}
	}
	return hints[:min(len(hints), mostHints)]
}

func (n *Needs) nearestMiss(c *Context, m *Message) string {
	for _, a := range n.receives {
		source := a.Rank == match.AnySource || a.Context.Remote.Group.Process(int(a.Rank)) == m.from.id
		switch tag := a.Tag == match.AnyTag || a.Tag == m.tag; {
		case source && a.Context == c:
			return "tag"
		case tag && a.Context == c:
			return "source"
		case tag && source:
			return "communicator"
		}
	}
	return ""
}

// internal reports whether the message is MPI's own, so that its end may start another.
func (a Address) internal() bool { return a.Channel != PointToPoint || a.Context.Listener != nil }

func (a Address) partners() deadlock.Ranks {
	members := a.Context.members(a.Channel).Group
	if a.Rank == match.AnySource {
		return deadlock.RanksOf(members.Members()...)
	}
	return deadlock.RanksOf(members.Process(int(a.Rank)))
}

// who names the peer, by its rank in the job too if the program knows it by another.
func (n *Needs) who(a Address) string {
	if a.Rank == match.AnySource {
		return "any rank"
	}
	if process := a.Context.members(a.Channel).Group.Process(int(a.Rank)); int(process) >= n.engine.config.Peers {
		return fmt.Sprintf("rank %d (of another job)", a.Rank)
	} else if process != a.Rank {
		return fmt.Sprintf("rank %d (the job's rank %d)", a.Rank, process)
	}
	return fmt.Sprint("rank ", a.Rank)
}
