package check

import (
	"maps"
	"math"

	"dunlin/core/p2p"
	"dunlin/core/std"
)

// A CallLog follows one communicator's collective calls, whose tags count them. A collective message
// that finds no receive is early, or belongs to a call that is open, or comes from a rank that
// made another call than this one did.
type CallLog struct {
	monitor  *Monitor // nil if the process has none
	engine   *p2p.Engine
	context  *p2p.Context
	expected Kind

	blocking, immediate series
	persistents         uint64

	// The open calls. One at a time is the usual case, and needs no map.
	newest *Call
	older  map[int32]*Call // by tag
}

// Attach starts a log.
func (l *CallLog) Attach(engine *p2p.Engine, context *p2p.Context) {
	l.engine, l.context = engine, context
	l.blocking.start(0, BlockingTags-1)
	l.immediate.start(firstImmediateTag, ImmediateTags-1)
	if l.monitor, _ = engine.Observer.Owner.(*Monitor); l.monitor != nil {
		context.Observed = l
		maps.DeleteFunc(l.monitor.suspected, func(d callKey, _ *problem) bool { return d.context == context.ID })
	}
}

// unmatched is p2p.Observer.Unmatched.
func unmatched(c *p2p.Context, s p2p.MessageInfo) {
	if l, ok := c.Observed.(*CallLog); ok {
		l.judge(s)
	}
}

// judge deals with a collective message that has no receive.
func (l *CallLog) judge(s p2p.MessageInfo) {
	m, c := l.monitor, l.find(s.Tag)
	switch {
	case m.Tolerant && !m.finalBarrier.isOver(): // a later call of its kind may take it
		if c != nil {
			c.takesLess(&s)
		}
	case Kind(s.Call) == Finalize:
		if c = l.find(s.Root); c != nil && c.Plan.ReceivesFrom(s.Source) {
			m.failJob(m.mismatch(std.ERR_OTHER, otherCall, l.context.ID, &c.Signature, &s, -1))
		}
	case c != nil:
		if c.agrees(&s) && m.finalBarrier != nil && !c.running {
			m.leftOut(l.context.ID, &s, "is in MPI_Finalize, and has not started that call")
		}
	case l.isPast(s.Tag):
		m.noOpenCall(l.context.ID, &s, m.lastWithTag(l.context.ID, s.Tag), forgotten)
	case m.finalBarrier != nil:
		m.noOpenCall(l.context.ID, &s, nil, finalizing)
	}
}

// review judges again up to limit of the messages that have no receive. Those that no call will take stay, so they
// are soon the oldest.
func (l *CallLog) review(limit int) {
	for channel := p2p.Collective; channel <= p2p.LocalCollective; channel++ {
		left := limit
		l.context.Held(channel, func(s p2p.MessageInfo) bool {
			if s.Call != 0 {
				l.judge(s)
			}
			left--
			return left > 0
		})
	}
}

// reviewOldest comes at the start of a call. A rank that is merely behind holds early messages all the time,
// so most calls look no further than the first of those.
func (l *CallLog) reviewOldest() {
	const few = 8
	m := l.monitor
	if m.history.calls%pollEvery == pollEvery-1 {
		m.engine.PollUntilUnmatched()
		l.review(few)
		return
	}
	for channel := p2p.Collective; channel <= p2p.LocalCollective; channel++ {
		left := few
		l.context.Held(channel, func(s p2p.MessageInfo) bool {
			c := l.find(s.Tag)
			switch {
			case s.Call == 0 || c != nil && c.Expects(&s.Signature) && m.finalBarrier == nil:
			case c == nil && Kind(s.Call) != Finalize && m.finalBarrier == nil && !l.isPast(s.Tag):
				return false
			default:
				l.judge(s)
			}
			left--
			return left > 0
		})
	}
}

// ReviewAll judges every collective message that has no receive. A mismatch may be why a wait does not end.
func (m *Monitor) ReviewAll() {
	for c := range m.engine.Contexts() {
		if l, ok := c.Observed.(*CallLog); ok {
			l.review(math.MaxInt)
		}
	}
}

// A finalBarrier is the one that ends the job.
type finalBarrier struct {
	context uint32
	site    uint16
	over    bool // so every message has come
}

func (c *finalBarrier) isOver() bool { return c != nil && c.over }

// FinalBarrier runs the library's own barrier on l, which no call of the program's can follow. It deals with
// the messages that show that another rank has made a call that this one has not.
func (m *Monitor) FinalBarrier(l *CallLog, call func()) {
	m.finalBarrier = &finalBarrier{context: l.context.ID, site: m.Here()}
	m.ReviewAll()
	m.EndIfFailed()
	call()
	m.finalBarrier.over = true
	m.ReviewAll()
	m.EndIfFailed()
	m.finalBarrier = nil
}

// dropped is p2p.Observer.Dropped.
func (m *Monitor) dropped(context uint32, channel p2p.Channel, s p2p.MessageInfo) {
	if channel == p2p.PointToPoint {
		m.unreceived(context, &s)
	} else if s.Call != 0 {
		m.noOpenCall(context, &s, nil, freed)
	}
}
