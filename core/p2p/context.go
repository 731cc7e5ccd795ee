package p2p

import (
	"slices"

	"dunlin/core/errs"
	"dunlin/core/group"
	"dunlin/core/match"
	"dunlin/core/std"
)

// A Channel is one of a context's separate spaces of messages.
type Channel uint32

// The channels. On an intercommunicator all but LocalCollective lead to the remote group.
const (
	PointToPoint Channel = iota
	Collective
	LocalCollective
	Creation     // for making communicators among some of the ranks, under the program's tag
	Partitioning // for matching partitioned requests, under the program's tag
	Partitions   // for their data

	channels = 1 << channelBits
)

// A context id is a generation, a slot and a channel. The generation keeps a late message for a
// freed communicator from reaching the next one in its slot. A slot that has been through all its
// generations is unused until every other has, so an id returns only after 2^29 communicators.
const (
	channelBits = 3
	slotBits    = 20
	generations = 1 << (32 - slotBits - channelBits)

	// MaxContexts is the most communicators that a process can have at once.
	MaxContexts = 1<<slotBits - 1
)

// Members is one group of a context, with the id that each member chose for it.
type Members struct {
	Group *group.Group
	IDs   []uint32 // by rank, or only one if all chose the same
}

// ID returns the id that a member chose.
func (m *Members) ID(rank int) uint32 { return m.IDs[min(rank, len(m.IDs)-1)] }

type queues = match.Queues[*Request, *Message]

// A Context keeps one communicator's messages apart from all others. Each process chooses its own
// id for it, so making one takes a single exchange and no agreement.
type Context struct {
	ID            uint32
	Rank          int32
	Local, Remote Members  // the same, except in an intercommunicator
	Listener      Listener // may be nil
	Taker         Taker    // may be nil
	Observed      any      // for the Observer's own use

	queues [Partitions + 1]*queues // nil until used
	users  int
}

// A Listener learns of each point-to-point message that finds no receive. It is called in the middle
// of progress, so it must leave any traffic to a Task.
type Listener interface{ Arrived(source, tag int32) }

// A Taker may deal with a short point-to-point message that finds no receive, where it lies. It is called in the
// middle of progress, so of the engine it may use only TrySend, WakePeer, Defer, Retry and Notify.
type Taker interface {
	Take(source, tag int32, data []byte) bool
}

// A contextTable gives contexts their ids.
type contextTable struct {
	slots[Context]
	generations []uint32 // by slot
	spent       []uint32 // the slots that have been through all their generations
}

// NewContext returns a context that can already receive. Fill in its members before sending.
func (e *Engine) NewContext() (*Context, error) { return e.contexts.open() }

func (t *contextTable) open() (*Context, error) {
	if t.count() == MaxContexts {
		slices.Reverse(t.spent) // the oldest is taken first
		t.free, t.spent = t.spent, nil
	}
	if t.count() == MaxContexts {
		return nil, errs.New(std.ERR_OTHER, "this rank already has %d communicators, the most that it can: free some", MaxContexts)
	}
	c := &Context{users: 1}
	slot := t.add(c)
	if int(slot) > len(t.generations) {
		t.generations = append(t.generations, 0)
	}
	c.ID = (t.generations[slot-1]<<slotBits | slot) << channelBits
	t.generations[slot-1]++
	return c, nil
}

func (t *contextTable) close(c *Context) {
	if slot := slotOf(c.ID); t.generations[slot-1]%generations == 0 {
		t.objects[slot-1], t.spent = nil, append(t.spent, slot)
	} else {
		t.remove(slot)
	}
}

func slotOf(id uint32) uint32 { return id >> channelBits & MaxContexts }

// Retain keeps the context until a matching Release.
func (c *Context) Retain() { c.users++ }

// Release undoes NewContext or Retain. The last one drops messages that were never received.
func (e *Engine) Release(c *Context) {
	if c.users--; c.users == 0 {
		e.free(c)
	}
}

func (e *Engine) free(c *Context) {
	for channel, q := range c.queues {
		for q != nil {
			entry := q.FindMessage(match.AnySource, match.AnyTag)
			if entry == nil {
				break
			}
			if c.Listener == nil || Channel(channel) != PointToPoint {
				e.dropped(c.ID+uint32(channel), &entry.Owner.arrival)
			}
			from, offer := entry.Owner.from, entry.Owner.offerID()
			e.discard(e.unhold(q, entry))
			e.releaseSender(from, offer)
		}
	}
	if e.contexts.close(c); e.Released != nil {
		e.Released(c)
	}
}

// queuesFor returns the queues that a frame's context id names, or nil if they are gone.
func (e *Engine) queuesFor(id uint32) *queues {
	channel := Channel(id) % channels
	if c := e.contexts.get(slotOf(id)); c != nil && c.ID == id-uint32(channel) {
		return c.queuesOf(channel)
	}
	return nil
}

func (c *Context) queuesOf(channel Channel) *queues {
	if c.queues[channel] == nil {
		c.queues[channel] = new(queues)
	}
	return c.queues[channel]
}

func (c *Context) members(channel Channel) *Members {
	if channel == LocalCollective {
		return &c.Local
	}
	return &c.Remote
}
