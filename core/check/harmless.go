package check

import (
	"math"

	"dunlin/core/p2p"
	"dunlin/core/std"
	"dunlin/core/wire"
	"dunlin/fabric/sys/limit"
)

// This file has the mismatches that other MPIs run with right results. They get a warning.

const (
	skipped     = "some ranks leave out a collective call%s in which they have no data, or start a nonblocking one out of turn"
	reordered   = "the ranks have made different collective calls%s, or in different orders"
	neverTaken  = "some ranks leave out a last collective call%s, whose data is never received"
	largerCount = "a broadcast%s receives less than its count says"
)

// Tolerates reports whether the call is to go on after any mismatch.
func (c *Call) Tolerates() bool { return c.log != nil && c.log.monitor.Tolerant }

// AllowLess lets a broadcast's root have less data than this rank. The first message decides.
func (c *Call) AllowLess() { c.allowsLess, c.deadline = true, nil }

// PassesOver reports whether a broadcast that matches by kind should leave a message for now, because its tag is a
// later call's. This call's own may be shorter, and so come from another rank. If none comes, the ranks have
// counted different calls, and waiting is no use again.
func (c *Call) PassesOver(tag int32) bool {
	m := c.log.monitor
	if tag == c.tag || m.countsDiffer || c.log.isPast(tag) {
		c.deadline = nil
		return false
	}
	if c.deadline == nil {
		c.deadline = new(limit.New(answerTimeout))
	}
	m.countsDiffer = c.deadline.Expired()
	return !m.countsDiffer
}

// AllowsLess reports whether AllowLess still holds, since no root has had less.
func (c *Call) AllowsLess() bool { return c.allowsLess }

// Shortened reports whether the plan must be written again, for the size that Shorten returns.
func (c *Call) Shortened() bool { return c.shortened }

// Shorten returns the root's size, to which the call is held from now on.
func (c *Call) Shorten() int64 {
	c.shortened = false
	return c.Bytes()
}

// Review judges the messages that are waiting for the call.
func (c *Call) Review() { c.log.review(math.MaxInt) }

// takesLess takes the root's size from a broadcast's message, if that is smaller and allowed.
func (c *Call) takesLess(s *p2p.MessageInfo) bool {
	if !c.allowsLess || s.Call != c.Call || s.Root != c.Root || s.Bytes() >= c.Bytes() || s.Bytes()%c.data.Size() != 0 {
		return false
	}
	m := c.log.monitor
	m.warn(m.mismatch(std.ERR_COUNT, largerCount, c.log.context.ID, &c.Signature, s, -1))
	c.SetBytes(s.Bytes())
	c.allowsLess, c.shortened = false, true
	c.Plan.Wake()
	return true
}

// A callKey is one kind of call on one context.
type callKey struct {
	context uint32
	call    uint8
}

// outOfStep deals with a message that suits the call, though its sender has counted other calls before it.
//
// If this rank's extra call was like the sender's, then it may have been the same call with a count of 0
// by mistake, and the message is its data. Nothing can tell yet. But then one of the sender's calls will be
// left over in the end, so the problem is kept until then.
func (c *Call) outOfStep(s *p2p.MessageInfo) {
	m, context := c.log.monitor, c.log.context.ID
	if Kind(c.Call) == Finalize && (s.Root != c.Root || s.Type != c.Type) { // a last call has been left out, which has its own warning
		return
	}
	ours, theirs := m.side(&p2p.MessageInfo{Signature: c.Signature, From: m.Self}, -1), m.side(s, -1)
	if s.Tag != c.tag {
		m.warn(&problem{rule: reordered, context: context, parties: inOrder(ours, theirs), general: true})
		return
	}
	more, fewer := &theirs, &ours
	if lead(&s.Signature, &c.Signature) < 0 {
		more, fewer = fewer, more
	}
	more.lead, fewer.lead = "makes it before ", "goes straight to "
	if own := m.lastInPlace(context, s); own != nil && own.Call == s.Call && own.Root == s.Root {
		if m.suspected == nil {
			m.suspected = map[callKey]*problem{}
		}
		if key := (callKey{context, s.Call}); m.suspected[key] == nil {
			m.suspected[key] = m.notTaken(context, own, s)
		}
	}
	m.warn(&problem{rule: skipped, context: context, parties: inOrder(ours, theirs), general: true})
}

// senderGoesOn reports whether a message's sender may well go on, although it is never received.
func senderGoesOn(s *p2p.MessageInfo) bool {
	kind := Kind(s.Call)
	return s.Size <= p2p.EagerLimit && (kind.oneWay() || s.Untagged&wire.Nonblocking != 0 && !kind.isInternal())
}
