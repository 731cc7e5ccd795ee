package check

import (
	"fmt"
	"math"
	"slices"

	"dunlin/core/lane"
	"dunlin/core/p2p"
	"dunlin/core/std"
)

// A Ledger follows one communicator's collective calls, whose tags count them. A collective message
// that finds no receive is early, or belongs to a call that is open, or is a stray from a rank that
// made another call than this one did.
type Ledger struct {
	// Next points to the tag of the next call.
	Next *int32

	monitor  *Monitor // nil if the process has none
	context  *p2p.Context
	open     []*Call // oldest first
	expected Kind
}

// Attach starts a ledger.
func (l *Ledger) Attach(engine *p2p.Engine, context *p2p.Context, next *int32) {
	l.Next, l.context = next, context
	if l.monitor, _ = engine.Inspector.(*Monitor); l.monitor != nil {
		context.Auditor = l
	}
}

// age returns how many calls ago a tag was taken, which is negative if it is yet to be.
func (l *Ledger) age(tag int32) int32 { return (*l.Next - 1 - tag) << 1 >> 1 }

func (l *Ledger) find(tag int32) (index int, found bool) {
	return slices.BinarySearchFunc(l.open, l.age(tag), func(c *Call, age int32) int { return int(age) - int(l.age(c.tag)) })
}

// Unmatched implements p2p.Auditor.
func (l *Ledger) Unmatched(s p2p.Sighting) {
	m := l.monitor
	if l.age(s.Tag) < 0 {
		if m.closing != nil && (m.closing != l || !Kind(s.Call).hidden()) {
			m.stray(l.context.ID, &s, "is in MPI_Finalize, and has not made that call")
		}
		return
	}
	if i, found := l.find(s.Tag); !found {
		m.stray(l.context.ID, &s, forgotten)
	} else if c := l.open[i]; c.agrees(&s) && m.closing != nil && !c.running {
		m.condemn(m.mismatch(std.ERR_OTHER, unreceived, l.context.ID, &c.Stamp, &s, -1))
	}
}

// review looks again at up to limit of the messages that have no receive. Strays stay, so they
// are soon the oldest.
func (l *Ledger) review(limit int) {
	for channel := p2p.Collective; channel <= p2p.LocalCollective; channel++ {
		left := limit
		l.context.Held(channel, func(s p2p.Sighting) bool {
			if s.Call != 0 {
				l.Unmatched(s)
			}
			left--
			return left > 0
		})
	}
}

// Stalled implements p2p.Inspector.
func (m *Monitor) Stalled() { m.review(math.MaxInt, nil) }

func (m *Monitor) review(limit int, except *Ledger) {
	for c := range m.engine.Contexts() {
		if l, ok := c.Auditor.(*Ledger); ok && l != except {
			l.review(limit)
		}
	}
}

// LastCall runs the library's own collective on l, which no call of the program's can follow. It ends
// the job if a message shows that another rank has made a call that this one has not.
func (m *Monitor) LastCall(l *Ledger, call func()) {
	m.closing = l
	m.review(math.MaxInt, l) // whose next call is this one
	m.Settle()
	call()
	m.review(math.MaxInt, nil)
	m.Settle()
	m.closing = nil
}

// Dropped implements p2p.Inspector.
func (m *Monitor) Dropped(context uint32, channel p2p.Channel, s p2p.Sighting) {
	if channel == p2p.PointToPoint {
		m.leftOver(context, &s)
	} else if s.Call != 0 {
		m.stray(context, &s, "has freed the communicator without making that call")
	}
}

func (m *Monitor) remember(r lane.Record) {
	m.History.Records[m.History.Calls%lane.HistoryLength] = r
	m.History.Calls++
}

const (
	unreceived = "mismatched collectives%s: one rank sends data that the other does not receive"
	forgotten  = "did not take that data in its own call, which is too long ago to show"
)

// stray reports a message for a call that is not open. otherwise says why, if that call is not known.
func (m *Monitor) stray(context uint32, s *p2p.Sighting, otherwise string) {
	i := slices.IndexFunc(m.History.Records[:], func(r lane.Record) bool { return r.Stamp.Call != 0 && r.Context == context && r.Tag == s.Tag })
	if i < 0 {
		m.condemn(&problem{std.ERR_OTHER, "mismatched collectives%s: one rank has left a call out", context,
			inOrder(m.side(s, -1), party{process: m.Self, instead: otherwise})})
		return
	}
	own := &m.History.Records[i].Stamp
	if class, rule := difference(own, s); class != std.SUCCESS {
		m.condemn(m.mismatch(class, rule, context, own, s, -1))
		return
	}
	p := m.mismatch(std.ERR_TRUNCATE, unreceived, context, own, s, -1)
	p.parties = append(p.parties, party{process: s.From, instead: fmt.Sprintf("sent %d bytes to rank %d, which expected no more", s.Size, m.Self)})
	m.condemn(p)
}
