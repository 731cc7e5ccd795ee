package watch

import (
	"fmt"
	"slices"

	"dunlin/core/deadlock"
	"dunlin/core/group"
	"dunlin/core/match"
	"dunlin/core/p2p"
	"dunlin/fabric/sys/settings"
)

// needs puts what one wait is waiting for into the terms of a proof and the words of a report.
type needs struct {
	p2p.Needs
	watcher *watcher

	list     []deadlock.Need
	listed   map[needKey]bool
	unknown  bool
	receives []p2p.Address // of the program's
	hints    []string
}

// Of the needs that only the same ranks can meet, one stands for all.
type needKey struct {
	members    *group.Group
	rank       int32
	internal   bool
	bufferable bool
}

const mostTexts, mostHints = 32, 2

func newNeeds(w *watcher) *needs {
	n := &needs{watcher: w, listed: map[needKey]bool{}}
	n.Visit = n.visit
	return n
}

func (n *needs) visit(need p2p.Need) {
	a := need.Address
	switch {
	case need.Kind == p2p.NeedHint:
		n.hints = append(n.hints, need.Text)
	case need.Kind == p2p.NeedUnknown, need.Kind == p2p.NeedTransfer && a.Channel == p2p.PointToPoint:
		n.unknown = true
	case need.Kind == p2p.NeedProgress:
		n.add(need, true, func() string { return fmt.Sprintf(need.Text, n.who(a), n.watcher.Label(a.Context)) })
	case isInternal(a):
		n.add(need, true, nil)
	case need.Kind == p2p.NeedMessage:
		if len(n.receives) < mostTexts {
			n.receives = append(n.receives, a)
		}
		n.add(need, false, func() string { return n.describeReceive(a) })
	default: // a receiver's progress alone takes a small message, once it has room
		n.add(need, need.Bufferable && need.Size <= p2p.EagerLimit, func() string { return n.describeSend(need) })
	}
}

func (n *needs) add(need p2p.Need, internal bool, text func() string) {
	key := needKey{need.Group(), need.Rank, internal, need.Bufferable}
	if n.listed[key] {
		return
	}
	stated := deadlock.Need{From: ranksOf(need.Address), Internal: internal, Bufferable: need.Bufferable}
	if text != nil && len(n.list) < mostTexts {
		stated.Text = text()
	}
	n.listed[key], n.list = true, append(n.list, stated)
}

// result returns no needs for a wait that may end by itself, which is how a proof takes that.
func (n *needs) result() (list []deadlock.Need, oneIsEnough bool) {
	if n.Any && (n.unknown || len(n.list) == 0) {
		return nil, false
	}
	return n.list, n.Any
}

func (n *needs) describeReceive(a p2p.Address) string {
	tag := "any tag"
	if a.Tag != match.AnyTag {
		tag = fmt.Sprint("tag ", a.Tag)
	}
	return fmt.Sprintf("a message from %s with %s on %s", n.who(a), tag, n.watcher.Label(a.Context))
}

func (n *needs) describeSend(send p2p.Need) string {
	why := "MPI need not buffer a send"
	switch {
	case send.Synchronous:
		why = "the send is synchronous"
	case n.watcher.engine.Snapshot().Unbuffered:
		why += ", and none is buffered with " + settings.UnexpectedMiB.Name + "=0: unset that to get past this"
	case !send.Bufferable:
		why += fmt.Sprintf(", and Dunlin buffers up to %d bytes; with %s=1 it buffers any size", p2p.BufferedLimit, settings.Tolerate.Name)
	case send.Size <= p2p.EagerLimit:
		why = "it has no room left for unexpected messages"
	}
	return fmt.Sprintf("%s to receive %d bytes with tag %d on %s (%s)", n.who(send.Address), send.Size, send.Tag, n.watcher.Label(send.Context), why)
}

// who names the peer, by its rank in the job too if the program knows it by another.
func (n *needs) who(a p2p.Address) string {
	if a.Rank == match.AnySource {
		return "any rank"
	}
	if process := a.Group().Process(int(a.Rank)); process >= n.watcher.Size {
		return fmt.Sprintf("rank %d (of another job)", a.Rank)
	} else if process != a.Rank {
		return fmt.Sprintf("rank %d (the job's rank %d)", a.Rank, process)
	}
	return fmt.Sprint("rank ", a.Rank)
}

// allHints adds the messages that differ from a receive in just one of source, tag and communicator.
func (n *needs) allHints() []string {
	const mostLooked = 1000
	hints, looked := slices.Clone(n.hints), 0
	for c := range n.watcher.engine.Contexts() {
		if c.Listener != nil {
			continue
		}
		c.Held(p2p.PointToPoint, func(m p2p.MessageInfo) bool {
			if looked++; looked > mostLooked || len(hints) >= mostHints {
				return false
			}
			if difference := n.nearMiss(c, m); difference != "" {
				hints = append(hints, fmt.Sprintf("has a message that fits but for its %s: %d bytes from %s with tag %d on %s",
					difference, m.Size, n.who(p2p.Address{Context: c, Rank: m.Source}), m.Tag, n.watcher.Label(c)))
			}
			return true
		})
	}
	return hints[:min(len(hints), mostHints)]
}

func (n *needs) nearMiss(c *p2p.Context, m p2p.MessageInfo) string {
	for _, a := range n.receives {
		source := a.Rank == match.AnySource || a.Group().Process(int(a.Rank)) == m.From
		switch tag := a.Tag == match.AnyTag || a.Tag == m.Tag; {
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

// isInternal reports whether a message is the library's own, so that its end may start another.
func isInternal(a p2p.Address) bool {
	return a.Channel != p2p.PointToPoint || a.Context.Listener != nil
}

// ranksOf returns the ranks of the job that an address could mean.
func ranksOf(a p2p.Address) deadlock.Ranks {
	if a.Rank == match.AnySource {
		return deadlock.RanksOf(a.Group().Members()...)
	}
	return deadlock.RanksOf(a.Group().Process(int(a.Rank)))
}
