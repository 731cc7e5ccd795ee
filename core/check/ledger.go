package check

import (
	"fmt"
	"maps"
	"math"

	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/core/wire"
)

// A CallLog follows one communicator's collective calls, whose tags count them. A collective message
// that finds no receive is early, or belongs to a call that is open, or is a stray from a rank that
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

// Attach starts a ledger.
func (l *CallLog) Attach(engine *p2p.Engine, context *p2p.Context) {
	l.engine, l.context = engine, context
	l.blocking.start(0, BlockingTags-1)
	l.immediate.start(firstImmediateTag, ImmediateTags-1)
	if l.monitor, _ = engine.Observer.Owner.(*Monitor); l.monitor != nil {
		context.Observed = l
		maps.DeleteFunc(l.monitor.doubts, func(d doubt, _ *problem) bool { return d.context == context.ID })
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
	case m.Tolerant && !m.closing.isOver(): // a later call of its kind may take it
		if c != nil {
			c.takesLess(&s)
		}
	case Kind(s.Call) == Finalize:
		if c = l.find(s.Root); c != nil && c.Plan.ReceivesFrom(s.Source) {
			m.condemn(m.mismatch(std.ERR_OTHER, otherCall, l.context.ID, &c.Signature, &s, -1))
		}
	case c != nil:
		if c.agrees(&s) && m.closing != nil && !c.running {
			m.leftOut(l.context.ID, &s, "is in MPI_Finalize, and has not started that call")
		}
	case l.isPast(s.Tag):
		m.stray(l.context.ID, &s, m.lastWithTag(l.context.ID, s.Tag), forgotten)
	case m.closing != nil:
		m.stray(l.context.ID, &s, nil, finalizing)
	}
}

// review looks again at up to limit of the messages that have no receive. Strays stay, so they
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

// lookForStrays comes at the start of a call. A rank that is merely behind holds early messages all the time,
// so most calls look no further than the first of those.
func (l *CallLog) lookForStrays() {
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
			case s.Call == 0 || c != nil && c.Expects(&s.Signature) && m.closing == nil:
			case c == nil && Kind(s.Call) != Finalize && m.closing == nil && !l.isPast(s.Tag):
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

// A closing is the job's last barrier.
type closing struct {
	context uint32
	site    uint16
	over    bool // so every message has come
}

func (c *closing) isOver() bool { return c != nil && c.over }

// FinalBarrier runs the library's own barrier on l, which no call of the program's can follow. It deals with
// the messages that show that another rank has made a call that this one has not.
func (m *Monitor) FinalBarrier(l *CallLog, call func()) {
	m.closing = &closing{context: l.context.ID, site: m.Here()}
	m.ReviewAll()
	m.EndIfFailed()
	call()
	m.closing.over = true
	m.ReviewAll()
	m.EndIfFailed()
	m.closing = nil
}

// dropped is p2p.Observer.Dropped.
func (m *Monitor) dropped(context uint32, channel p2p.Channel, s p2p.MessageInfo) {
	if channel == p2p.PointToPoint {
		m.leftOver(context, &s)
	} else if s.Call != 0 {
		m.stray(context, &s, nil, freed)
	}
}

func (m *Monitor) lastWithTag(context uint32, tag int32) *wire.Signature {
	return m.latest(context, func(r *record) bool { return r.tag == tag })
}

// recall returns the call that this rank has made in the place of a message's, or nil.
func (m *Monitor) recall(context uint32, s *p2p.MessageInfo) *wire.Signature {
	if last := m.lastWithTag(context, s.Tag); last == nil || lead(&s.Signature, last) > 0 { // an older one only seems to fit
		return nil
	}
	return m.lastInPlace(context, s)
}

// lastInPlace is recall, but may return an older call, since the count of untagged calls comes round.
func (m *Monitor) lastInPlace(context uint32, s *p2p.MessageInfo) *wire.Signature {
	return m.latest(context, func(r *record) bool { return r.tag == s.Tag && lead(&r.signature, &s.Signature) == 0 })
}

// What a rank can say of a call that it does not know.
const (
	forgotten  = "did not take that data in its own call, which is too long ago to show"
	finalizing = "is in MPI_Finalize, and has not made that call"
	freed      = "has freed the communicator without making that call"
)

// stray reports a message for a call that is not open. If this rank has made none in its place, the report
// shows the call with the same tag, or else says why there is none.
func (m *Monitor) stray(context uint32, s *p2p.MessageInfo, sameTag *wire.Signature, otherwise string) {
	// A persistent call's record does not say how often it was started.
	if own := m.recall(context, s); own != nil && (s.Tag >= firstImmediateTag || differs(own, s)) {
		m.condemn(m.notTaken(context, own, s))
	} else if sameTag != nil {
		p := m.notTaken(context, sameTag, s)
		p.indirect = lead(&s.Signature, sameTag) > 0 // the sender has gone past the call in which the two differ
		m.condemn(p)
	} else {
		m.leftOut(context, s, otherwise)
	}
}

func differs(own *wire.Signature, s *p2p.MessageInfo) bool {
	class, _ := difference(own, s)
	return class != std.SUCCESS
}

// notTaken says why a call of this rank's has not received a message.
func (m *Monitor) notTaken(context uint32, own *wire.Signature, s *p2p.MessageInfo) *problem {
	if class, rule := difference(own, s); class != std.SUCCESS {
		return m.mismatch(class, rule, context, own, s, -1)
	}
	p := m.mismatch(std.ERR_TRUNCATE, "mismatched collectives%s: one rank sends data that the other does not receive", context, own, s, -1)
	p.parties = append(p.parties, party{process: s.From, instead: fmt.Sprintf("sent %d bytes to rank %d, which expected no more", s.Size, m.Self)})
	return p
}

// leftOut reports a message from a call that this rank has not made, or has forgotten.
func (m *Monitor) leftOut(context uint32, s *p2p.MessageInfo, why string) {
	// A rank that has forgotten its own call gives way to the rank behind it, which knows both.
	p := &problem{class: std.ERR_OTHER, rule: "mismatched collectives%s: one rank has left a call out", context: context,
		parties: inOrder(m.side(s, -1), party{process: m.Self, instead: why}), indirect: why == forgotten}
	switch earlier := m.doubts[doubt{context, s.Call}]; {
	case earlier != nil:
		m.condemn(earlier)
	case why != forgotten && goesUnanswered(s):
		if p.rule = neverTaken; why == freed || m.closing.isOver() { // so that it counts once
			m.warn(p)
		}
	case why == finalizing && context == m.closing.context:
		m.condemn(m.mismatch(std.ERR_OTHER, otherCall, context, &wire.Signature{Call: uint8(Finalize), Site: m.closing.site}, s, -1))
	default:
		m.condemn(p)
	}
}
