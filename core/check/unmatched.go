package check

import (
	"fmt"

	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/core/wire"
)

// This file explains a collective message that no call of this rank will take.

func (m *Monitor) lastWithTag(context uint32, tag int32) *wire.Signature {
	return m.latest(context, func(r *record) bool { return r.tag == tag })
}

// ownCallFor returns the call that this rank has made in the place of the one that sent a message, or nil.
func (m *Monitor) ownCallFor(context uint32, s *p2p.MessageInfo) *wire.Signature {
	if last := m.lastWithTag(context, s.Tag); last == nil || lead(&s.Signature, last) > 0 { // an older one only seems to fit
		return nil
	}
	return m.lastInPlace(context, s)
}

// lastInPlace is ownCallFor, but may return an older call, since the count of untagged calls comes round.
func (m *Monitor) lastInPlace(context uint32, s *p2p.MessageInfo) *wire.Signature {
	return m.latest(context, func(r *record) bool { return r.tag == s.Tag && lead(&r.signature, &s.Signature) == 0 })
}

// What a rank can say of a call that it does not know.
const (
	forgotten  = "did not take that data in its own call, which is too long ago to show"
	finalizing = "is in MPI_Finalize, and has not made that call"
	freed      = "has freed the communicator without making that call"
)

// noOpenCall reports a message for a call that is not open. If this rank has made none in its place, the report
// shows the call with the same tag, or else says why there is none.
func (m *Monitor) noOpenCall(context uint32, s *p2p.MessageInfo, sameTag *wire.Signature, otherwise string) {
	// A persistent call's record does not say how often it was started.
	if own := m.ownCallFor(context, s); own != nil && (s.Tag >= firstImmediateTag || differs(own, s)) {
		m.failJob(m.notTaken(context, own, s))
	} else if sameTag != nil {
		p := m.notTaken(context, sameTag, s)
		p.indirect = lead(&s.Signature, sameTag) > 0 // the sender has gone past the call in which the two differ
		m.failJob(p)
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
	// If this rank no longer remembers its own call, the other rank can make the better report.
	p := &problem{class: std.ERR_OTHER, rule: "mismatched collectives%s: one rank has left a call out", context: context,
		parties: inOrder(m.side(s, -1), party{process: m.Self, instead: why}), indirect: why == forgotten}
	switch earlier := m.suspected[callKey{context, s.Call}]; {
	case earlier != nil:
		m.failJob(earlier)
	case why != forgotten && senderGoesOn(s):
		if p.rule = neverTaken; why == freed || m.finalBarrier.isOver() { // so that it counts once
			m.warn(p)
		}
	case why == finalizing && context == m.finalBarrier.context:
		m.failJob(m.mismatch(std.ERR_OTHER, otherCall, context, &wire.Signature{Call: uint8(Finalize), Site: m.finalBarrier.site}, s, -1))
	default:
		m.failJob(p)
	}
}
